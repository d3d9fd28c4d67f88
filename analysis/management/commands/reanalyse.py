from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from analysis.exports.inputs import reanalyse


class Command(BaseCommand):
    help = "Compute an export's tables and figures again from its own files. It needs no site, database or model."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("export", type=Path, help="its folder or ZIP file")
        parser.add_argument("--out", type=Path, required=True, help="another folder")

    def handle(self, *args: Any, export: Path, out: Path, **options: Any) -> None:
        reanalyse(export, out)
        self.stdout.write(f"The tables and figures are in {out}")
