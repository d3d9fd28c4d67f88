"""A study's results: its stored answers and model runs, put through the comparison."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from analysis import cache as store
from analysis import needed_runs, simulation
from analysis.figures.names import short_names
from analysis.science import cells, scores
from analysis.science.cells import Codes, Layout
from analysis.science.matching import answers_per_prompt
from analysis.science.study import JS, Answer, Material, Model, Options
from humanstudy import progress, responses
from humanstudy.models import INCLUDED, Study
from modelruns import results
from modelruns.models import Run
from stimuli.science import randomness
from stimuli.science.answers import unit

SHOWN_UNITS = 6


def source_of(study: Study) -> str:
    return "simulated" if study.simulated_from else "human"


def notice(study: Study, is_complete: bool) -> str:
    """What a reader of any figure must know."""
    told = []
    if study.simulated_from:
        model = short_names([study.simulated_from])[study.simulated_from]
        told.append(_("Simulated: the answers were sampled from {model}, not given by people.").format(model=model))
    if not is_complete:
        told.append(_("Interim: the study is not complete."))
    return " ".join(told)


def _subject(study: Study, options: Options) -> str:
    return " ".join(["study", str(study.pk), *options.chosen])


def _inputs(study: Study) -> str:
    runs = [run.pk for run in needed_runs.finished_runs(study.stimuli)]
    design = [study.key, study.size, study.distances, study.windows, study.conditions, study.simulated_from]
    question = [study.shows_normal, study.measure, study.reference, study.excludes_flagged, study.spellings]
    return store.digest(responses.fingerprint(study), runs, design, question)


def stored(study: Study, options: Options) -> tuple[dict[str, Any] | None, bool]:
    """The last results, and whether they are current. Results that rest on somebody who has left are not shown."""
    known, content = store.latest(_subject(study, options))
    if content is None or known == _inputs(study):
        return content, content is not None
    included = set(study.participants.filter(INCLUDED).values_list("pk", flat=True))
    return content if included >= set(content["people"]) else None, False


def compute(study: Study, options: Options) -> dict[str, Any]:
    """The current results, computed if need be."""
    subject = _subject(study, options)
    return store.current(subject, _inputs(study)) or progress.unless_withdrawn(
        study, lambda: (_inputs(study), Analysis(study).content(options)), lambda made: store.keep(subject, *made)
    )


def layout_of(study: Study) -> Layout:
    items = dict(study.stimuli.items.filter(distance__in=study.distances).values_list("number", "distance"))
    levels = study.conditions, study.windows
    return Layout(list(items), np.array(list(items.values())), *levels, like_windows=study.like_windows)


def reference_of(study: Study) -> str:
    """Unless one is named, the first trained model that scored the set. No words go to other hosts unasked."""
    if study.reference or (study.measure == JS and settings.CELERY_BROKER_URL and study.stimuli.is_sampled):
        return study.reference
    trained = (run for run in needed_runs.finished_runs(study.stimuli) if not run.untrained)
    return next((run.model for run in sorted(trained, key=lambda run: run.pk)), "")


def answers_of(study: Study) -> list[Answer]:
    return [
        Answer(r.participant, (r.item, r.condition, r.window), unit(r.answer, study.language) or r.answer, r.flagged)
        for r in responses.responses(study)
        if r.included
    ]


def material(study: Study, answers: list[Answer], runs: list[Run], probabilities: scores.Probabilities) -> Material:
    models = [
        Model(run.source, randomness.number(run.source), results.scores(run), run.provenance()["unknown_tokens"])
        for run in runs
    ]
    question = study.measure, study.shows_normal, study.excludes_flagged
    design = source_of(study), study.language, study.stimuli.design, layout_of(study)
    return Material(*design, *question, answers, models, study.spellings, probabilities)


class Analysis:
    """A study's answers and runs, read once."""

    def __init__(self, study: Study) -> None:
        self.study, self.reference = study, reference_of(study)
        self.people = list(study.participants.filter(INCLUDED).values_list("pk", flat=True))
        self.is_complete = study.is_complete
        self.reference_runs = progress.unless_withdrawn(study, self._read, self._ask_reference)
        self.runs = [self._with_enough_samples(run) for run in needed_runs.finished_runs(study.stimuli)]

    def _read(self) -> None:
        self.answers, alike = answers_of(self.study), scores.alike(self.study.spellings)
        self.wanted: dict[int, set[str]] = defaultdict(set)
        for answer in self.answers:
            self.wanted[answer.cell[0]].update(alike.get(answer.unit, [answer.unit]))

    def _ask_reference(self, _read: None) -> list[Run]:
        if not (self.reference and self.answers):
            return []
        return needed_runs.reference_runs(self.study.stimuli, self.reference, self.wanted)

    def _probabilities(self) -> scores.Probabilities:
        """The paper's deficit does without them if the reference cannot be run."""
        if not self.reference_runs:
            return {}
        try:
            return needed_runs.probabilities(self.reference_runs, self.wanted)
        except needed_runs.Unscored as missing:
            missing.optional = self.study.measure == JS
            if missing.optional and not missing.run.is_active:
                return {}
            raise

    def _with_enough_samples(self, run: Run) -> Run:
        if not (run.stimuli.is_sampled and self.study.shows_normal):
            return run
        given = cells.gather(layout_of(self.study), ((answer.cell, answer.unit) for answer in self.answers), Codes())
        if run.samples >= (needed := max(answers_per_prompt(cells.sizes_of(given)).values())):
            return run
        needed = max(needed, simulation.samples_needed(self.study))
        return needed_runs.scored(run.stimuli, run.model, untrained=run.untrained, samples=needed)

    def content(self, options: Options) -> dict[str, Any]:
        whole = material(self.study, self.answers, self.runs, probabilities := self._probabilities())
        scorer = self.reference_runs[0] if probabilities else None
        return whole.results(options) | {
            "people": self.people,
            "numbers": sorted({answer.participant for answer in self.answers}),
            "is_complete": self.is_complete,
            "runs": [run.pk for run in self.runs],
            "reference": scorer and {name: getattr(scorer, name) for name in ("model", "revision", "precision")},
            "probabilities": [[item, one, *both] for item, own in probabilities.items() for one, both in own.items()],
            "likeliest": _likeliest(whole),
        }


def _likeliest(whole: Material) -> dict[str, dict[str, list[tuple[str, float]]]]:
    """Each prompt's likeliest units under each model, for the item pages."""
    shown: dict[str, dict[str, list[tuple[str, float]]]] = {}
    for model in whole.models:
        for prompt, said in model.scores.predictions.items():
            shares = (said.weights[:SHOWN_UNITS] / said.weights.sum()).round(3).tolist()
            shown.setdefault(str(prompt), {})[model.source] = list(zip(said.units, shares, strict=False))
    return shown
