"""Books and text dumps as passages of running text: without their frame, and cut at headings and paragraphs."""

from collections.abc import Callable, Iterator
from itertools import count

import regex

# A passage is closed at the first paragraph's end from this length on, and a text is long at ten times that.
USUAL_LENGTH, LONG = 400, 10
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
    """A Project Gutenberg book and, apart from it, its licence. Any other text is all book."""
    marks = {mark[1]: mark for mark in _GUTENBERG.finditer(text)} if "GUTENBERG" in text else {}
    if not marks:
        return text, ""
    start, end = marks["START"].end() if "START" in marks else 0, marks["END"].start() if "END" in marks else len(text)
    return text[start:end], text[:start] + text[end:]


def without_signs(text: str) -> str:
    """Those of a plain-text book, which a chapter that was copied out of one has too."""
    return _ITALICS.sub(r"\1", _NOTE.sub("", text))


def respaced(text: str) -> str:
    """WikiText and its like have a space before every sign, which no reader has ever seen."""
    if 2 * (text.count(" . ") + text.count(" .\n") + text.endswith(" .")) > text.count("."):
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
    numbers, heading = count(1), ""
    passages: list[tuple[str, list[str]]] = []
    lengths: list[int] = []
    is_open = False

    def closed() -> Iterator[tuple[str, str]]:
        """What is left over joins the passage before it."""
        if len(passages) > 1 and lengths[-1] < least:
            passages[-2][1].extend(passages.pop()[1])
        yield from ((f" · {next(numbers)} {name}".rstrip(), "".join(parts).strip()) for name, parts in passages)
        passages.clear()

    for line in text.splitlines():
        if found := _HEADING.fullmatch(line):
            heading, is_open = next(filter(None, found.groups())), is_open and lengths[-1] < least
            if _TITLE.fullmatch(line):
                yield from closed()
                is_open = False
            continue
        for part in _SENTENCE_END.split(line + "\n") if length(line) > 3 * size else [line + "\n"]:
            if not is_open:
                passages.append((heading, []))
                lengths.append(0)
            passages[-1][1].append(part)
            lengths[-1] += length(part)
            is_open = lengths[-1] < size
    yield from closed()
