from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from humanstudy.coding.imported_codes import COLUMNS, import_codes
from humanstudy.models import Study
from iwproject.actions import SHELL
from iwproject.files import decoding


class Command(BaseCommand):
    help = "Add one coder's categories of answers from a spreadsheet. Nothing is added if a row is at fault."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        columns = f"a spreadsheet with the columns {', '.join(COLUMNS)}, and factors where they matter"
        parser.add_argument("path", type=Path, help=columns)
        parser.add_argument("--coder", required=True, metavar="NAME", help="whose decisions these are")
        parser.add_argument("--add-categories", action="store_true", help="add categories that the study lacks")
        parser.add_argument("--encoding", choices=decoding.OFFERED, default="", help="if the one found is wrong")

    def handle(self, *args: Any, study: str, path: Path, **options: Any) -> None:
        chosen = {name: options[name] for name in ("coder", "encoding", "add_categories")}
        self.stdout.write(str(import_codes(SHELL, Study.named(study), path.read_bytes(), path.name, **chosen)))
