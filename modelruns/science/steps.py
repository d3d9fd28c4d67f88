"""The drop and the step of a whole grid."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from modelruns.science.intervals import Estimate, over_items, summed
from stimuli.science.design import Design


def crossed(windows: Sequence[int], distances: Sequence[int]) -> list[int]:
    """The distances that have a window on either side of the boundary."""
    return [distance for distance in distances if distance - 1 in windows and distance + 1 in windows]


def has_step(design: Design) -> bool:
    """Whether it is a grid, and some boundary in it has a longer distance as its control."""
    return not design.for_people and any(
        at + 1 < design.distances[-1] for at in crossed(design.windows, design.distances)
    )


def on_grid(values: np.ndarray, windows: Sequence[int], distances: np.ndarray) -> dict[str, Estimate]:
    """Drop and step of `values[..., item, window]`, averaged over the distances that have them.

    An item is the control of every shorter distance, so its parts are summed before the variance is taken.
    No window beyond an item's distance + 1 is read. An item without values is left out.
    """
    is_scored = np.isfinite(values[..., 0]).all(axis=tuple(range(values.ndim - 2)))
    values = values[..., is_scored, :]
    distances = distances[is_scored]
    levels, counts = np.unique(distances, return_counts=True)
    levels = levels[counts > 1].tolist()
    groups = {level: distances == level for level in levels}
    windows = list(windows)
    parts: dict[str, list[np.ndarray]] = defaultdict(list)
    for at in crossed(windows, levels):
        own = groups[at]
        control = np.isin(distances, [level for level in levels if level > at + 1])
        fall = np.where(own | control, values[..., windows.index(at - 1)] - values[..., windows.index(at + 1)], 0)
        parts["drop"].append(np.where(own, fall, 0) / own.sum())
        if control.any():
            parts["step"].append(fall * (_equal_weights(own) - _equal_weights(control)))
    found = {}
    for name, own_parts in parts.items():
        shares = np.mean(own_parts, axis=0)
        found[name] = summed([over_items(shares[..., group] * group.sum()) for group in groups.values()])
    return found


def _equal_weights(is_member: np.ndarray) -> np.ndarray:
    """Return the weights that average over the members, and are 0 for all other items."""
    return np.where(is_member, 1 / is_member.sum(), 0)
