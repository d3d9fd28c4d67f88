"""Books and text dumps as passages of running text: without their licence, and cut at headings and paragraphs."""

from collections.abc import Callable, Iterator
from itertools import count

import regex

# A passage ends with the first paragraph that brings it to this length.
USUAL_LENGTH = 400
# A text is cut only if it is at least this many passages long.
LONG = 10
_GUTENBERG = regex.compile(r"\*{3} ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG.{0,300}?\*{3}", regex.DOTALL)
_NOTE = regex.compile(r"\[(?:Illustration|Footnote|Sidenote)[^\[\]]{0,3000}\]")
_ITALICS = regex.compile(r"_(?<!\w_)(?!\s)([^_]{1,3000}+)(?<!\s)_")
_TITLE = regex.compile(r"^= [^=\n]{1,200} =$", regex.MULTILINE)
_HEADING = regex.compile(
    r"(?:= ?)+([^=]{1,200}?)(?: ?=)+|#{1,6} (.{1,200})"
    r"|((?i:chapter|book|part|kapitel|cap[ií]tulo|chapitre) (?:\d+|[IVXLC]+\b|\p{Lu}+\b).{0,80}|[IVXLC]{1,7}\.?)"
    r"|(第[\p{Han}\d]{1,6}[章回节節卷](?: .{0,40})?)"
)
_SENTENCE_END = regex.compile(r"(?<=[.!?] |[。！？])")
MARKUP = regex.compile(
    r"<unk>|</?[a-zA-Z][a-zA-Z0-9]{0,9}(?: [a-z-]+=[^<>]{0,200})? ?/?>|\{\{|\[\[|&(?:[a-z]{2,5}|#\d+);"
)
_SPACED_OUT = {
    r" @([-,.])@ ": r"\1",
    r'" ([^"\n]{1,2000}?) "': r'"\1"',
    r" (?=[.,;:!?%)\]]|['’](?:s|t|d|m|re|ve|ll)\b|n't\b)|(?<=[(\[$£]) ": "",
}


def without_frame(text: str) -> tuple[str, str]:
    """Split a Project Gutenberg book into its text, and its header and licence. Other texts have no second part."""
    marks = {mark[1]: mark for mark in _GUTENBERG.finditer(text)} if "GUTENBERG" in text else {}
    if not marks:
        return text, ""
    start = marks["START"].end() if "START" in marks else 0
    end = marks["END"].start() if "END" in marks else len(text)
    return text[start:end], text[:start] + text[end:]


def without_signs(text: str) -> str:
    """Remove a plain-text book's bracketed notes, and the underscores that mark its italics."""
    return _ITALICS.sub(r"\1", _NOTE.sub("", text))


def respaced(text: str) -> str:
    """Restore normal spacing in a text that has a space before every punctuation mark, as WikiText does."""
    spaced_stops = text.count(" . ") + text.count(" .\n")
    if text.endswith(" ."):
        spaced_stops += 1
    if spaced_stops > text.count(".") / 2:
        for pattern, mended in _SPACED_OUT.items():
            text = regex.sub(pattern, mended, text)
    return text


def cut(text: str, length: Callable[[str], int], least: int) -> Iterator[tuple[str, str]]:
    """Each passage with what to add to its title. An ordinary article stays whole.

    A section of less than `least` goes on into the next, unless a title of WikiText says that another article begins.
    """
    size = max(USUAL_LENGTH, least * 4 // 3)
    if length(text) < LONG * size and len(_TITLE.findall(text)) < 2:
        yield "", text
        return
    numbers = count(1)
    heading = ""
    passages: list[tuple[str, list[str]]] = []
    lengths: list[int] = []
    is_open = False

    def closed() -> Iterator[tuple[str, str]]:
        """Yield the passages so far. A last one that is too short joins the one before it."""
        if len(passages) > 1 and lengths[-1] < least:
            passages[-2][1].extend(passages.pop()[1])
        for name, parts in passages:
            yield f" · {next(numbers)} {name}".rstrip(), "".join(parts).strip()
        passages.clear()

    for line in text.splitlines():
        if found := _HEADING.fullmatch(line):
            heading = next(group for group in found.groups() if group)
            if is_open and lengths[-1] >= least:
                is_open = False
            if _TITLE.fullmatch(line):
                yield from closed()
                is_open = False
            continue
        is_long_paragraph = length(line) > 3 * size
        line_parts = _SENTENCE_END.split(line + "\n") if is_long_paragraph else [line + "\n"]
        for part in line_parts:
            if not is_open:
                passages.append((heading, []))
                lengths.append(0)
            passages[-1][1].append(part)
            lengths[-1] += length(part)
            is_open = lengths[-1] < size
    yield from closed()
