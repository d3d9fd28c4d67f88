"""Getting the model runs that an analysis needs."""

from django.utils.translation import gettext as _

from iwproject import jobs
from iwproject.errors import Refusal
from modelruns import names, runs
from modelruns.models import Run
from modelruns.science.predictions import DEFAULT_SAMPLES
from stimuli.models import StimulusSet


def finished_runs(stimuli: StimulusSet) -> list[Run]:
    """The fullest finished run of each source's newest weights, with an untrained control beside its model."""
    done = stimuli.runs.filter(state=Run.State.DONE).order_by("model", "untrained", "seeds", "samples", "pk")
    newest = {run.source: run.stamp for run in sorted(done, key=lambda run: run.pk)}
    return list({run.source: run for run in done if run.stamp == newest[run.source]}.values())


def scored(stimuli: StimulusSet, model: str, *, untrained: bool = False, samples: int = 0) -> Run:
    """The model's finished run with at least that many samples. A command waits for it; a job steps aside."""
    samples, job = max(samples, DEFAULT_SAMPLES), jobs.current()
    if job and job.has_waited:
        # Starting it again would resume it, and the job would wait for ever.
        own = stimuli.runs.filter(model=names.canonical(model), untrained=untrained, samples__gte=samples)
        stopped = own.filter(state__in=[Run.State.FAILED, Run.State.CANCELLED]).first()
        if stopped and not own.exclude(state__in=[Run.State.FAILED, Run.State.CANCELLED]).exists():
            raise Refusal(stopped.told_error(_) or _("The model's run was cancelled."))
    run = runs.start_run(stimuli, model, untrained=untrained, samples=samples)
    if job and run.state != Run.State.DONE:
        told = _("Waiting for {model}: {done} of {items} items scored.")
        raise jobs.NotYet(told.format(model=run.source, done=run.items_done, items=run.items))
    runs.wait(run)
    return run
