"""Filling a study with participants that a model plays."""

from collections import Counter, defaultdict
from functools import partial
from itertools import cycle

import numpy as np

from analysis import model_tasks, needed_runs
from analysis.science.cells import Cell, Codes
from analysis.science.comparison import generator
from analysis.science.matching import Respondent, prompt_of
from humanstudy.access import OWNER, action
from humanstudy.coding.corrections import counting_of
from humanstudy.models import Study
from humanstudy.participation import simulated_people
from iwproject.actions import Actor
from iwproject.errors import Refusal
from modelruns import results
from modelruns.models import Run
from modelruns.science.predictions import DEFAULT_SAMPLES
from stimuli.science import answers

# With fewer, a text may by chance get no reply that is an answer.
MIN_CONTINUATIONS = 10


def samples_needed(study: Study) -> int:
    """First words enough for an item's most answered prompt. Matching a model to people takes many more."""
    if not study.stimuli.is_sampled:
        return DEFAULT_SAMPLES
    needed = model_tasks.answers_a_prompt(study)
    return max(DEFAULT_SAMPLES, needed) if study.shows_normal else needed


@action(OWNER, locks=False)
def simulate(actor: Actor, study: Study, model: str, seed: int = 0) -> None:
    """Each answer is one of the model's own units if the study counts no more than that, and else a continuation."""
    simulated_people.check_fillable(study)
    rng = generator("simulate", seed)
    if counting_of(study).has_model_units and not answers.allows_sentences(study.longest):
        run = needed_runs.scored(study.stimuli, model, samples=samples_needed(study))
        simulated_people.fill(actor, study, run.model, partial(_units, run, rng))
    else:
        samples = max(MIN_CONTINUATIONS, model_tasks.usual_samples(study))
        run = needed_runs.written(study.stimuli, model, model_tasks.task_of(study), samples)
        simulated_people.fill(actor, study, run.model, partial(_continuations, run, rng))


def _units(run: Run, rng: np.random.Generator, trials: list[Cell]) -> list[str]:
    """Drawn as the `matched` estimator draws them."""
    codes = Codes()
    given = Respondent(results.predictions(run), codes).answer(Counter(sorted(trials)), rng, repeats=1)
    units, queues = list(codes), {cell: iter(group[0]) for cell, group in given.items()}
    return [units[next(queues[cell])] for cell in trials]


def _continuations(run: Run, rng: np.random.Generator, trials: list[Cell]) -> list[str]:
    """A prompt's answers in random order. They are used again only if too many replies were no answer."""
    written = defaultdict(list)
    for one in results.read_replies(run, results.scores(run).replies):
        if one.reading.answer:
            written[one.prompt].append(one.reading.answer)
    if not written.keys() >= set(map(prompt_of, trials)):
        raise Refusal("{model} wrote no usable answer to some texts; simulate with another model.", model=run.model)
    queues = {prompt: cycle([own[index] for index in rng.permutation(len(own))]) for prompt, own in written.items()}
    return [next(queues[prompt_of(cell)]) for cell in trials]
