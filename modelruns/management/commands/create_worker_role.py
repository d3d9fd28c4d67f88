from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from modelruns.workers import database_role


class Command(BaseCommand):
    help = "Make a PostgreSQL role that can score runs and read no participant's data, and print its DATABASE_URL."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="one for each GPU host; the same name again renews its password and rights")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        self.stdout.write(f"DATABASE_URL={database_role.create_worker_role(name)}")
