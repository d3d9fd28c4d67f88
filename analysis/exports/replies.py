"""Every reply of the models that wrote continuations for a study, with what they were given."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from analysis import continuations
from analysis.exports.folder import Export
from analysis.science.comparison import Row
from humanstudy.coding import final
from humanstudy.models import Study
from modelruns.models import Run
from modelruns.results import ReadReply
from modelruns.science.replies import SAMPLING, Task
from stimuli.science.counting import Counting


def add_replies(
    export: Export, study: Study, runs: Sequence[Run], counting: Counting, categories: final.Categories
) -> None:
    for run in runs:
        task = Task.from_json(run.task)
        for (prompt, text), own in groupby(continuations.replies(study, run), lambda one: (one.prompt, one.text)):
            about = {"source": run.source} | dict(zip(("item", "condition", "window"), prompt, strict=True))
            messages = json.dumps(task.messages(text), ensure_ascii=False) if task.instructions else None
            given = {"text": text, "messages": messages, "max_tokens": task.most_tokens(text)}
            export.add("model_prompts", [about | given | SAMPLING])
            export.add("model_replies", (about | row for row in _reply_rows(list(own), counting, categories)))


def _reply_rows(replies: Sequence[ReadReply], counting: Counting, categories: final.Categories) -> Iterator[Row]:
    for number, (prompt, _text, reply, reading) in enumerate(replies, 1):
        row: Row = {"sample": number, "reply": reply.text, "finish": str(reply.finish), "outcome": str(reading.outcome)}
        if reading.answer:
            text, unit, matches_target = counting.count(prompt[0], reading.answer)
            row |= {"answer": reading.answer, "corrected": text, "unit": unit, "matches_target": matches_target}
            row["category"] = categories.of(prompt[0], text) if unit else None
        yield row
