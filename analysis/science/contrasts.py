"""Statistics that are weighted sums of an item's deficits over windows, tested over items."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from iwproject.intervals import Estimate, over_items


def contrast(values: np.ndarray, windows: Sequence[int], weights: Mapping[int, float]) -> Estimate:
    """Of `values[..., item, window]`. An item counts if it has every window that the contrast needs."""
    return over_items(values[..., [windows.index(window) for window in weights]] @ np.array(list(weights.values())))


def across(windows: Sequence[int], distance: int) -> tuple[int, int] | None:
    """The windows on either side of a boundary: one word short of it, and one word past it or else just on it."""
    after = next((window for window in (distance + 1, distance) if window in windows), None)
    return (distance - 1, after) if after and distance - 1 in windows else None


class Step(NamedTuple):
    """Each window's weight at the boundary's distance. The same sum at the `controls` is taken off."""

    weights: dict[int, int]
    controls: list[int]


def step_at(windows: Sequence[int], distances: Sequence[int], at: int, *, like_windows: bool = True) -> Step | None:
    """The drop less that over the same windows at longer distances, where both lie inside the sentence.

    Without such distances, it is the drop less the two falls beside it: zero for any straight or quadratic trend.
    A shorter distance is no control, since a boundary that the window has passed flattens the curve.
    """
    if not (pair := across(windows, at)):
        return None
    controls = sorted({int(distance) for distance in distances if distance > at + 1})
    beside = {at - 2: -1, at - 1: 2, at + 1: -2, at + 2: 1}
    if beside.keys() <= set(windows) and not (controls and like_windows):
        return Step(beside, [])
    return Step({pair[0]: 1, pair[1]: -1}, controls) if controls else None


def drop_and_step(
    values: np.ndarray, windows: Sequence[int], distances: np.ndarray, at: int, *, like_windows: bool = True
) -> dict[str, Estimate]:
    """The statistics for the boundary at distance `at`, from `values[..., item, window]`."""
    own, found = values[..., distances == at, :], {}
    if pair := across(windows, at):
        found["drop"] = contrast(own, windows, {pair[0]: 1, pair[1]: -1})
    if step := step_at(windows, np.unique(distances).tolist(), at, like_windows=like_windows):
        found["step"] = contrast(own, windows, step.weights)
        if step.controls:
            controls = values[..., np.isin(distances, step.controls), :]
            found["step"] = found["step"].minus(contrast(controls, windows, step.weights))
    return found


def falls(values: np.ndarray, windows: Sequence[int]) -> dict[str, Estimate]:
    """How far the deficit falls from each window to the next."""
    return {f"{a}→{b}": contrast(values, windows, {a: 1, b: -1}) for a, b in pairwise(windows)}
