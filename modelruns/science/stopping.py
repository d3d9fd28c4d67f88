"""Scoring a grid only until its steps are known well enough.

Such a run goes in stages, and each is planned from all the scores before it. So what is scored depends on neither
the workers nor their speed. Only the width of an interval is looked at, never where it lies.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modelruns.science import steps
from stimuli.science.design import Design

# A width from fewer items is too often small by chance, and an interval that stops on it misses the step.
FIRST_ITEMS = 400
FIRST_ROUNDS = 5
# A step's margin times the root of the number of items, for GPT-2 on the paper's grid. It only serves forecasts.
USUAL_SPREAD = 0.13
MOST_GROWTH = 2
LEAST_GROWTH = 1.05


class Stage(NamedTuple):
    """The places `first` to `last` in the run's order, under these conditions. All stages may take `expected`."""

    first: int
    last: int
    conditions: Sequence[str]
    expected: int


def in_turn(distances: np.ndarray) -> np.ndarray:
    """The items' indices: the first of each distance, then each one's second, and so on.

    Within a distance the domains take turns already, so any beginning is a fair sample.
    """
    return np.argsort(_rounds(distances), kind="stable")


def _rounds(distances: np.ndarray) -> np.ndarray:
    """For each item, how many of its distance there are up to it."""
    rounds = np.zeros(len(distances), int)
    for level in np.unique(distances):
        rounds[distances == level] = np.arange((distances == level).sum()) + 1
    return rounds


def lean(design: Design, distance: int, conditions: Sequence[str]) -> Design:
    """What is scored of an item. Once the window has passed its boundary, no statistic reads it."""
    windows = tuple(window for window in design.windows if window <= distance + 1)
    return replace(design, conditions=tuple(conditions), windows=windows or design.windows[:1])


def margins(design: Design, distances: np.ndarray, deficits: np.ndarray) -> dict[str, float]:
    """Half the 95% interval of each condition's step, from the first items' `deficits`."""
    found = {}
    for index, condition in enumerate(design.conditions):
        values = deficits[:, index].mean(-1, dtype=float)
        step = steps.on_grid(values, design.windows, distances[: len(values)]).get("step")
        found[condition] = float(step.margin()) if step else math.inf
    return found


def first_stage(design: Design, distances: np.ndarray, until: float) -> Stage:
    """`distances` are those of all items, in the run's order."""
    last = _whole_rounds(distances, max(FIRST_ITEMS, FIRST_ROUNDS * len(design.distances)))
    return Stage(1, last, design.conditions, max(last, _whole_rounds(distances, (USUAL_SPREAD / until) ** 2)))


def next_stage(design: Design, distances: np.ndarray, deficits: np.ndarray, until: float) -> Stage | None:
    """None when every step is known to ± `until`, or no item is left. A condition that is known is left out."""
    done = len(deficits)
    items_by_condition = np.isfinite(deficits[:, :, 0, 0]).sum(0)
    # The further items that each condition needs. A margin shrinks with the root of the number of items.
    lacking = {}
    for index, (condition, margin) in enumerate(margins(design, distances, deficits).items()):
        if margin > until:
            needed = items_by_condition[index] * ((margin / until) ** 2 - 1)
            lacking[condition] = min(needed, len(distances))
    if not lacking or done == len(distances):
        return None
    last = _whole_rounds(distances, np.clip(done + min(lacking.values()), done * LEAST_GROWTH, done * MOST_GROWTH))
    return Stage(done + 1, last, tuple(lacking), max(last, _whole_rounds(distances, done + max(lacking.values()))))


def _whole_rounds(distances: np.ndarray, least: float) -> int:
    """That many items, and the rest of their round."""
    rounds = _rounds(distances)
    return int((rounds <= rounds[min(math.ceil(least), len(rounds)) - 1]).sum())
