"""Starting, stopping and deleting runs."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from modelruns import names, shards
from modelruns.models import Run, Shard, can_score, first_state
from modelruns.science import steps, stopping
from modelruns.science.predictions import DEFAULT_SAMPLES, PRECISIONS
from stimuli.models import StimulusSet

DEFAULT_SEEDS = 10
USUAL_MARGIN, LEAST_MARGIN = 0.005, 0.0001
MAX_SEEDS = 100
MAX_SAMPLES = 100_000
# Eight times the paper's grid; the results of such a run take 400 MB.
MAX_DEFICITS = 100_000_000
# Thirty times the paper's study; each prompt has a probability for some 20,000 characters.
MAX_CHINESE_PROMPTS = 10_000


def are_scored_here() -> bool:
    return not settings.CELERY_BROKER_URL and can_score()


def _check_margin(stimuli: StimulusSet, until: float) -> None:
    if not LEAST_MARGIN <= until <= 1:
        raise Refusal("Give a margin from {least} to 1 nat, such as {usual}.", least=LEAST_MARGIN, usual=USUAL_MARGIN)
    if not steps.has_step(stimuli.design):
        raise Refusal("Only a grid with a boundary's distance and a longer one can be scored until a margin.")


def _seeds(stimuli: StimulusSet, seeds: int | None, until: float) -> int:
    """A further item narrows an interval far more than a further seed."""
    if seeds is not None and not 1 <= seeds <= MAX_SEEDS:
        raise Refusal("Ask for 1 to {most} seeds.", most=MAX_SEEDS)
    return 1 if stimuli.for_people else seeds or (1 if until else DEFAULT_SEEDS)


def _check_size(stimuli: StimulusSet, prompts: int) -> None:
    if prompts > MAX_DEFICITS:
        raise Refusal("A run holds at most {most:,} deficits; ask for fewer seeds or items.", most=MAX_DEFICITS)
    if stimuli.for_people and not stimuli.is_sampled and prompts > MAX_CHINESE_PROMPTS:
        raise Refusal("A model answers at most {most:,} Chinese prompts; use fewer items.", most=MAX_CHINESE_PROMPTS)


def find_or_queue(
    stimuli: StimulusSet,
    model: str | Path,
    *,
    untrained: bool = False,
    seeds: int | None = None,
    precision: str = "auto",
    samples: int = DEFAULT_SAMPLES,
    until: float | None = None,
) -> Run:
    """The run that does this work already, though it may have stopped, or else a new one.

    One that stopped at a wider margin goes on from there.
    """
    if until is not None:
        _check_margin(stimuli, until)
    model, seeds = names.canonical(model), _seeds(stimuli, seeds, until := until or 0)
    if precision not in PRECISIONS:
        raise Refusal("Choose a precision among {choices}.", choices=", ".join(PRECISIONS))
    if not 1 <= samples <= MAX_SAMPLES:
        raise Refusal("Ask for 1 to {most:,} samples a prompt.", most=MAX_SAMPLES)

    work = {"model": model, "stamp": names.stamp(model), "untrained": untrained, "seeds": seeds}
    with transaction.atomic():
        # Two requests at once would otherwise both find nothing.
        StimulusSet.objects.select_for_update().get(pk=stimuli.pk)
        items = stimuli.items.count()
        _check_size(stimuli, items * stimuli.design.prompts_per_item * seeds)
        same = stimuli.runs.filter(Q(asked_precision=precision) | Q(precision=precision), words__isnull=True, **work)
        if stimuli.is_sampled:
            same = same.filter(samples__gte=samples)
        run = (same.exclude if until else same.filter)(until=0).order_by("-items_done", "samples").first()
        if run is None:
            run = Run(stimuli=stimuli, **work, samples=samples, asked_precision=precision, until=until)
            run.state = first_state()
            run.in_turn = not stimuli.for_people
            run.stage = stopping.first_stage(stimuli.design, run.order[1], until) if until else None
            run.items = run.stage.last if run.stage else items
            run.save()
            run.shards.create(first=1, last=run.items)
        elif until < run.until:
            narrowed = Run.objects.filter(pk=run.pk)
            narrowed.update(until=until)
            narrowed.filter(state=Run.State.DONE).update(state=first_state(), finished_at=None)
            shards.advance(run)
    return run


@transaction.atomic
def for_elsewhere(stimuli: StimulusSet, model: str | Path, **options: Any) -> Run:
    """A new run is never offered to the site's own workers."""
    run = find_or_queue(stimuli, model, **options)
    Run.objects.filter(pk=run.pk, state=Run.State.WAITING).update(state=Run.State.AWAY)
    run.refresh_from_db()
    return run


def reopen(run: Run) -> None:
    """Go on here with a run that was cancelled, failed or sent away. Its finished shards are kept."""
    with transaction.atomic():
        stopped = Run.objects.filter(pk=run.pk, state__in=[Run.State.FAILED, Run.State.CANCELLED, Run.State.AWAY])
        if stopped.update(state=first_state(), error="", refusal=None):
            Shard.objects.filter(run=run, finished_at=None).update(attempts=0)
    run.refresh_from_db()


def narrow(actor: Actor, run: Run, until: float) -> Run:
    options = {"untrained": run.untrained, "seeds": run.seeds, "precision": run.asked_precision, "until": until}
    if not until < run.until:
        raise Refusal("Give a margin below {until}.", until=run.until)
    return start_run(actor, run.stimuli, run.model, run.frees_disk, **options)


@transaction.atomic
def start_run(actor: Actor, stimuli: StimulusSet, model: str | Path, frees_disk: bool = False, **options: Any) -> Run:
    run = find_or_queue(stimuli, model, **options)
    Run.objects.filter(pk=run.pk).update(frees_disk=frees_disk)
    reopen(run)
    log(actor, run, "Started")
    return run


@transaction.atomic
def resume(actor: Actor, run: Run) -> None:
    reopen(run)
    log(actor, run, "Resume")


@transaction.atomic
def cancel(actor: Actor, run: Run) -> None:
    """Hand out no more shards. Those being scored are still stored."""
    Run.objects.filter(pk=run.pk, state__in=Run.ACTIVE).update(state=Run.State.CANCELLED)
    run.refresh_from_db()
    log(actor, run, "Cancel")


@transaction.atomic
def delete_run(actor: Actor, run: Run) -> None:
    if run.is_active:
        raise Refusal("Cancel the run before deleting it.")
    log(actor, run, "Deleted")
    run.delete()
