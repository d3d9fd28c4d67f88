"""Finding the item that a column's header or a cell stands for, by the item's text or by its exact label."""

import html
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice, permutations
from typing import NamedTuple

import regex

from humanstudy.science.lists import Cell
from stimuli.science.design import NORMAL

Words = tuple[str, ...]
# What a header or a cell may stand for. A label says nothing of window and condition, so its cells have neither.
Candidates = tuple[Cell, ...]

# A text of fewer words can turn up in a header or an answer by chance.
TELLING_LENGTH = 3
SIMILAR_SHARE = 0.7
MAX_PERMUTED_LEVELS = 4
# No header shows an item among more characters, and searching them would take long.
MAX_LENGTH = 20_000

# A blank counts as a word, so that no text is found across one.
_WORD = regex.compile(r"(?V1)\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+|(?<![a-zA-Z])_(?![a-zA-Z])")
_LABEL_PART = regex.compile(r"\d+|[\p{L}\p{M}]+|[+±]|(?<![\p{L}\p{N}])-(?=\w)")
_LINE_TAG = regex.compile(r"(?i)</?(?:br|p|div|li|tr|td|h\d)\b[^<>]*>")
_TAG = regex.compile(r"(?i)</?[a-z][^<>]*>|\p{Cf}")
_BLANK = regex.compile(r"(?i)_+|\.{2,}|-{3,}|\(\s*\)|\[\s*\]|\[mask\]|<mask>|\[blank\]|%%|<input\b[^<>]*>")
_NUMBERING = r"(?:(?:q|item|no|sentence|第)?\W{0,2}\d+(?:\.\d+)?[a-z题]?|[a-z][.)])"
_CLEAR_BEFORE = regex.compile(rf"(?ir)(?:^|[:\n\[\]】—]|\s[-–]\s)\W*(?:{_NUMBERING}\W*)?\Z")
_CLEAR_AFTER = regex.compile(r"\W*?(?:_|\n|\s[-–]\s|[(\[【]|\Z)")
_AFTER_TEXT = regex.compile(r"^[\s_＿.,;:!?…。，、；：！？]+")
_QUOTES = str.maketrans("‘’´`“”„", "''''\"\"\"")


class Entry(NamedTuple):
    """One text of the study's stimulus set."""

    number: int
    identity: int
    label: str
    title: str
    levels: Mapping[str, str]
    kind: str
    lists: tuple[str, ...] = ()


class Found(NamedTuple):
    """An item's text within a longer one. `frame` has the words before and after it, without their numbers."""

    cells: Candidates
    frame: tuple[Words, Words]
    is_set_off: bool
    length: int


def plain(text: str) -> str:
    """The text without HTML, and with an underscore for each blank."""
    text = _BLANK.sub("_", unicodedata.normalize("NFKC", html.unescape(text)))
    return _TAG.sub("", _LINE_TAG.sub("\n", text)).translate(_QUOTES)


def words(text: str) -> Words:
    """Those of a plain text, without the blanks at its ends."""
    return tuple(" ".join(_WORD.findall(text)).casefold().strip("_ ").split())


def label_key(label: str) -> Words:
    """`01a`, `1_A` and `1 a` are one label, and so are `1` and a spreadsheet's `1.0`."""
    parts = _LABEL_PART.findall(unicodedata.normalize("NFKC", label).casefold().removesuffix(".0"))
    return tuple(part.lstrip("0") or "0" for part in parts)


def level_keys(levels: Iterable[str]) -> set[Words]:
    """Every way to name one or more of these levels, in any order."""
    keys = [label_key(level) for level in levels if level]
    if len(keys) > MAX_PERMUTED_LEVELS:
        return {*keys, sum(keys, ())}
    return {sum(chosen, ()) for count in range(1, len(keys) + 1) for chosen in permutations(keys, count)}


