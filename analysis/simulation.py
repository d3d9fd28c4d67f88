"""Filling a study with participants that a model plays."""

from collections import Counter

from analysis import needed_runs
from analysis.science.cells import Cell, Codes
from analysis.science.comparison import generator
from analysis.science.matching import Respondent
from humanstudy.access import OWNER, action
from humanstudy.models import Study
from humanstudy.participation import simulated_people, trials
from iwproject.actions import Actor
from modelruns import results
from modelruns.science.predictions import DEFAULT_SAMPLES


def samples_needed(study: Study) -> int:
    """Enough for an item's most answered prompt. Matching a model to people takes many more."""
    if not study.stimuli.is_sampled:
        return DEFAULT_SAMPLES
    per_cell = trials.Layout(study).lists.most_answers(study.size)
    return max(DEFAULT_SAMPLES, per_cell * (len(study.windows) or 1)) if study.shows_normal else per_cell


@action(OWNER, locks=False)
def simulate(actor: Actor, study: Study, model: str, seed: int = 0) -> None:
    """Each answer is one unit, drawn as the `matched` estimator draws them."""
    simulated_people.check_fillable(study)
    run = needed_runs.scored(study.stimuli, model, samples=samples_needed(study))

    def answer(trials: list[Cell]) -> list[str]:
        codes = Codes()
        respondent = Respondent(results.predictions(run), codes)
        given = respondent.answer(Counter(sorted(trials)), generator("simulate", seed), repeats=1)
        units, queues = list(codes), {cell: iter(group[0]) for cell, group in given.items()}
        return [units[next(queues[cell])] for cell in trials]

    simulated_people.fill(actor, study, run.source, answer)
