"""Reading what a run has scored."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from iwproject.errors import Refusal
from modelruns.science.predictions import ItemDeficits, Prediction, Scores

if TYPE_CHECKING:
    # The kinds of run use this module, and they also load where there is no Django.
    from modelruns.models import Run


def scores(run: Run) -> Scores:
    if run.shards.filter(finished_at=None).exists():
        raise Refusal("The run of {model} has not finished.", model=run.source)
    parts = run.shards.order_by("first").values_list("first", "result").iterator(chunk_size=20)
    return Scores([(first, bytes(result or b"")) for first, result in parts])


def item_deficits(run: Run) -> ItemDeficits:
    """Between next-token distributions, or first-character distributions in a Chinese set for people."""
    values = scores(run).deficits
    count = len(values)
    return ItemDeficits(run.order.numbers[:count], run.order.distances[:count], values)


def beginning(run: Run, count: int) -> np.ndarray:
    """The deficits of the first `count` places, which must have been scored."""
    parts = run.shards.filter(first__lte=count).order_by("first").values_list("first", "result")
    return Scores([(first, bytes(result or b"")) for first, result in parts]).deficits[:count]


def predictions(run: Run) -> dict[tuple[int, str, int | None], Prediction]:
    return scores(run).predictions
