from argparse import ArgumentParser
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from analysis.exports import contents
from analysis.needed_runs import patiently
from analysis.science.study import Options
from analysis.studies import await_scores
from humanstudy.models import Study
from humanstudy.participation import progress
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from stimuli.models import StimulusSet


class Command(BaseCommand):
    help = "Write the tables, figures and manifest of a study, or of a stimulus set's model runs, as they are so far."

    def add_arguments(self, parser: ArgumentParser) -> None:
        subject = parser.add_mutually_exclusive_group(required=True)
        subject.add_argument("--study")
        subject.add_argument("--stimuli", action="append", help="repeat it to compare several sets")
        parser.add_argument("--out", type=Path, required=True, help="a folder")
        parser.add_argument("--detail", action="store_true", help="also prompts, predictions and each item's deficits")
        parser.add_argument("--without-flagged", action="store_true", help="analyse without flagged participants")
        parser.add_argument("--normal-apart", action="store_true", help="do not pool normal over the windows")
        parser.add_argument("--fold-traditional", action="store_true", help="count 們 as 们")

    def handle(
        self, *args: Any, study: str | None, stimuli: list[str], out: Path, detail: bool, **options: Any
    ) -> None:
        analysis = Options(**{field.name: options[field.name] for field in fields(Options)})
        if study is not None:
            patiently(await_scores, chosen := Study.named(study))
            export = partial(patiently, contents.export_study, SHELL, chosen, out, detail=detail, options=analysis)
            progress.unless_withdrawn(chosen, export, lambda _: None)
        elif analysis.chosen:
            raise Refusal("Those options change how people's answers are analysed, so they need --study.")
        else:
            contents.export_stimuli(SHELL, [*map(StimulusSet.named, dict.fromkeys(stimuli))], out, detail=detail)
        self.stdout.write(f"Exported to {out}")
