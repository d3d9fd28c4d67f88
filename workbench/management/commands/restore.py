from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from humanstudy import restoring
from iwproject.errors import Refusal
from iwproject.storage import locks


class Command(BaseCommand):
    help = "Fill an empty site from a backup, which may come from SQLite or from PostgreSQL."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="back up what the site holds, then replace it")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        with locks.lock("tables"):
            if locks.is_held("serve-*"):
                raise Refusal("The site is running; stop `iwlab serve` first.")
            if replaced := restoring.restore(file, replace=replace):
                self.stdout.write(f"What the site held is in {replaced}. Its withdrawals and erasures still hold.")
        self.stdout.write(f"Restored {file}. No money moves until each study's ledger is checked under Payments.")
