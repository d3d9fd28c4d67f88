from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from iwproject import backups


class Command(BaseCommand):
    help = "Write everything that the site has stored to a new file. The site may be running."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        rows = backups.back_up(file)
        self.stdout.write(f"{file} holds {rows:,} rows. Keep it private: it has personal data and recruiters' tokens.")
