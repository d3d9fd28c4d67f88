"""A score for each answer, from a reference model. It is fixed for an item, whichever window the person saw."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import chain

import numpy as np

from analysis.science.cells import Cell, Layout

# The measure that needs no reference: the divergence between pooled answers.
JS = "js"
# A small reference gives one real word in eight less than 1e-7.
FLOOR = 1e-9
# Unicode's unified and compatibility ideographs.
HAN_BLOCKS = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x323B0))
# By item and unit: its probability after the intact text, and after the set's shortest window.
Probabilities = Mapping[int, Mapping[str, tuple[float, float]]]

SCORES: dict[str, Callable] = {
    "surprisal": lambda intact, damaged: -np.log(np.maximum(intact, FLOOR)),
    # Not squeezed into a share from 0 to 1, whose slope would depend on how much the reference itself is gated.
    "log_odds": lambda intact, damaged: np.log(np.maximum(damaged, FLOOR) / np.maximum(intact, FLOOR)),
}


class Scorer:
    """Spellings that were merged share their probability."""

    def __init__(self, probabilities: Probabilities, spellings: Mapping[str, str]) -> None:
        self.probabilities, self.alike = probabilities, alike(spellings)

    def __call__(self, measure: str, item: int, unit: str) -> float | None:
        """None for a unit that the reference was not asked about."""
        both = self.probabilities_of(item, unit)
        return float(SCORES[measure](*both)) if both else None

    def probabilities_of(self, item: int, unit: str) -> tuple[float, float] | None:
        """After the intact and the damaged text, summed over the units that count as the same."""
        known = self.probabilities.get(item, {})
        found = [known[one] for one in self.alike.get(unit, [unit]) if one in known]
        if not found:
            return None
        intact, damaged = np.sum(found, axis=0).tolist()
        return intact, damaged


def alike(spellings: Mapping[str, str]) -> dict[str, list[str]]:
    """Each merged unit's whole group."""
    groups = defaultdict(list)
    for unit in sorted({*spellings, *spellings.values()}):
        groups[spellings.get(unit, unit)].append(unit)
    return {unit: group for group in groups.values() for unit in group}


def merges(spellings: Mapping[str, str], *, fold_traditional: bool) -> Mapping[str, str]:
    """The unit that each variant counts as: the owner's `spellings` and then, if asked, the simplified character."""
    if not fold_traditional:
        return spellings
    simplified = _simplified()
    return simplified | {variant: simplified.get(kept, kept) for variant, kept in spellings.items()}


@cache
def _simplified() -> dict[str, str]:
    """The simplified form of every traditional character that has one."""
    import opencc

    characters = [chr(code) for code in chain(*HAN_BLOCKS)]
    # One to a line, so that no two are read as a phrase.
    converted = opencc.OpenCC("t2s").convert("\n".join(characters)).split("\n")
    return {one: simple for one, simple in zip(characters, converted, strict=True) if one != simple}


def cell_means(layout: Layout, scored: Iterable[tuple[Cell, float | None]]) -> np.ndarray:
    """[condition, item, window] of the damaged cells; NaN for an empty one."""
    axes: list[list] = [layout.conditions, layout.items, layout.windows]
    conditions, items, windows = ({level: index for index, level in enumerate(axis)} for axis in axes)
    sums, counts = np.zeros((2, *map(len, axes)))
    for (item, condition, window), score in scored:
        if score is not None and condition in conditions and item in items and window in windows:
            sums[conditions[condition], items[item], windows[window]] += score
            counts[conditions[condition], items[item], windows[window]] += 1
    with np.errstate(invalid="ignore"):
        return sums / counts
