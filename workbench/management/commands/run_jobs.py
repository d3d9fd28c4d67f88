import threading
from typing import Any

from django.core.management.base import BaseCommand

from analysis.exports import archives
from humanstudy import upkeep as study_upkeep
from iwproject import background, backups, jobs, locks
from modelruns import upkeep as run_upkeep

UPKEEP_SECONDS = 5


class Command(BaseCommand):
    help = "Do imports, analyses, exports and upkeep. `serve` starts this by itself."

    def handle(self, *args: Any, **options: Any) -> None:
        background.follow_parent()

        def do_next_job() -> bool:
            jobs.recover()
            return jobs.run_next()

        if locks.is_held("jobs"):
            self.stderr.write("Another `iwlab serve` does this data folder's jobs; this one takes over when it stops.")
        with locks.lock("jobs").acquire(poll_interval=background.IDLE_SECONDS):
            for tend in (study_upkeep.tend, study_upkeep.clear_traces, run_upkeep.tend, archives.tend, backups.prune):
                threading.Thread(target=background.repeat, args=(tend, UPKEEP_SECONDS), daemon=True).start()
            background.repeat(do_next_job)
