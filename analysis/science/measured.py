"""A measure's values by item and window, with what it takes to test a contrast of them."""

from collections.abc import Mapping, Sequence

import numpy as np

from analysis.science.crossed import CellMeans
from analysis.science.jackknife import Influences
from modelruns.science.intervals import Estimate, mean, over_items, summed


class Measured:
    """One source's `values[..., item, window]` in one condition. NaN is an empty cell.

    Items are random. So are participants, if the values pool answers whose `influences` on them are given.
    """

    def __init__(self, values: np.ndarray, influences: Influences | None = None) -> None:
        self.values, self.influences = values, influences

    def contrast(self, weights: Mapping[int, float], items: np.ndarray, controls: np.ndarray | None = None) -> Estimate:
        """The mean weighted sum over windows in the `items`, less that in any `controls`.

        `weights` are by a window's position, and the others are masks. An item counts if it has all of those windows.
        """
        sums = self.values[..., list(weights)] @ np.array(list(weights.values()))
        signed = [(1, items)] if controls is None else [(1, items), (-1, controls)]
        estimate = summed([over_items(sign * sums[..., own]) for sign, own in signed])
        if self.influences is None:
            return estimate
        by_cell = np.zeros(self.values.shape)
        for sign, own in signed:
            is_counted = own & np.isfinite(sums)
            by_cell[np.ix_(is_counted, list(weights))] = (
                np.array(list(weights.values())) * sign / max(is_counted.sum(), 1)
            )
        return self.widen(estimate, by_cell)

    def overall_mean(self, items: np.ndarray) -> Estimate:
        """Of each item's mean over the windows that it has."""
        is_counted = np.isfinite(self.values) & items[:, None]
        weights = is_counted / np.maximum(is_counted.sum(1, keepdims=True), 1) / max(is_counted.any(1).sum(), 1)
        return self.widen(over_items(mean(self.values[items])), weights)

    def widen(self, over_items: Estimate, weights: np.ndarray) -> Estimate:
        """Adds the participants' variance to an estimate that follows the values with `weights[item, window]`."""
        return self.influences.widen(over_items, weights) if self.influences else over_items


def by_condition(values: np.ndarray, influences: Influences | None = None) -> list[Measured]:
    """Of `values[condition, item, window]`."""
    positions = np.arange(values.size).reshape(len(values), -1)
    return [
        Measured(own, influences and influences.of_values(where)) for own, where in zip(values, positions, strict=True)
    ]


class Scored(Measured):
    """The means of `scores[..., answer]`, with participants and items as crossed random effects.

    `items` and `windows` are each answer's position in a table of the given `shape`.
    """

    def __init__(
        self, scores: np.ndarray, participants: np.ndarray, items: np.ndarray, windows: np.ndarray, shape: Sequence[int]
    ) -> None:
        self.scores, self.participants, self.items, self.windows = scores, participants, items, windows
        self.counts, sums = np.zeros(shape), np.zeros((*shape, *scores.shape[:-1]))
        np.add.at(self.counts, (items, windows), 1)
        np.add.at(sums, (items, windows), np.moveaxis(scores, -1, 0))
        with np.errstate(invalid="ignore"):
            super().__init__(np.moveaxis(sums, (0, 1), (-2, -1)) / self.counts)

    def contrast(self, weights: Mapping[int, float], items: np.ndarray, controls: np.ndarray | None = None) -> Estimate:
        is_control = np.zeros_like(items) if controls is None else controls
        is_counted = (items | is_control) & self.counts[:, list(weights)].all(1)
        by_cell = np.zeros((2, self.counts.shape[1]))
        by_cell[0, list(weights)] = list(weights.values())
        if controls is not None:
            by_cell[1] = -by_cell[0]

        used = is_counted[self.items]
        cells = np.ravel_multi_index((is_control[self.items[used]], self.windows[used]), by_cell.shape)
        means = CellMeans(self.scores[..., used], cells, self.items[used], self.participants[used])
        return means.contrast(by_cell.ravel())
