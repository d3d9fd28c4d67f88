"""Versions of the same items, compared within items."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from analysis.science import cells
from analysis.science.cells import Answers, Layout
from analysis.science.comparison import Row
from modelruns.science.intervals import mean, over_items
from stimuli.science.design import NORMAL
from stimuli.science.factors import Versions


def contrast_rows(values: np.ndarray, versions: Versions, windows: Sequence[int]) -> Iterator[Row]:
    """The difference of each level from its factor's baseline: over all windows, then at each.

    `values` is [version, window], in the order of `versions`. An item counts if it has both levels, with its mean
    over any other factors. Intervals and p values are corrected for the number of levels compared (Bonferroni).
    """
    by_number = dict(zip(versions.by_number, values, strict=True))
    compared = [(factor, level) for factor, levels in versions.factors.items() for level in levels[1:]]

    def mean_of(numbers: list[int]) -> np.ndarray:
        return np.mean([by_number[number] for number in numbers], axis=0)

    for factor, level in compared:
        pairs = versions.pairs(factor, level)
        differences = np.reshape([mean_of(own) - mean_of(baseline) for own, baseline in pairs], (-1, len(windows)))
        by_window: dict[int | None, np.ndarray] = {None: mean(differences)}
        if len(windows) > 1:
            by_window.update(zip(windows, differences.T, strict=True))
        for window, by_item in by_window.items():
            about = {
                "version": level,
                "against": versions.factors[factor][0],
                "window": window,
                "n_items": int(np.isfinite(by_item).sum()),
            }
            yield about | over_items(by_item).columns(len(compared))


def evened(layout: Layout, people: Answers, versions: Versions, rng: np.random.Generator) -> Answers:
    """As many answers in a cell for each version of an item: fewer alone would change a deficit or an entropy."""
    sizes = cells.sizes_of(people)
    smallest = {cell: sizes[cell] for cell in layout.cells()}
    for numbers, condition, window in product(versions.items.values(), [NORMAL, *layout.conditions], layout.windows):
        same_cells = [(number, condition, window) for number in numbers]
        smallest.update(dict.fromkeys(same_cells, min(sizes[cell] for cell in same_cells)))
    return people if smallest == sizes else cells.thinned(people, smallest, rng)
