import sys
from typing import Any

from django.core.management.base import BaseCommand

from iwproject.serving import background
from modelruns.workers.lifecycle import ThisWorker


class Command(BaseCommand):
    help = "Score model runs on this host. `serve` starts this by itself when there is no broker."

    def handle(self, *args: Any, **options: Any) -> None:
        background.follow_parent()
        with ThisWorker() as worker:

            def score_next_shard() -> object:
                if worker.is_spent:
                    sys.exit()
                return worker.take_turn()

            worker.join()
            background.repeat(score_next_shard)
