"""What counts as an answer, and the unit by which answers are pooled, for people and models alike."""

import unicodedata
from enum import StrEnum

import regex

from stimuli.science.articles import OTHER_SCRIPT
from stimuli.science.words import ALNUM

UNIT_NAME = {"zh": "first character", "en": "first word"}
MAX_CHARACTERS = 200

HAN = regex.compile(r"\p{Han}")
# A single quote opens nothing here: `'s` goes on with the word before.
_FIRST_WORD = regex.compile(rf"""["“(\[]?([\p{{L}}\p{{N}}]{ALNUM}*(?:['.\-]{ALNUM}+|(?<=\d),\d+)*)""")
_ENGLISH_WORD = regex.compile(rf"{ALNUM}\S*")
_FOREIGN = {
    "zh": regex.compile(r"(?V1)[[\p{L}\p{N}]--\p{Han}]"),
    "en": OTHER_SCRIPT["en"],
}
_UNWRITABLE = regex.compile(r"(?V1)[[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]--[\t\r\n]]")
_SPELLING = str.maketrans({"’": "'", "ʼ": "'", "‐": "-"})


class Problem(StrEnum):
    EMPTY = "empty"
    SCRIPT = "script"
    START = "start"
    SHORT = "short"
    LONG = "long"


def unit(answer: str, language: str) -> str | None:
    """The first character (Chinese) or the case-folded first word (English); None if the text starts with neither."""
    answer = answer.lstrip()
    if language == "zh":
        return answer[0] if HAN.match(answer) else None
    word = _FIRST_WORD.match(unicodedata.normalize("NFKC", answer).translate(_SPELLING))
    return word[1].casefold() if word and not _FOREIGN["en"].search(word[1]) else None


def problem(answer: str, language: str, shortest: int = 1, longest: int = 6) -> Problem | None:
    """Why a typed answer cannot be taken. Lengths count Han characters or English words, never punctuation."""
    if not answer.strip():
        return Problem.EMPTY
    if len(answer) > MAX_CHARACTERS:
        return Problem.LONG
    if _FOREIGN[language].search(answer) or _UNWRITABLE.search(answer):
        return Problem.SCRIPT
    if unit(answer, language) is None:
        return Problem.START
    length = len((HAN if language == "zh" else _ENGLISH_WORD).findall(answer))
    if length < shortest:
        return Problem.SHORT
    return Problem.LONG if length > longest else None
