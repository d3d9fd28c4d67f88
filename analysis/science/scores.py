"""A score for each answer, from a reference model. It is fixed for an item, whichever window the person saw."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from analysis.science.cells import Cell, Layout

# The measure that needs no reference: the divergence between pooled answers.
JS = "js"
# A small reference gives one real word in eight less than 1e-7.
FLOOR = 1e-9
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
        known = self.probabilities.get(item, {})
        found = [known[one] for one in self.alike.get(unit, [unit]) if one in known]
        return float(SCORES[measure](*np.sum(found, axis=0))) if found else None


def alike(spellings: Mapping[str, str]) -> dict[str, list[str]]:
    """Each merged unit's whole group."""
    groups = {kept: [kept] for kept in spellings.values()}
    for variant, kept in sorted(spellings.items()):
        groups[kept].append(variant)
    return {unit: group for group in groups.values() for unit in group}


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
