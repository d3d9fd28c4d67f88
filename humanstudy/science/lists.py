"""Counterbalancing: which text each list shows, at which window and under which condition.

The items are dealt into blocks of one person's trials, unless the lab's own lists are the blocks. Each block is then
rotated through the cells (versions, windows and conditions) in a Latin square, one list for each turn. Neighbouring
lists show different blocks, so after any number of people an item's cells differ by at most one answer.
"""

import heapq
import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from iwproject.errors import Refusal
from stimuli.science import randomness
from stimuli.science.design import NORMAL

USUAL_TRIALS = 50
USUAL_SIZE = 100


class Text(NamedTuple):
    """One version of an item. `lists` are the lab's own that show it, and `passage` is the one that it is a word of."""

    number: int
    identity: int
    levels: Mapping[str, str] = {}
    distance: int = 0
    lists: Sequence[str] = ()
    passage: int | None = None


class Cell(NamedTuple):
    """`item` is the number of one version of an item."""

    item: int
    window: int | None
    condition: str


# An item is given as its versions, and a block as its items.
Item = list[Text]
Block = list[Item]


class Lists:
    """All the lists of a design, numbered from 1. `trials` is the most critical trials that a person should get."""

    def __init__(
        self,
        critical: Sequence[Text],
        fillers: Sequence[Text],
        windows: Sequence[int | None],
        conditions: Sequence[str],
        trials: int,
    ) -> None:
        self._ways = list(product(windows, conditions))
        self._passages = {text.number: text.passage for text in (*critical, *fillers)}
        items, filler_items = _items(critical), _items(fillers)
        self.own_names = sorted({name for text in (*critical, *fillers) for name in text.lists}, key=_in_natural_order)
        if self.own_names:
            self.blocks = _own_blocks(items, self.own_names)
            self._filler_blocks = _own_blocks(filler_items, self.own_names)
        else:
            self.blocks = _dealt(items, trials)
            self._filler_blocks = [filler_items] * len(self.blocks)
        self.turns = len(self._ways) * math.lcm(*(len(item) for block in self.blocks for item in block))
        self.count = len(self.blocks) * self.turns
        # Asking for this many trials gives these very lists again.
        self.trials = math.ceil(sum(map(len, self.blocks)) / len(self.blocks))

    def cells(self, number: int) -> list[Cell]:
        """The critical trials of a list."""
        turn, block = divmod(number - 1, len(self.blocks))
        cells = []
        for index, item in enumerate(self.blocks[block]):
            way, version = divmod((index + turn) % (len(self._ways) * len(item)), len(item))
            cells.append(Cell(item[version].number, *self._ways[way]))
        return cells

    def fillers(self, number: int) -> list[Cell]:
        """The fillers of a list. They are always shown intact."""
        turn, block = divmod(number - 1, len(self.blocks))
        items = enumerate(self._filler_blocks[block])
        return [Cell(item[(index + turn) % len(item)].number, None, NORMAL) for index, item in items]

    def own_name(self, number: int) -> str:
        """What the lab's sheet calls a list, if the sheet has lists."""
        return self.own_names[(number - 1) % len(self.blocks)] if self.own_names else ""

    def order(self, number: int, *key: object) -> list[list[Cell]]:
        """A list in one person's own order, as passages: the words of a passage, or else a single trial."""
        critical = _shuffled(self._as_passages(self.cells(number)), "order", *key)
        fillers = _shuffled(self._as_passages(self.fillers(number)), "fillers", *key)
        return interleaved(critical, fillers, randomness.number("gaps", *key))

    def _as_passages(self, cells: Iterable[Cell]) -> list[list[Cell]]:
        passages = defaultdict(list)
        for cell in cells:
            passage = self._passages[cell.item]
            passages[cell if passage is None else passage].append(cell)
        return list(passages.values())

    @cached_property
    def trial_counts(self) -> list[tuple[int, int]]:
        """The numbers of critical trials and of fillers in each block."""
        return [(len(block), len(fillers)) for block, fillers in zip(self.blocks, self._filler_blocks, strict=True)]

    @cached_property
    def passage_counts(self) -> list[int]:
        """The number of passages in each block, with the fillers."""
        return [len(self.order(number)) for number in range(1, len(self.blocks) + 1)]

    def fewest_answers(self, size: int) -> int:
        """How many answers every item gets at least, in each of its cells, from this many people."""
        return min(self._answers(size, math.floor))

    def most_answers(self, size: int) -> int:
        return max(self._answers(size, math.ceil))

    def _answers(self, size: int, rounded: Callable[[float], int]) -> Iterable[int]:
        """The answers in a cell of each text. An unfinished rotation gives some of an item's cells one more."""
        answers: Counter[int] = Counter()
        for index, block in enumerate(self.blocks):
            people = len(range(index, size, len(self.blocks)))
            for item in block:
                for text in item:
                    answers[text.number] += rounded(people / (len(self._ways) * len(item)))
        return answers.values()

    def size_for(self, answers: int) -> int:
        """The fewest people who give every item this many answers in each of its cells."""
        return bisect_left(range(answers * self.count), answers, key=self.fewest_answers)


