from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from django.db import transaction

from humanstudy import paradigms
from humanstudy.models import Study
from humanstudy.payments import money
from humanstudy.studies import create_study, open_study
from iwproject.actions import SHELL
from iwproject.model_names import holds_model
from iwproject.serving import links
from stimuli.models import StimulusSet


def _model(name: str) -> str:
    return str(Path(name).absolute()) if holds_model(Path(name)) else name


class Command(BaseCommand):
    help = "Make a study for people from a stimulus set, and print its participant link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--stimuli", required=True, help="a stimulus set made for people")
        parser.add_argument("--participants", type=int, help="included participants wanted (default: 100)")
        parser.add_argument("--trials", type=int, help="trials per person (default: as near 50 as can be balanced)")
        parser.add_argument(
            "--paradigm", choices=list(paradigms.choices()), help="the kind of study (default: follows from the set)"
        )
        parser.add_argument(
            "--measure", choices=list(paradigms.measure_choices()), help="of the main question (default: the preset's)"
        )
        parser.add_argument(
            "--statistic", choices=Study.Statistic.values, help="that the study tests (default: as planned, or step)"
        )
        parser.add_argument(
            "--outcome",
            metavar="target|CATEGORY",
            help="what a study with factors tests (default: target, if the items have targets)",
        )
        parser.add_argument(
            "--unit",
            choices=Study.Unit.values,
            help="what answers are counted by (default: word, or character for the paper's design in Chinese)",
        )
        parser.add_argument("--reference", type=_model, help="the model that scores each answer")
        parser.add_argument("--open", action="store_true", help="admit participants at once")

    def handle(self, *args: Any, name: str, stimuli: str, **options: Any) -> None:
        names = ("trials", "paradigm", "measure", "unit", "outcome", "statistic", "reference")
        settings = {key: options[key] for key in names if options[key] is not None}
        with transaction.atomic():
            study = create_study(SHELL, name, StimulusSet.named(stimuli), size=options["participants"], **settings)
            if options["open"]:
                open_study(SHELL, study)
        self.stdout.write(
            f"“{name}” takes {study.size} participants on {study.lists} lists, with {study.trials} trials each, "
            f"for {money.written(study.fee, study.currency)} a person."
        )
        if obstacle := study.paradigm_rules.obstacle(study):
            self.stdout.write(f"It cannot be opened as it is. {obstacle}")
        self.stdout.write(f"{'Watch' if options['open'] else 'Open'} it at {links.absolute(study.get_absolute_url())}")
        self.stdout.write(f"Participant link:\n{links.absolute(study.entry_path)}")
