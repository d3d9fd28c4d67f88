"""Statistics that are weighted sums of an item's values over windows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from analysis.science.main_question import drop_at, step_at
from analysis.science.measured import Measured
from modelruns.science.intervals import Estimate


def contrast(
    measured: Measured,
    windows: Sequence[int],
    weights: Mapping[int, float],
    items: np.ndarray,
    controls: np.ndarray | None = None,
) -> Estimate:
    """`weights` are by a window's length. `items` and `controls` are masks."""
    return measured.contrast({windows.index(window): weight for window, weight in weights.items()}, items, controls)


def drop_and_step(measured: Measured, windows: Sequence[int], distances: np.ndarray, at: int) -> dict[str, Estimate]:
    """The statistics for the boundary at distance `at`. `distances` are the items'."""
    own, found = distances == at, {}
    if drop := drop_at(windows, at):
        found["drop"] = contrast(measured, windows, drop.weights, own)
    if step := step_at(windows, np.unique(distances).tolist(), at):
        controls = np.isin(distances, step.controls) if step.controls else None
        found["step"] = contrast(measured, windows, step.weights, own, controls)
    return found


def falls(measured: Measured, windows: Sequence[int], items: np.ndarray) -> dict[str, Estimate]:
    """How far the deficit falls from each window to the next."""
    return {f"{a}→{b}": contrast(measured, windows, {a: 1, b: -1}, items) for a, b in pairwise(windows)}
