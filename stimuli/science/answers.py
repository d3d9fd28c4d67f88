"""What counts as an answer, and the unit by which answers are pooled, for people and models alike."""

from enum import StrEnum

import regex

from stimuli.languages import LANGUAGES

MAX_CHARACTERS = 200
_UNWRITABLE = regex.compile(r"(?V1)[[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]--[\t\r\n]]")


class Problem(StrEnum):
    EMPTY = "empty"
    SCRIPT = "script"
    START = "start"
    SHORT = "short"
    LONG = "long"


def unit(answer: str, language: str) -> str | None:
    return LANGUAGES[language].unit(answer)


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
