from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns.cluster import run_files
from modelruns.models import Run


class Command(BaseCommand):
    help = "Bring home what `iwlab score` wrote: any parts, in any order. Repeating it changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, help="its folder, a ZIP file of that, or one file")

    def handle(self, *args: Any, source: Path, **options: Any) -> None:
        before = dict(Run.objects.values_list("pk", "items_done"))
        try:
            imported = run_files.import_scores(SHELL, source)
        except Refusal:
            # The files before the refused one were stored.
            for run in Run.objects.all():
                if run.items_done > before.get(run.pk, 0):
                    self.stdout.write(run_files.status(run))
            raise
        for run in imported:
            self.stdout.write(run_files.status(run))
