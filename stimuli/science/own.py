"""An item from the researcher's own text, which ends where the reader must go on and may hold one | anywhere."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from iwproject.errors import Refusal
from stimuli.languages import LANGUAGES, Language
from stimuli.science.design import MAX_SPAN
from stimuli.science.spans import Span


def span_of(label: str, text: str, code: str) -> Span:
    """A text without a | has distance 0. An item's versions have one label, so they share their randomness."""
    language = LANGUAGES[code]
    text = unicodedata.normalize("NFC", "\n".join(" ".join(line.split()) for line in text.strip().splitlines()))
    if not text.replace("\n", "").isprintable() or len(text) > 50 * MAX_SPAN:
        raise Refusal("a text with invisible characters, or far too long")
    # A line break at the boundary belongs to what comes before.
    halves = re.split("[|｜]", re.sub(r"([|｜]) ?(\n+)", r"\2\1", text))
    written = [_words(half, language) for half in halves]
    if len(halves) > 2 or not all(written):
        raise Refusal("a text without words, with more than one |, or with no word on one side of it")
    span = around_mark(hashlib.sha256(label.encode()).hexdigest()[:32], code, *written)
    if len(span.words) >= MAX_SPAN or "".join(span.text.split()) != "".join("".join(halves).split()):
        raise Refusal("a text of 2,000 words or more, or one that ends in an opening quote or bracket")
    return span


def around_mark(key: str, code: str, before: Sequence[str], after: Sequence[str] = ()) -> Span:
    """The researcher's | may stand anywhere. Any punctuation just before it is the marker."""
    marker = re.search(r"\W*\Z", before[-1])[0].lstrip(" ") if after else ""  # type: ignore[index]
    return Span(key, code, (*before, *after), len(after), marker)


def _words(text: str, language: Language) -> list[str]:
    words: list[str] = []
    for line in text.splitlines(keepends=True):
        words += map(str, language.segment(line))
        if words and line.endswith("\n"):
            words[-1] += "\n"
    return words
