"""Amounts of money, kept as whole hundredths of a currency, and the time that a fee pays for."""

import math
from decimal import Decimal

SYMBOLS = {"CNY": "¥", "GBP": "£", "USD": "$", "EUR": "€", "HKD": "HK$", "SGD": "S$", "CAD": "CA$", "AUD": "A$"}
MAX_AMOUNT = 100_000_00

# These rates are per hour. Prolific recommends those in pounds and dollars, and the others are of a similar value.
USUAL_RATE = {"CNY": 60_00, "GBP": 9_00, "HKD": 90_00, "SGD": 16_00, "CAD": 17_00, "AUD": 18_00}
DOLLAR_RATE = 12_00
PROLIFIC_MINIMUM = {"GBP": 6_00, "USD": 8_00}

# Words a minute: silent reading of fiction (Brysbaert 2019), and typing on a keyboard (Dhakal et al. 2018).
READING_RATE = 260
TYPING_RATE = 52
# For consent and instructions.
OPENING_MINUTES = 2
# For each trial. With the rates above, this gives the median time that Peelle et al.'s (2020) participants took.
THINKING_SECONDS = 2


def decimal(amount: int) -> Decimal:
    return Decimal(amount).scaleb(-2)


def hundredths(amount: Decimal) -> int:
    return int(amount.scaleb(2))


def written(amount: int, currency: str) -> str:
    sign = "−" if amount < 0 else ""
    return f"{sign}{SYMBOLS[currency]}{decimal(abs(amount)):,}"


def usual_minutes(trials: int, words_read: float, shortest: int = 1, longest: int = 6) -> int:
    """The time for that many trials, each with `words_read` new words and an answer within those limits.

    Answers are assumed to have the geometric mean of the limits, since most people stay near the lower one. A Chinese
    character is assumed to take as long to type as a word.
    """
    words_typed = math.sqrt(shortest * longest)
    trial_minutes = words_read / READING_RATE + THINKING_SECONDS / 60 + words_typed / TYPING_RATE
    return OPENING_MINUTES + math.ceil(trials * trial_minutes)


def usual_fee(minutes: int, currency: str) -> int:
    """The fee at the usual hourly rate, rounded up to half a unit of the currency."""
    fee = USUAL_RATE.get(currency, DOLLAR_RATE) * minutes / 60
    return math.ceil(fee / 50) * 50
