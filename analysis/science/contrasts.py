"""Statistics that are weighted sums of an item's deficits over windows, tested over items."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from analysis.science.main_question import drop_at, step_at
from modelruns.science.intervals import Estimate, over_items


def contrast(values: np.ndarray, windows: Sequence[int], weights: Mapping[int, float]) -> Estimate:
    """Of `values[..., item, window]`. An item counts if it has every window that the contrast needs."""
    return over_items(values[..., [windows.index(window) for window in weights]] @ np.array(list(weights.values())))


def drop_and_step(values: np.ndarray, windows: Sequence[int], distances: np.ndarray, at: int) -> dict[str, Estimate]:
    """The statistics for the boundary at distance `at`, from `values[..., item, window]`."""
    own, found = values[..., distances == at, :], {}
    if drop := drop_at(windows, at):
        found["drop"] = contrast(own, windows, drop.weights)
    if step := step_at(windows, np.unique(distances).tolist(), at):
        found["step"] = contrast(own, windows, step.weights)
        if step.controls:
            controls = values[..., np.isin(distances, step.controls), :]
            found["step"] = found["step"].minus(contrast(controls, windows, step.weights))
    return found


def falls(values: np.ndarray, windows: Sequence[int]) -> dict[str, Estimate]:
    """How far the deficit falls from each window to the next."""
    return {f"{a}→{b}": contrast(values, windows, {a: 1, b: -1}) for a, b in pairwise(windows)}
