"""Articles as the study needs them: with one paragraph a line, and passing the paper's filters."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import regex

from iwproject.errors import Refusal
from stimuli.languages import LANGUAGES, Language
from stimuli.science import passages

MAX_CHARACTERS = 2_000_000
EXAMPLES = 3
# A reason, and the place in the text that shows it.
Fault = tuple[str, int]
_INVISIBLE = regex.compile(r"(?V1)[[\p{Cc}\p{Cs}\u00ad\u200b\u200e\u200f\u2060\ufeff\ufffe\uffff]--\s]")
_MARK = regex.compile("[|｜]")
_ENDS_IN_STOP = regex.compile(r"""[.!?。！？][\p{Pe}\p{Pf}"']*$""")


@dataclass(frozen=True)
class Article:
    """`onset` is the index of the first word after the boundary, where the researcher marked one."""

    text: str
    title: str = ""
    domain: str = ""
    credit: str = ""
    onset: int | None = None

    @cached_property
    def digest(self) -> str:
        """It ignores white space, so layout affects neither which articles are duplicates nor what is drawn."""
        return hashlib.sha256("".join(self.text.split()).encode()).hexdigest()


@dataclass(frozen=True)
class Filters:
    """`min_length` counts words in English and characters in Chinese.

    `marked` texts are the researcher's own: each has a | at its boundary, and may be of any length.
    """

    min_length: int = 300
    keep_other_scripts: bool = False
    marked: bool = False
    keep_markup: bool = False


def select(
    articles: Iterable[Article], language: str, filters: Filters, examples: dict[str, list[str]] | None = None
) -> tuple[list[Article], dict[str, int]]:
    """The tidied passages that pass the filters, ordered by digest, and how many were dropped for each reason.

    `examples` is filled for each reason with the titles of a few dropped passages and the words that were at fault.
    """
    kept: dict[str, Article] = {}
    dropped: Counter[str] = Counter()
    for raw in articles:
        for article, fault in _judged(raw, language, filters):
            if not fault and article.digest not in kept:
                kept[article.digest] = article
                continue
            reason, place = fault or ("duplicate", 0)
            dropped[reason] += 1
            if examples is not None and dropped[reason] <= EXAMPLES:
                words = _one_line(article.text[max(0, place - 60) : place + 80])
                examples.setdefault(reason, []).append(f"{article.title[:100]}: {words}")
    return [kept[digest] for digest in sorted(kept)], dict(dropped)


def _judged(raw: Article, code: str, filters: Filters) -> Iterator[tuple[Article, Fault | None]]:
    """Each tidied passage of an article, with the reason to drop it if there is one."""
    title = _one_line(raw.title)
    domain = _one_line(raw.domain.casefold())
    credit = _one_line(raw.credit)
    language = LANGUAGES[code]
    book, frame = passages.without_frame(raw.text)
    if frame:
        yield Article(frame, title), ("licence", 0)
    tidied = tidy(passages.without_signs(book), code)
    whole = Article(passages.respaced(tidied), title, domain, credit)
    if filters.marked:
        found = [_take_mark(whole, language) if whole.text else whole]
    else:
        cut = passages.cut(whole.text, language.length, filters.min_length)
        found = [replace(whole, text=text, title=title + part) for part, text in cut]
    for article in found:
        yield article, _fault(article.text, language, filters)


def _take_mark(article: Article, language: Language) -> Article:
    parts = [part.strip() for part in _MARK.split(article.text)]
    if len(parts) != 2 or not all(parts):
        raise Refusal("{title} needs exactly one | in it, just after the boundary's punctuation.", title=article.title)
    return replace(article, text=language.joiner.join(parts), onset=len(language.segment(parts[0])))


def _fault(text: str, language: Language, filters: Filters) -> Fault | None:
    if not text:
        return "empty", 0
    if len(text) > MAX_CHARACTERS:
        return "long", 0
    if not filters.keep_markup:
        markup = passages.MARKUP.search(text)
        if markup:
            return "markup", markup.start()
    if not filters.keep_other_scripts:
        foreign_letter = language.other_script.search(text)
        if foreign_letter:
            return "script", foreign_letter.start()
    if not filters.marked and language.length(text) < filters.min_length:
        return "short", 0
    return None


def tidy(text: str, language: str) -> str:
    """One paragraph a line, with single spaces and nothing invisible."""
    lines = [_one_line(line) for line in text.splitlines()]
    return "\n".join(filter(None, _unwrap(lines, LANGUAGES[language])))


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def _unwrap(lines: list[str], language: Language) -> list[str]:
    """Join hard-wrapped lines: in a narrow text, those that had no room left for the next word."""
    lengths = sorted(len(line) for line in lines if line)
    # The text's width is the 90th percentile of its lines' lengths.
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    full = [line for line in lines if len(line) >= 0.8 * width]
    # A text with one sentence a line is narrow too, but its lines end where sentences do.
    ending_in_stop = [line for line in full if _ENDS_IN_STOP.search(line)]
    if width > language.wrap_width or len(ending_in_stop) > len(full) / 2:
        return lines
    paragraphs: list[list[str]] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        if previous and line and len(previous) + 1 + len(language.line_start(line)) > 0.85 * width:
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return [language.joiner.join(paragraph) for paragraph in paragraphs]
