import sys
import threading
from functools import partial
from typing import Any

from django.core.management.base import BaseCommand

from analysis.exports import archives
from humanstudy import upkeep as study_upkeep
from iwproject import jobs
from iwproject.serving import background
from iwproject.storage import backups, locks, staging
from modelruns.workers import upkeep as run_upkeep
from stimuli.models import Corpus, StimulusSet

UPKEEP_SECONDS, BACKUP_SECONDS = 5, 600


def do_next(lane: str) -> bool:
    jobs.recover([lane])
    return jobs.run_next([lane])


def sweep() -> None:
    staging.sweep(StimulusSet, Corpus)


class Command(BaseCommand):
    help = "Do imports, analyses, exports and upkeep. `serve` starts this by itself."

    def handle(self, *args: Any, **options: Any) -> None:
        background.follow_parent()
        if locks.is_held("jobs"):
            self.stderr.write("Another `iwlab serve` does this data folder's jobs; this one takes over when it stops.")
        tending = [study_upkeep.tend, study_upkeep.clear_traces, study_upkeep.check_link, run_upkeep.tend]
        loops: list[tuple[Any, ...]] = [(tend, UPKEEP_SECONDS) for tend in (*tending, archives.tend, sweep)]
        loops += [(backups.tend, BACKUP_SECONDS), (partial(do_next, jobs.RESULTS),), (partial(do_next, jobs.MONEY),)]
        # After each query or NumPy call, a thread waits this long for one that is busy in Python.
        sys.setswitchinterval(0.0005)
        jobs.load_tasks()
        with locks.lock("jobs").acquire(poll_interval=background.IDLE_SECONDS):
            for loop in loops:
                threading.Thread(target=background.repeat, args=loop, daemon=True).start()
            background.repeat(partial(do_next, jobs.LONG))
