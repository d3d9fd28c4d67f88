"""Where a text stops: at its blank, before its target, or at its end."""

import re
from typing import NamedTuple

import regex

from stimuli.science.answers import alternatives
from stimuli.science.words import ALNUM, without_trail

_ONE_BLANK = (
    r"[(（\[【][\s_＿]*+[)）\]】]"
    r"|[\[<{](?:mask|blank|gap)[\]>}]"
    r"|[_＿]{2,}+"
    # A single underscore is no blank inside a name such as a_b.
    r"|(?<![^\W\p{Han}])[_＿](?![^\W\p{Han}])"
    r"|%%"
)
_BLANK = rf"(?:{_ONE_BLANK})(?:\s*+(?:{_ONE_BLANK}))*+"
_DOTS = r"(?:[(（\[][.…]++[)）\]]|\.{2,}+|(?:\. ){2,}\.|[…⋯]++|[。·-]{3,}+|(?<![^\W\p{Han}])X{3,}+(?![^\W\p{Han}]))"
BLANK = regex.compile(_BLANK, regex.IGNORECASE)
_BLANK_OR_DOTS = regex.compile(f"{_BLANK}|{_DOTS}", regex.IGNORECASE)
# Dots that touch a word are an ordinary pause. In Chinese they always touch one.
_DOTS_APART = regex.compile(rf"(?<=[\s\p{{Han}}]){_DOTS}(?=[\s\p{{Han}}])")
_LETTER = regex.compile(ALNUM)
_WORDS = regex.compile(rf"{ALNUM}(?:.*{ALNUM})?")
_STOP = regex.compile(r"\p{Sentence_Terminal}")


class Place(NamedTuple):
    start: int
    end: int


def without_final_blank(text: str) -> str:
    """The text up to the blanks or dots that no word follows."""
    end = len(text)
    for blank in reversed(list(_BLANK_OR_DOTS.finditer(text))):
        if _LETTER.search(text, blank.end(), end):
            break
        end = blank.start()
    return text[:end].rstrip()


def inner_blank(text: str) -> Place | None:
    """The first blank of a text that has no final one. Dots count only in a text that ends as a whole sentence."""
    blank = BLANK.search(text)
    if blank is None and ends_sentence(text):
        blank = _DOTS_APART.search(text)
    return Place(*blank.span()) if blank else None


def last_target(text: str, target: str, has_spaces: bool) -> Place | None:
    """The last place at which the text has the target or one of its alternatives, in any case.

    In a language that `has_spaces` between its words, a part of a word does not count.
    """
    places = []
    for alternative in alternatives(target):
        words = _WORDS.search(alternative)
        if words is None:
            continue
        pieces = words[0].split() if has_spaces else "".join(words[0].split())
        pattern = r"\s*".join(map(re.escape, pieces))
        for found in re.finditer(pattern, text, re.IGNORECASE):
            neighbours = text[max(0, found.start() - 1) : found.start()] + text[found.end() : found.end() + 1]
            if not (has_spaces and _LETTER.search(neighbours)):
                places.append(Place(*found.span()))
    # Of `the milk` and `milk`, the longer one is cut off.
    return max(places, key=lambda place: (place.end, -place.start), default=None)


def ends_sentence(text: str) -> bool:
    return bool(_STOP.search(text, len(without_trail(text))))


def is_at_end(text: str, place: Place) -> bool:
    return not _LETTER.search(text, place.end)


def is_in_last_sentence(text: str, place: Place) -> bool:
    stop = _STOP.search(text, place.end)
    return stop is None or not _LETTER.search(text, stop.end())
