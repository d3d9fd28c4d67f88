"""Filling a study with participants that a model plays."""

from collections import Counter

from django.urls import reverse

from analysis import scoring
from analysis.science.cells import Cell, Codes
from analysis.science.comparison import generator
from analysis.science.matching import Respondent
from humanstudy import simulated
from humanstudy.models import Study
from modelruns import results


def samples_needed(study: Study) -> int:
    """How often a full study answers an item's `normal` prompt; 0 in Chinese, where nothing is sampled."""
    return study.quota * len(study.windows) if study.language == "en" else 0


def simulate(study: Study, model: str, seed: int = 0) -> None:
    """Each answer is one unit, drawn as the `matched` estimator draws them."""
    simulated.check_fillable(study)
    run = scoring.scored(study.stimuli, model, samples=samples_needed(study))

    def answer(trials: list[Cell]) -> list[str]:
        codes = Codes()
        respondent = Respondent(results.predictions(run), codes)
        given = respondent.answer(Counter(sorted(trials)), generator("simulate", seed), repeats=1)
        units, queues = list(codes), {cell: iter(group[0]) for cell, group in given.items()}
        return [units[next(queues[cell])] for cell in trials]

    simulated.fill(study, run.source, answer)


def simulate_in_background(study: int, model: str, seed: int = 0) -> str:
    simulate(Study.objects.get(pk=study), model, seed)
    return reverse("analysis:study", args=[study])
