"""The sentences of a report's Methods about the models that wrote continuations. They are in English."""

from collections.abc import Iterator, Sequence

from analysis import model_tasks
from analysis.figures.names import public_name
from analysis.science.cells import REPEATS
from analysis.science.comparison import Row
from humanstudy.models import Study
from iwproject.model_names import is_api_model
from modelruns.models import Run
from modelruns.science.predictions import API


def sentences(study: Study, runs: Sequence[Run], counts: Sequence[Row]) -> list[str]:
    """`counts` are the rows of the table `models`."""
    if not runs:
        return []
    by_source = {row["source"]: row for row in counts}
    return [
        *(sentence for run in runs for sentence in _about(study, run, by_source[run.source])),
        "A reply was an answer if it passed the checks of the study's answer box, after any repetition of the text was "
        "removed. Running text was cut at the end of its first sentence that was long enough, or at the longest "
        "length. Refusals were known by a server's flag or a stock phrase.",
        "The models' answers were counted, corrected and, if there were categories, coded by the same rules as the "
        "participants'. A model's shares were of its usable answers, and only its items were random.",
        "For overlap, entropy and deficits, as many of a model's answers to a text as the participants had given were "
        f"drawn without replacement, {REPEATS} times over.",
    ]


def _about(study: Study, run: Run, counts: Row) -> Iterator[str]:
    if is_api_model(run.model):
        name = f"{run.model.removeprefix(API)}, behind an OpenAI-compatible API,"
    else:
        revision = f", revision {run.revision[:8]}" if run.revision else ""
        name = f"{public_name(run.model)} ({run.precision}{revision})"
    if not run.is_instructed:
        yield f"{name} was given each text alone, and went on with it."
    elif run.task["instructions"] == model_tasks.instructions_of(study):
        yield f"{name} was given the study's instructions and one text at a time, as one chat message."
    else:
        yield (
            f"{name} was given instructions and one text at a time, as one chat message. These instructions differ "
            "from the study's present ones, and are in model_prompts.csv."
        )

    if is_api_model(run.model):
        yield (
            f"On {run.finished_at:%Y-%m-%d}, {run.samples:,} replies to each text had been requested at temperature 1 "
            "and top-p 1; iwlab cannot see how the server sampled."
        )
    else:
        yield f"{run.samples:,} replies to each text were sampled at temperature 1 from its whole distribution."
    yield (
        f"Of its {counts['replies']:,} replies, {counts['refusals']:,} were refusals, {counts['no_continuation']:,} "
        f"were no continuation, and {counts['usable']:,} were usable answers."
    )
    if counts["uncoded"]:
        yield f"Of these answers, {counts['uncoded']:,} had no category."
    if counts["unmatched_texts"]:
        yield (
            f"For {counts['unmatched_texts']:,} of the texts it had fewer usable answers than the participants; a text "
            "was left out of any matched comparison for which it had too few."
        )
    if run.model == study.simulated_from and not run.is_instructed:
        yield "The simulated participants may have been drawn from these same replies, so the two are not independent."
