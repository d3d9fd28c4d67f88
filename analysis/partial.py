"""What the beginning of an unfinished grid shows: its heatmaps, and each step's interval as it narrows."""

from functools import lru_cache
from typing import Any

import numpy as np

from analysis.figures.figure import CONDITION_COLOURS, diagonal, on_ramp
from modelruns import results
from modelruns.models import Run
from modelruns.science import steps
from modelruns.science.intervals import mean

LOOKS = 12
# The funnel's drawing is this wide and high.
SIZE = 100


def so_far(run: Run) -> dict[str, Any] | None:
    gap = run.shards.filter(finished_at=None).order_by("first").values_list("first", flat=True).first()
    if not (run.in_turn and gap and gap > 1):
        return None
    # The page asks every two seconds, so a large run is read again only when it has grown by a few percent.
    return _of_first(run, run.created_at, gap - 1 - (gap - 1) % 2 ** max(0, gap.bit_length() - 6))


@lru_cache(maxsize=8)
def _of_first(run: Run, created: object, count: int) -> dict[str, Any]:
    design, distances = run.stimuli.design, run.order[1][:count]
    values = results.beginning(run, count).mean(-1, dtype=float)
    matrices = np.stack([mean(values[distances == distance], 0) for distance in design.distances], 1)
    highest = np.nanmax(matrices) or 1
    panels = [
        {
            "condition": condition,
            "colour": CONDITION_COLOURS[condition],
            "cells": [(w, d, on_ramp(v / highest)) for (d, w), v in np.ndenumerate(matrices[index]) if np.isfinite(v)],
        }
        | _narrowing(values[:, index], design.windows, distances)
        for index, condition in enumerate(design.conditions)
    ]
    stairs = zip(*diagonal(list(design.windows), list(design.distances)), strict=True)
    return {"items": count, "design": design, "highest": highest, "panels": panels, "stairs": _points(stairs, 0.5)}


def _narrowing(values: np.ndarray, windows: tuple[int, ...], distances: np.ndarray) -> dict[str, Any]:
    looks = np.unique(np.linspace(len(values) / 4, len(values), LOOKS).round().astype(int))
    found = {count: steps.on_grid(values[:count], windows, distances[:count]).get("step") for count in looks[looks > 0]}
    rows: dict[int, Any] = {count: step.columns() for count, step in found.items() if step}
    if not rows:
        return {}
    low, high = min(0, *(row["low"] for row in rows.values())), max(0, *(row["high"] for row in rows.values()))

    def height(value: float) -> float:
        return SIZE * (high - value) / (high - low or 1)

    upper, lower = ([(SIZE * n / len(values), height(row[end])) for n, row in rows.items()] for end in ("high", "low"))
    return {"step": rows[max(rows)], "funnel": _points(upper + lower[::-1]), "zero": f"{height(0):.1f}"}


def _points(places: Any, shift: float = 0) -> str:
    return " ".join(f"{x + shift:.1f},{y + shift:.1f}" for x, y in places)
