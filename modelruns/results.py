"""Reading a finished run."""

import numpy as np

from iwproject.errors import Refusal
from modelruns.models import Run
from modelruns.science.predictions import ItemDeficits, Prediction, Scores


def scores(run: Run) -> Scores:
    if run.shards.filter(finished_at=None).exists():
        raise Refusal("The run of {model} has not finished.", model=run.source)
    parts = run.shards.order_by("first").values_list("first", "result").iterator(chunk_size=20)
    return Scores([(first, bytes(result or b"")) for first, result in parts])


def item_deficits(run: Run) -> ItemDeficits:
    """Between next-token distributions, or first-character distributions in a Chinese set for people."""
    numbers, distances = np.array(list(run.stimuli.items.values_list("number", "distance"))).T
    return ItemDeficits(numbers, distances, scores(run).deficits)


def predictions(run: Run) -> dict[tuple[int, str, int | None], Prediction]:
    return scores(run).predictions
