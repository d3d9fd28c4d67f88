from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from iwproject import links
from iwproject.actions import SHELL
from modelruns import runs, upkeep, waiting
from modelruns.science.predictions import DEFAULT_SAMPLES, PRECISIONS
from stimuli.models import StimulusSet


class Command(BaseCommand):
    help = "Score a stimulus set with a causal language model. Asking again resumes the run, or finds it done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stimuli", help="the stimulus set's name")
        parser.add_argument("--model", required=True, help="a Hugging Face id or a folder")
        parser.add_argument("--seeds", type=int, help=f"on a grid (default {runs.DEFAULT_SEEDS})")
        parser.add_argument("--untrained", action="store_true", help="the same architecture with random weights")
        parser.add_argument("--precision", choices=PRECISIONS, default="auto")
        parser.add_argument("--samples", type=int, default=DEFAULT_SAMPLES, help="first words a prompt, in English")
        parser.add_argument("--wait", action="store_true", help="show progress; without a broker, do the work")

    def handle(self, *args: Any, stimuli: str, model: str, wait: bool, **options: Any) -> None:
        chosen = {name: options[name] for name in ("seeds", "untrained", "precision", "samples")}
        run = runs.start_run(SHELL, StimulusSet.named(stimuli), model, **chosen)
        if wait:
            waiting.wait(run)
        size = f"{run.items:,} items ({run.items * run.prompts_per_item:,} prompts)"
        if run.is_active:
            upkeep.tend()
            self.stdout.write(f"Queued {size} for {run.source}; `iwlab serve` or `iwlab worker` scores them.")
        else:
            self.stdout.write(f"{run.source} has scored {size} in {run.precision}.")
        self.stdout.write(links.absolute(run.get_absolute_url()))