def _items(texts: Sequence[Text]) -> list[Item]:
    """Items with the same conditions stand together, by distance, and all have their versions in the same order.

    Dealing them out in turn then gives each block its share of every between-item level and distance.
    """
    factors = sorted({factor for text in texts for factor in text.levels})
    # Levels are ranked in order of appearance.
    level_ranks: dict[tuple[str, str], int] = {}
    rank = {}
    for text in texts:
        levels = [(factor, text.levels.get(factor, "")) for factor in factors]
        rank[text.number] = [level_ranks.setdefault(level, len(level_ranks)) for level in levels]
    by_identity = defaultdict(list)
    for text in sorted(texts, key=lambda text: rank[text.number]):
        by_identity[text.identity].append(text)
    return sorted(
        by_identity.values(), key=lambda item: ([rank[text.number] for text in item], item[0].distance, item[0].number)
    )


def _dealt(items: list[Item], trials: int) -> list[Block]:
    count = math.ceil(len(items) / trials)
    if all(item[0].passage is None for item in items):
        return [items[block::count] for block in range(count)]
    passages = defaultdict(list)
    for item in sorted(items, key=lambda item: item[0].number):
        passages[item[0].passage].append(item)
    # With fewer passages than blocks, the count must still follow from the trials that `Lists` then reports.
    count = math.ceil(len(items) / math.ceil(len(items) / min(count, len(passages))))
    blocks: list[Block] = [[] for _block in range(count)]
    shortest = [(0, index) for index in range(count)]
    for passage in sorted(passages.values(), key=len, reverse=True):
        length, index = shortest[0]
        blocks[index] += passage
        heapq.heapreplace(shortest, (length + len(passage), index))
    return blocks


def _own_blocks(items: list[Item], names: list[str]) -> list[Block]:
    """An item that names no list is on all of them."""
    blocks: dict[str, Block] = defaultdict(list)
    for item in items:
        versions = defaultdict(list)
        for text in item:
            for name in text.lists or names:
                versions[name].append(text)
        for name, on_list in versions.items():
            blocks[name].append(on_list)
    return [blocks[name] for name in names]


def _in_natural_order(name: str) -> str:
    """List 2 comes before list 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()) + name


def _shuffled(passages: list[list[Cell]], *key: object) -> list[list[Cell]]:
    return [passages[index] for index in randomness.permutation(len(passages), *key)]


def interleaved(critical: list[list[Cell]], fillers: list[list[Cell]], chance: int) -> list[list[Cell]]:
    """One filler first, and the others spread evenly between the critical ones. `chance` picks the wider gaps."""
    gaps = len(critical) - 1
    if gaps < 1 or not fillers:
        return fillers + critical
    order: list[list[Cell]] = []
    used = 0
    for index, passage in enumerate(critical):
        due = 1 + (index * (len(fillers) - 1) + chance % gaps) // gaps
        order += [*fillers[used:due], passage]
        used = due
    return order


def usual_trials(items: int, cells: int, suits: Callable[[int], bool], usual: int = USUAL_TRIALS) -> int:
    """The trials per person nearest the `usual` number, among those whose number of blocks `suits` the study's size.

    Between half and twice the usual number, one that gives everybody each cell equally often is preferred.
    """

    def drawbacks(trials: int) -> tuple[bool, bool, bool, int]:
        fits = trials <= 2 * usual and suits(math.ceil(items / trials))
        is_near = min(items, usual / 2) <= trials <= 2 * usual
        is_even = trials == items or (items % trials == 0 and trials % cells == 0)
        return not fits, not is_near, not is_even, abs(trials - usual)

    return min(sorted({math.ceil(items / blocks) for blocks in range(1, items + 1)}), key=drawbacks)


def usual_size(lists: int) -> int:
    """The number of people nearest the paper's that fills the lists equally."""
    return max(1, round(USUAL_SIZE / lists)) * lists


def check_equal(size: int, lists: int) -> None:
    if size < 1 or size % lists:
        below = max(size, 0) // lists * lists
        raise Refusal(
            "{size} participants cannot fill {lists} lists equally; the nearest numbers that can: {nearest}.",
            size=size,
            lists=lists,
            nearest=", ".join(str(near) for near in (below, below + lists) if near),
        )


def balance(items: int, cells: int, trials: int | None, size: int | None) -> tuple[int, int, int]:
    """Trials per person, participants and lists of a design with equal lists. What is None gets its usual number."""
    trials = trials or usual_trials(items, cells, lambda blocks: (size or 0) % (blocks * cells) == 0)
    blocks = math.ceil(items / trials)
    lists = blocks * cells
    if size is None:
        size = usual_size(lists)
    check_equal(size, lists)
    return math.ceil(items / blocks), size, lists
