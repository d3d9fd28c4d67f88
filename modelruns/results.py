"""Reading a finished run."""

from collections.abc import Iterator

import numpy as np

from iwproject.errors import Refusal
from modelruns.models import Run
from modelruns.science.predictions import (
    ItemDeficits,
    Prediction,
    unpack_deficits,
    unpack_predictions,
    unpack_split,
)


def _archives(run: Run) -> Iterator[tuple[int, bytes]]:
    """Each shard's first item and result."""
    if run.shards.filter(finished_at=None).exists():
        raise Refusal("The run of {model} has not finished.", model=run.source)
    for first, result in run.shards.order_by("first").values_list("first", "result").iterator(chunk_size=20):
        yield first, bytes(result or b"")


def item_deficits(run: Run) -> ItemDeficits:
    """Between next-token distributions, or first-character distributions in a Chinese set for people."""
    design = run.stimuli.design
    numbers, distances = np.array(list(run.stimuli.items.values_list("number", "distance"))).T
    values = np.empty((len(numbers), len(design.conditions), len(design.windows), run.seeds), np.float32)
    for first, archive in _archives(run):
        part = unpack_deficits(archive)
        values[first - 1 : first - 1 + len(part)] = part
    return ItemDeficits(numbers, distances, values)


def predictions(run: Run) -> dict[tuple[int, str, int | None], Prediction]:
    """By (item number, condition, window), the window being None for `normal`. A grid has none."""
    return {
        (first + place, condition, window): prediction
        for first, archive in _archives(run)
        for (place, condition, window), prediction in unpack_predictions(archive).items()
    }


def split_items(run: Run) -> set[int]:
    """The items of a set for people whose text ends inside one of the model's tokens."""
    return {first + place for first, archive in _archives(run) for place in unpack_split(archive)}
