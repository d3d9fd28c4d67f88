from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from humanstudy.imports.imported_answers import COLUMNS, import_responses
from humanstudy.models import Study
from iwproject.actions import SHELL
from iwproject.files import decoding


class Command(BaseCommand):
    help = "Add answers that were collected elsewhere to a study: every row, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("path", type=Path, help=f"CSV or XLSX with the columns {', '.join(COLUMNS)}")
        parser.add_argument("--encoding", choices=decoding.OFFERED, default="", help="if the one found is wrong")

    def handle(self, *args: Any, study: str, path: Path, encoding: str, **options: Any) -> None:
        outcome = import_responses(SHELL, Study.named(study), path.read_bytes(), path.name, encoding)
        self.stdout.write(str(outcome))
