"""Amounts of money, kept as whole hundredths of a currency."""

import math
from decimal import Decimal

SYMBOLS = {"CNY": "¥", "GBP": "£", "USD": "$", "EUR": "€", "HKD": "HK$", "SGD": "S$", "CAD": "CA$", "AUD": "A$"}
MAX_AMOUNT = 100_000_00

# These rates are per hour. Prolific recommends those in pounds and dollars, and the others are of a similar value.
USUAL_RATE = {"CNY": 60_00, "GBP": 9_00, "HKD": 90_00, "SGD": 16_00, "CAD": 17_00, "AUD": 18_00}
DOLLAR_RATE = 12_00
PROLIFIC_MINIMUM = {"GBP": 6_00, "USD": 8_00}


def decimal(amount: int) -> Decimal:
    return Decimal(amount).scaleb(-2)


def hundredths(amount: Decimal) -> int:
    return int(amount.scaleb(2))


def written(amount: int, currency: str) -> str:
    sign = "−" if amount < 0 else ""
    return f"{sign}{SYMBOLS[currency]}{decimal(abs(amount)):,}"


def usual_minutes(trials: int) -> int:
    """Two minutes for consent and instructions, and 25 seconds a trial."""
    return 2 + math.ceil(trials * 25 / 60)


def usual_fee(minutes: int, currency: str) -> int:
    """The fee at the usual hourly rate, rounded up to half a unit of the currency."""
    fee = USUAL_RATE.get(currency, DOLLAR_RATE) * minutes / 60
    return math.ceil(fee / 50) * 50
