"""Getting the model runs that an analysis needs."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.utils.translation import gettext as _

from iwproject.errors import Refusal
from iwproject.jobs import NotYet
from modelruns import runs, waiting
from modelruns.models import Run
from modelruns.science.predictions import DEFAULT_SAMPLES
from stimuli.models import StimulusSet

T = TypeVar("T")


def finished_runs(stimuli: StimulusSet) -> list[Run]:
    """The fullest finished run of each source's newest weights, with an untrained control beside its model."""
    done = stimuli.runs.filter(state=Run.State.DONE).order_by("model", "untrained", "seeds", "samples", "pk")
    newest = {run.source: run.stamp for run in sorted(done, key=lambda run: run.pk)}
    return list({run.source: run for run in done if run.stamp == newest[run.source]}.values())


class Unscored(NotYet):
    def __init__(self, run: Run) -> None:
        told = _("Waiting for {model}: {done} of {items} items scored.")
        super().__init__(told.format(model=run.source, done=run.items_done, items=run.items))
        self.run = run

    def hasten(self, *, again: bool) -> None:
        if again and not self.run.is_active:
            raise Refusal(self.run.told_error(_) or _("The model's run was cancelled."))
        runs.reopen(self.run)


def scored(stimuli: StimulusSet, model: str, *, untrained: bool = False, samples: int = 0) -> Run:
    """The model's finished run with at least that many samples."""
    run = runs.find_or_queue(stimuli, model, untrained=untrained, samples=max(samples, DEFAULT_SAMPLES))
    if run.state != Run.State.DONE:
        raise Unscored(run)
    return run


def patiently(work: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Do the work in a command, which waits for each run that it turns out to need."""
    while True:
        try:
            return work(*arguments, **options)
        except Unscored as missing:
            missing.hasten(again=False)
            waiting.wait(missing.run)
