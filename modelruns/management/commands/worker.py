from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from iwproject.serving import background
from modelruns.workers import hosts, tasks


class Command(BaseCommand):
    help = "Score the site's model runs on this host, with a process for each GPU. Needs the database and broker URLs."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--share", type=hosts.Share, help=SUPPRESS)

    def handle(self, *args: Any, share: hosts.Share | None, **options: Any) -> None:
        if share:
            background.follow_parent()
            tasks.consume(share)
        else:
            hosts.run()