class Catalogue:
    """A study's items, and the texts in which it shows them."""

    def __init__(self, entries: Iterable[Entry], texts: Mapping[Cell, str]) -> None:
        self.entries = {entry.number: entry for entry in entries}
        self.texts = texts
        self._words: dict[Cell, Words] = {}

    @cached_property
    def factors(self) -> list[str]:
        return sorted({factor for entry in self.entries.values() for factor in entry.levels})

    @cached_property
    def level_keys(self) -> set[Words]:
        return {label_key(level) for entry in self.entries.values() for level in entry.levels.values()}

    @cached_property
    def version_counts(self) -> Counter[int]:
        return Counter(entry.identity for entry in self.entries.values())

    def text_of(self, cell: Cell) -> str:
        return self.texts.get(cell) or self.texts.get(Cell(cell.item, None, NORMAL), "")

    def has_text(self, text: str, cell: Cell) -> bool:
        """Whether the words of the cell's text stand in this one, if only as a part of a longer item's text."""
        own, given = (" ".join(words(plain(one))) for one in (self.text_of(cell), text))
        return f" {own} " in f" {given} "

    def continuation(self, answer: str, cell: Cell) -> str:
        """The answer without its item's text, which some surveys put into the box and some people type again."""
        if cell not in self._words:
            self._words[cell] = words(plain(self.text_of(cell)))
        own = self._words[cell]
        if len(own) < TELLING_LENGTH or len(answer) < sum(map(len, own)):
            return answer
        first = list(islice(_WORD.finditer(answer), len(own)))
        if tuple(match[0].casefold() for match in first) != own:
            return answer
        return _AFTER_TEXT.sub("", answer[first[-1].end() :])

    def by_label(self, name: str) -> Candidates:
        """The texts that have this whole name as their label, or as their label followed by levels."""
        numbers = self._labels.get(name.casefold()) or self._labels.get(label_key(name), [])
        return tuple(Cell(number, None, "") for number in numbers)

    def by_text(self, texts: Iterable[str]) -> dict[str, Found]:
        """The item that each of these headers or cells shows. Those that show none are left out.

        Further words could make it another sentence. They are accepted if they are set off from the item's text, or
        if most of the texts have the same ones, as they have the same instruction.
        """
        found = {text: self.occurrences(text) for text in set(texts)}
        framed: dict[tuple[Words, Words], set[Candidates]] = defaultdict(set)
        for occurrences in found.values():
            for occurrence in occurrences:
                framed[occurrence.frame].add(occurrence.cells)
        shown = {max(each, key=lambda one: one.length).cells for each in found.values() if each}
        instructions = {frame for frame, items in framed.items() if len(items) >= max(2, len(shown) / 2)}
        tied = {}
        for text, occurrences in found.items():
            accepted = [one for one in occurrences if one.is_set_off or one.frame in instructions]
            if accepted:
                longest = max(accepted, key=lambda one: one.length)
                rivals = [one for one in accepted if one.length >= min(longest.length, TELLING_LENGTH)]
                cells = dict.fromkeys(cell for one in rivals for cell in one.cells)
                tied[text] = longest._replace(cells=tuple(cells))
        return tied

    def occurrences(self, text: str) -> list[Found]:
        """The items' texts within this one, except those that are part of a longer item's text there."""
        if len(text) > MAX_LENGTH:
            return []
        text = plain(text)
        matches = list(_WORD.finditer(text))
        given = tuple(match[0].casefold() for match in matches)
        found = []
        reached = 0
        for start, word in enumerate(given):
            for length in self._lengths.get(word, ()):
                end = start + length
                if reached < end <= len(given) and given[start:end] in self._cells:
                    before, after = text[: matches[start].start()], text[matches[end - 1].end() :]
                    is_set_off = bool(_CLEAR_BEFORE.search(before) and _CLEAR_AFTER.match(after))
                    cells = self._by_punctuation(self._cells[given[start:end]], text)
                    frame = (_letters_only(given[:start]), _letters_only(given[end:]))
                    found.append(Found(cells, frame, is_set_off, length))
                    reached = end
        return found

    def similar(self, text: str) -> Entry | None:
        """An item that has most of its words in this text, as when one of the two was retyped."""
        shared: Counter[Words] = Counter()
        for word in set(words(plain(text))):
            shared.update(self._texts_with.get(word, ()))
        for key, count in shared.most_common(5):
            if len(key) >= TELLING_LENGTH and count >= max(2, round(SIMILAR_SHARE * len(set(key)))):
                return self.entries[self._cells[key][0].item]
        return None

    def _by_punctuation(self, cells: list[Cell], text: str) -> Candidates:
        """Texts with the same words may still differ, as two versions do by a comma."""
        if len(cells) == 1:
            return tuple(cells)
        given = "".join(text.split())
        written = {cell: "".join(plain(self.texts[cell]).split()) for cell in cells}
        lengths = {cell: len(own) if own in given else 0 for cell, own in written.items()}
        longest = max(lengths.values())
        return tuple(cell for cell in cells if lengths[cell] == longest)

    @cached_property
    def _labels(self) -> dict[str | Words, list[int]]:
        """Item numbers by label as it is written, and by key. A label comes before another label with levels."""
        labels: dict[str | Words, list[int]] = defaultdict(list)
        with_levels: dict[str | Words, list[int]] = defaultdict(list)
        for entry in self.entries.values():
            key = label_key(entry.label)
            labels[entry.label.casefold()].append(entry.number)
            if key:
                labels[key].append(entry.number)
            for levels in level_keys(entry.levels.values()):
                with_levels[key + levels].append(entry.number)
        return {**with_levels, **labels}

    @cached_property
    def _cells(self) -> dict[Words, list[Cell]]:
        cells = defaultdict(list)
        for cell, text in self.texts.items():
            cells[words(plain(text))].append(cell)
        return {key: same for key, same in cells.items() if key}

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """The lengths of the texts that begin with each word, longest first."""
        lengths = defaultdict(set)
        for key in self._cells:
            lengths[key[0]].add(len(key))
        return {word: sorted(found, reverse=True) for word, found in lengths.items()}

    @cached_property
    def _texts_with(self) -> dict[str, list[Words]]:
        texts = defaultdict(list)
        for key in self._cells:
            for word in set(key):
                texts[word].append(key)
        return texts


def has_blank(text: str) -> bool:
    """Whether this is a sentence with a blank in it, rather than a name with an underscore."""
    shown = plain(text)
    return len(words(shown)) >= TELLING_LENGTH and bool(regex.search(r"_(?![a-zA-Z\d])", shown))


def _letters_only(given: Words) -> Words:
    return tuple(word for word in given if word != "_" and not any(character.isdigit() for character in word))
