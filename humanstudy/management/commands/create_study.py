from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from humanstudy import money
from humanstudy.studies import create_study, open_study
from iwproject import links
from iwproject.actions import SHELL
from stimuli.models import StimulusSet


class Command(BaseCommand):
    help = "Make a study for people from a stimulus set, and print its participant link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--stimuli", required=True, help="a stimulus set made for people")
        parser.add_argument("--participants", type=int, help="included participants wanted (default: 100)")
        parser.add_argument("--trials", type=int, help="trials per person (default: as near 50 as can be balanced)")
        parser.add_argument("--open", action="store_true", help="admit participants at once")

    def handle(self, *args: Any, name: str, stimuli: str, **options: Any) -> None:
        study = create_study(
            SHELL, name, StimulusSet.named(stimuli), size=options["participants"], trials=options["trials"]
        )
        if options["open"]:
            open_study(SHELL, study)
        self.stdout.write(
            f"“{name}” takes {study.size} participants on {study.lists} lists, with {study.trials} trials each, "
            f"for {money.written(study.fee, study.currency)} a person."
        )
        self.stdout.write(f"{'Watch' if options['open'] else 'Open'} it at {links.absolute(study.get_absolute_url())}")
        self.stdout.write(f"Participant link:\n{links.absolute(study.entry_path)}")
