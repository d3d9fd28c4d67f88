"""Starting, stopping and waiting for runs."""

import sys
import time
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from tqdm import tqdm

from iwproject.errors import Refusal
from modelruns import names, upkeep
from modelruns.models import Run, Shard, Worker
from modelruns.science.predictions import DEFAULT_SAMPLES, PRECISIONS
from modelruns.workers import ThisWorker
from stimuli.models import StimulusSet

DEFAULT_SEEDS = 10
MAX_SEEDS = 100
MAX_SAMPLES = 100_000
# Eight times the paper's grid; the results of such a run take 400 MB.
MAX_DEFICITS = 100_000_000
# Thirty times the paper's study; each prompt has a probability for some 20,000 characters.
MAX_CHINESE_PROMPTS = 10_000


def _seeds(stimuli: StimulusSet, seeds: int | None) -> int:
    if seeds is not None and not 1 <= seeds <= MAX_SEEDS:
        raise Refusal("Ask for 1 to {most} seeds.", most=MAX_SEEDS)
    return 1 if stimuli.for_people else seeds or DEFAULT_SEEDS


def _check_size(stimuli: StimulusSet, prompts: int) -> None:
    if prompts > MAX_DEFICITS:
        raise Refusal("A run holds at most {most:,} deficits; ask for fewer seeds or items.", most=MAX_DEFICITS)
    if stimuli.for_people and stimuli.language == "zh" and prompts > MAX_CHINESE_PROMPTS:
        raise Refusal("A model answers at most {most:,} Chinese prompts; use fewer items.", most=MAX_CHINESE_PROMPTS)


def start_run(
    stimuli: StimulusSet,
    model: str | Path,
    *,
    untrained: bool = False,
    seeds: int | None = None,
    precision: str = "auto",
    samples: int = DEFAULT_SAMPLES,
) -> Run:
    """Queue a run, or return the one that does this work already, resumed if it had stopped."""
    model, seeds = names.canonical(model), _seeds(stimuli, seeds)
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
        same = stimuli.runs.filter(Q(asked_precision=precision) | Q(precision=precision), **work)
        if stimuli.for_people and stimuli.language == "en":
            same = same.filter(samples__gte=samples)
        run = same.order_by("-items_done", "samples").first()
        if run is None:
            run = stimuli.runs.create(**work, samples=samples, asked_precision=precision, items=items)
            run.shards.create(first=1, last=items)
        resume(run)
    return run


def resume(run: Run) -> None:
    """Go on with a cancelled or failed run. Its finished shards are kept."""
    with transaction.atomic():
        stopped = Run.objects.filter(pk=run.pk, state__in=[Run.State.FAILED, Run.State.CANCELLED])
        if stopped.update(state=Run.State.WAITING, error="", refusal=None):
            Shard.objects.filter(run=run, finished_at=None).update(attempts=0)
    run.refresh_from_db()


def cancel(run: Run) -> None:
    """Hand out no more shards. Those being scored are still stored."""
    Run.objects.filter(pk=run.pk, state__in=Run.ACTIVE).update(state=Run.State.CANCELLED)
    run.refresh_from_db()


def wait(run: Run) -> None:
    """Show a run's progress until it is done, and without a broker do the work too."""
    run.refresh_from_db()
    if run.is_active:
        _follow(run)
    if run.state == Run.State.CANCELLED:
        raise Refusal("The run of {model} was cancelled.", model=run.source)
    if run.state == Run.State.FAILED:
        template, values = run.refusal or (run.error, {})
        raise Refusal(template, **values)


def _follow(run: Run) -> None:
    # In a log the bar starts with the first item, so that a refusal stands alone.
    bar = tqdm(desc=run.source, total=run.items, initial=run.items_done, unit="item", delay=not sys.stderr.isatty())
    with ThisWorker() as worker, bar:
        while run.is_active:
            upkeep.tend()
            if settings.CELERY_BROKER_URL or not worker.take_turn(run):
                time.sleep(2 if settings.CELERY_BROKER_URL else 0.2)
            run.refresh_from_db()
            is_alone = run.is_active and not Worker.objects.exists()
            bar.set_postfix_str("waiting for a worker" if is_alone else "", refresh=False)
            if run.items_done > bar.n or is_alone:
                bar.update(run.items_done - bar.n)
