"""Cutting an article into words, each with the punctuation that belongs to it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import regex

ALNUM = r"[\p{L}\p{N}\p{M}]"
_PARTS = regex.compile(rf"(.*?)({ALNUM}(?:.*{ALNUM})?)(.*)")
_TRAIL = regex.compile(r"(?r)[^\p{L}\p{N}\p{M}]*$")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}]+")
# Apostrophes, hyphens and decimal points inside a word are not punctuation.
_PLAIN = regex.compile(rf"{ALNUM}+(?:['’\-‐‑]{ALNUM}+|(?<=\d)\.\d{ALNUM}*)*")


class Unit(StrEnum):
    """What answers are counted by."""

    CHARACTER = "character"
    WORD = "word"
    ANSWER = "answer"

    @property
    def description(self) -> str:
        return "whole answer" if self is Unit.ANSWER else f"first {self}"


@dataclass(slots=True)
class Word:
    lead: str
    text: str
    trail: str
    ends_line: bool = False

    def __str__(self) -> str:
        return self.lead + self.text + self.trail

    @property
    def is_plain(self) -> bool:
        """Whether the word holds no punctuation at all."""
        return not self.lead and not self.trail and (self.text.isalpha() or bool(_PLAIN.fullmatch(self.text)))


Frame = tuple[str, ...]


class Slot(NamedTuple):
    """A noun or verb: its place, the part of it to swap, and its frame.

    A frame is the word's tag, followed by increasingly detailed descriptions of how the word is used.
    """

    place: int
    stem: str
    frame: Frame


def segment(text: str, tokens: Callable[[str], Iterable[str]], joiner: str) -> list[Word]:
    """Cut a text into words. A token that is only punctuation is attached to the word before or after it."""
    words: list[Word] = []
    lead = ""
    for line in text.splitlines():
        quotes = 0
        for token in tokens(line):
            if token.isalpha():
                words.append(Word(lead, token, ""))
                lead = ""
            elif found := _PARTS.fullmatch(token):
                words.append(Word(lead + found[1], found[2], found[3]))
                lead = ""
            elif lead or not words or _OPENING.fullmatch(token) or (token in '"＂' and quotes % 2 == 0):
                lead += token + joiner
            else:
                words[-1].trail += joiner + token
            quotes += token.count('"') + token.count("＂")
        if words:
            words[-1].ends_line = True
    return words


def parts(word: str) -> tuple[str, str, str]:
    """A written word as the marks before it, its text and the marks after it."""
    return ("", word, "") if word.isalpha() else _PARTS.fullmatch(word).groups()


def without_trail(word: str) -> str:
    """A written word without the marks after it."""
    return word[: _TRAIL.search(word).start()]


def pieces(written: Sequence[str], marks: str) -> list[tuple[str, ...]]:
    """A text cut after each word that ends with one of the marks."""
    ends = [index for index, word in enumerate(written, 1) if word[-1] in marks or index == len(written)]
    return [tuple(written[start:end]) for start, end in pairwise([0, *ends])]
