import threading
from typing import Any

from django.core.management.base import BaseCommand

from analysis import downloads
from humanstudy import upkeep as study_upkeep
from iwproject import background, jobs
from modelruns import upkeep as run_upkeep

UPKEEP_SECONDS = 5


class Command(BaseCommand):
    help = "Do imports, analyses, exports and upkeep. `serve` starts this by itself."

    def handle(self, *args: Any, **options: Any) -> None:
        background.follow_parent()
        for tend in (study_upkeep.tend, run_upkeep.tend, downloads.tend):
            threading.Thread(target=background.repeat, args=(tend, UPKEEP_SECONDS), daemon=True).start()
        jobs.recover()
        background.repeat(jobs.run_next)
