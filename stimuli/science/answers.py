"""What counts as an answer, and the unit by which answers are pooled, for people and models alike."""

from enum import StrEnum

import regex

from stimuli.languages import LANGUAGES
from stimuli.science.words import Unit

MAX_CHARACTERS = 200
_UNWRITABLE = regex.compile(r"(?V1)[[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]--[\t\r\n]]")
# The slash of a fraction or a date separates nothing.
_BETWEEN_ALTERNATIVES = regex.compile(r"[|｜／]|(?<!\d)/|/(?!\d)")


class Problem(StrEnum):
    EMPTY = "empty"
    SCRIPT = "script"
    START = "start"
    SHORT = "short"
    LONG = "long"


def unit(answer: str, language: str, by: str | None = None) -> str | None:
    """The answer's first character, first word or whole text, or None if it does not start with a word.

    `by` is a `Unit`, by default that of the language's models. A study's answers are counted by its `Counting`.
    """
    rules = LANGUAGES[language]
    match Unit(by or rules.model_unit):
        case Unit.CHARACTER:
            return rules.first_character(answer)
        case Unit.WORD:
            return rules.first_word(answer)
        case Unit.ANSWER:
            return rules.whole(answer)


def key(answer: str, language: str) -> str:
    """The form in which whole answers are compared, whatever their capitals, punctuation and spacing."""
    rules = LANGUAGES[language]
    return rules.whole(answer) or " ".join(rules.normalized(answer).split())


def alternatives(target: str) -> list[str]:
    """The texts that a target such as `cow/goat` or `cow | goat` allows."""
    return list(filter(None, map(str.strip, _BETWEEN_ALTERNATIVES.split(target))))


def is_storable(answer: str) -> bool:
    return len(answer) <= MAX_CHARACTERS and not _UNWRITABLE.search(answer)


def problem(answer: str, language: str, shortest: int = 1, longest: int = 6) -> Problem | None:
    """Why a typed answer cannot be taken. Lengths never count punctuation."""
    if not answer.strip():
        return Problem.EMPTY
    if len(answer) > MAX_CHARACTERS:
        return Problem.LONG
    if LANGUAGES[language].foreign_in_answer.search(answer) or _UNWRITABLE.search(answer):
        return Problem.SCRIPT
    if unit(answer, language) is None:
        return Problem.START
    length = len(LANGUAGES[language].counted_in_answer.findall(answer))
    if length < shortest:
        return Problem.SHORT
    return Problem.LONG if length > longest else None
