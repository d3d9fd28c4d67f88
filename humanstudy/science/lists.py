"""Counterbalancing: which item each list shows at which window and under which condition.

A cell is a version, a window and a condition. The items are dealt into blocks of one person's trials, and each block is
rotated through the cells, so that over all lists every item meets each of its cells equally often.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from iwproject.errors import Refusal
from stimuli.science import randomness

USUAL_TRIALS = 50
USUAL_SIZE = 100


class Cell(NamedTuple):
    """`item` is the number of one version of an item."""

    item: int
    window: int | None
    condition: str


def one(
    number: int, items: Sequence[Sequence[int]], windows: Sequence[int | None], conditions: Sequence[str], trials: int
) -> list[Cell]:
    """The trials of the list with this number, from 1. Neighbours show different blocks, to cover all items early.

    Each of the `items` is given as the numbers of its versions. They should be in order of distance, so that every
    block gets its share of each.
    """
    blocks = len(items) // trials
    turn, block = divmod(number - 1, blocks)
    cells = []
    for index, versions in enumerate(items[block::blocks]):
        ways = list(product(windows, conditions, versions))
        window, condition, version = ways[(index + turn) % len(ways)]
        cells.append(Cell(version, window, condition))
    return cells


def shuffled(cells: Sequence[Cell], *key: object) -> list[Cell]:
    """A list in one person's own order."""
    return [cells[index] for index in randomness.permutation(len(cells), "order", *key)]


def possible_trials(items: int, cells: int) -> list[int]:
    """The numbers of trials per person that can be balanced.

    Showing everybody every item always can: if the cells do not divide the items, one person's cells differ by
    one trial, and the lists still make up for each other.
    """
    return [trials for trials in range(cells, items, cells) if items % trials == 0] + [items]


def list_count(items: int, cells: int, trials: int) -> int:
    possible = possible_trials(items, cells)
    if trials not in possible:
        raise Refusal(
            "{trials} trials a person cannot be balanced over {items} items and {cells} pairs of window and "
            "condition; the nearest that can: {nearest}.",
            trials=trials,
            items=items,
            cells=cells,
            nearest=_nearest(trials, possible),
        )
    return items // trials * cells


def balance(items: int, cells: int, trials: int | None, size: int | None) -> tuple[int, int, int]:
    """Trials per person, participants and lists. What is None becomes the balanced number nearest the paper's."""
    if trials is None:
        possible = sorted(possible_trials(items, cells), key=lambda trials: abs(trials - USUAL_TRIALS))
        fitting = [n for n in possible if n <= 2 * USUAL_TRIALS and (size or 0) % list_count(items, cells, n) == 0]
        trials = (fitting or possible)[0]
    lists = list_count(items, cells, trials)
    if size is None:
        size = max(1, round(USUAL_SIZE / lists)) * lists
    if size < 1 or size % lists:
        below = max(size, 0) // lists * lists
        raise Refusal(
            "{size} participants cannot fill {lists} lists equally; the nearest numbers that can: {nearest}.",
            size=size,
            lists=lists,
            nearest=_nearest(size, [n for n in (below, below + lists) if n]),
        )
    return trials, size, lists


def _nearest(wanted: int, possible: Sequence[int]) -> str:
    around = [n for n in possible if n < wanted][-1:] + [n for n in possible if n > wanted][:1]
    return ", ".join(map(str, around))
