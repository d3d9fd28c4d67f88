"""Waiting for a run in a command."""

import sys
import time

from django.conf import settings
from tqdm import tqdm

from iwproject.errors import Refusal
from modelruns.models import Run, Worker
from modelruns.workers import upkeep
from modelruns.workers.lifecycle import ThisWorker


def wait(run: Run) -> None:
    """Show a run's progress until it is done, and without a broker do the work too."""
    run.refresh_from_db()
    if run.is_active:
        _follow(run)
    if run.state == Run.State.AWAY:
        raise Refusal("{run} is being scored elsewhere; import its scores first.", run=run)
    if run.state == Run.State.CANCELLED:
        raise Refusal("The run of {model} was cancelled.", model=run.source)
    if run.state == Run.State.FAILED and run.failure:
        raise run.failure


def _follow(run: Run) -> None:
    # In a log the bar starts with the first item, so that a refusal stands alone.
    bar = tqdm(desc=run.source, total=run.items, initial=run.items_done, unit="item", delay=not sys.stderr.isatty())
    with ThisWorker() as worker, bar:
        while run.is_active:
            upkeep.tend()
            if settings.CELERY_BROKER_URL:
                time.sleep(2)
            elif not worker.take_turn(run):
                time.sleep(0.2)
            run.refresh_from_db()
            bar.total = run.expected_items
            is_alone = run.is_active and not Worker.objects.exists()
            bar.set_postfix_str("waiting for a worker" if is_alone else "", refresh=False)
            if run.items_done > bar.n or is_alone:
                bar.update(run.items_done - bar.n)
