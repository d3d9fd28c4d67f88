"""Statistics that are weighted sums of an item's deficits over windows, tested over items."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from analysis.science.intervals import Estimate, over_items


def contrast(values: np.ndarray, windows: Sequence[int], weights: Mapping[int, float]) -> Estimate:
    """Of `values[..., item, window]`. An item counts if it has every window that the contrast needs."""
    return over_items(values[..., [windows.index(window) for window in weights]] @ np.array(list(weights.values())))


def drop_and_step(values: np.ndarray, windows: Sequence[int], distances: np.ndarray, at: int) -> dict[str, Estimate]:
    """The statistics for the boundary at distance `at`, from `values[..., item, window]`.

    drop = D(d − 1) − D(d + 1). step = the drop less the two falls beside it, which is zero for any straight or
    quadratic trend. Without the outer windows, step = the drop less that of the same two windows at control
    distances, where they cross no boundary.
    """
    own, drop = values[..., distances == at, :], {at - 1: 1, at + 1: -1}
    found = {"drop": contrast(own, windows, drop)}
    control = np.abs(distances - at) > 1
    if at - 2 in windows and at + 2 in windows:
        found["step"] = contrast(own, windows, {at - 2: -1, at - 1: 2, at + 1: -2, at + 2: 1})
    elif control.any():
        found["step"] = found["drop"].minus(contrast(values[..., control, :], windows, drop))
    return found


def falls(values: np.ndarray, windows: Sequence[int]) -> dict[str, Estimate]:
    """How far the deficit falls from each window to the next."""
    return {f"{a}→{b}": contrast(values, windows, {a: 1, b: -1}) for a, b in pairwise(windows)}
