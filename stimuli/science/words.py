"""Cutting an article into words, each with the punctuation that travels with it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import regex

LANGUAGES = {"zh": "Chinese", "en": "English"}
JOINER = {"zh": "", "en": " "}

ALNUM = r"[\p{L}\p{N}\p{M}]"
_PARTS = regex.compile(rf"(.*?)({ALNUM}(?:.*{ALNUM})?)(.*)")
_TRAIL = regex.compile(r"(?r)[^\p{L}\p{N}\p{M}]*$")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}]+")
# Apostrophes, hyphens and decimal points inside a word are not punctuation.
_PLAIN = regex.compile(rf"{ALNUM}+(?:['’\-‐‑]{ALNUM}+|(?<=\d)\.\d{ALNUM}*)*")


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


def segment(text: str, language: str) -> list[Word]:
    """Whitespace-separated tokens in English, jieba's in Chinese. Punctuation is never a word."""
    joiner = JOINER[language]
    words: list[Word] = []
    lead = ""
    for line in text.splitlines():
        quotes = 0
        for token in _tokens(line, language):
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
    """A written word less the marks after it."""
    return word[: _TRAIL.search(word).start()]


def _tokens(line: str, language: str) -> Iterable[str]:
    if language == "en":
        return line.split()
    return (token for token in jieba_tokenizer().cut(line) if not token.isspace())


@cache
def jieba_tokenizer() -> Any:
    import jieba

    jieba.setLogLevel(logging.WARNING)
    tokenizer = jieba.Tokenizer()
    # Building the dictionary is as quick as jieba's cache, which it would read from the shared temporary folder.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer
