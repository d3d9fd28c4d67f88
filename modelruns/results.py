"""Reading what a run has scored."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from iwproject.errors import Refusal
from modelruns.science.predictions import ItemDeficits, Prediction, Scores
from modelruns.science.replies import Reading, Reply, Task, read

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


class ReadReply(NamedTuple):
    """`prompt` is the item's number, condition and window, and `text` that prompt's text."""

    prompt: tuple[int, str, int | None]
    text: str
    reply: Reply
    reading: Reading


def read_replies(run: Run, given: Mapping[tuple[int, str, int | None], list[Reply]]) -> Iterator[ReadReply]:
    """Each of these replies from a run of continuations, with the answer in it."""
    task, numbers = Task.from_json(run.task), [number for number, _condition, _window in given] or [0]
    items = run.stimuli.items.filter(number__range=(min(numbers), max(numbers)))
    rows = items.values_list("number", "prompts__condition", "prompts__window", "prompts__text")
    texts = {(number, condition, window): text for number, condition, window, text in rows}
    for prompt, own in given.items():
        for reply in own:
            yield ReadReply(prompt, texts[prompt], reply, read(reply, texts[prompt], task, run.stimuli.language))
