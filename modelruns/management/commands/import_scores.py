from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from iwproject.actions import SHELL
from modelruns import travel


class Command(BaseCommand):
    help = "Bring home what `iwlab score` wrote: any parts, in any order. Repeating it changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, help="its folder, a ZIP file of that, or one file")

    def handle(self, *args: Any, source: Path, **options: Any) -> None:
        for run in travel.import_scores(SHELL, source):
            self.stdout.write(travel.status(run))
