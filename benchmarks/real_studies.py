"""Simulated studies of real items, judged as the results page judges a study of people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.measures.scores import LogOdds, every_score
from analysis.science import power
from analysis.science.main_question import BLIND_STEP
from benchmarks.real_items import DESIGN, INTACT, Item, Predictions, Reader, batches
from humanstudy.science.lists import USUAL_TRIALS
from modelruns.science.intervals import Estimate

SHORTEST, *WINDOWS = DESIGN.windows
BOUNDARY, CONTROL = DESIGN.distances
# The answers that are kept of each reader, item and window. Studies draw theirs from these.
SAMPLES = 200
STUDIES = 2_000
AT_ONCE = 250


class Case(NamedTuple):
    people: Reader
    reference: Reader
    measure: str = LogOdds.name


class Size(NamedTuple):
    """The items at each distance, and the answers for each item and window."""

    items: int
    answers: int

    @property
    def participants(self) -> int:
        return self.items * len(DESIGN.distances) * len(WINDOWS) * self.answers // USUAL_TRIALS

    def __str__(self) -> str:
        return f"{self.items} items a distance, {self.participants} people"


HUMAN_SHORT, HUMAN_SCORED = Size(DESIGN.items, 2), Size(250, 5)


@dataclass
class Scores:
    """`expected[item, window]` is the exact mean score, and `samples[item, window, answer]` have that mean."""

    items: Sequence[Item]
    expected: np.ndarray
    samples: np.ndarray

    def step(self) -> Estimate:
        return step_of(self.items, self.expected)

    def studies(self, size: Size, people_differ_by: float = 0) -> Estimate:
        """The steps of studies that draw their items from these, with replacement.

        `people_differ_by` is the standard deviation of a step that each participant adds to their own answers.
        """
        rng = np.random.default_rng(0)
        distances = np.repeat(DESIGN.distances, size.items)
        shape = len(distances), len(WINDOWS), size.answers
        who = power.participants(shape, USUAL_TRIALS)
        is_before_boundary = np.outer(distances == BOUNDARY, np.array(WINDOWS) < BOUNDARY)[..., None]
        pools = [np.flatnonzero(_is_at(self.items, distance)) for distance in DESIGN.distances]
        found = []
        for _ in range(STUDIES // AT_ONCE):
            items = np.hstack([rng.choice(pool, (AT_ONCE, size.items)) for pool in pools])
            answers = rng.integers(SAMPLES, size=(AT_ONCE, *shape))
            scores = self.samples[items[..., None, None], np.arange(len(WINDOWS))[:, None], answers]
            scores += rng.normal(0, people_differ_by, (AT_ONCE, size.participants))[:, who] * is_before_boundary
            step = power.tested(scores, WINDOWS, distances, USUAL_TRIALS)["step"]
            found.append([step.value, step.error, step.freedom])
        return Estimate(*np.hstack(found))


def step_of(items: Sequence[Item], values: np.ndarray) -> Estimate:
    """The step of exact `values[item, window]`. Its error is that of the sample of items, clustered by article."""
    drops = values[:, 0] - values[:, 1]
    value, parts = 0.0, np.zeros(len(drops))
    for sign, distance in ((1, BOUNDARY), (-1, CONTROL)):
        own = _is_at(items, distance)
        value += sign * drops[own].mean()
        parts[own] = sign * (drops[own] - drops[own].mean()) / own.sum()
    by_article = np.bincount(np.unique([item.article for item in items], return_inverse=True)[1], parts)
    freedom = len(by_article) - 1
    return Estimate(value, np.sqrt(np.square(by_article).sum() * len(by_article) / freedom), freedom)


def _is_at(items: Sequence[Item], distance: int) -> np.ndarray:
    return np.array([item.span.distance == distance for item in items])


def score(predictions: Predictions, items: Sequence[Item], cases: Sequence[Case]) -> dict[Case, Scores]:
    """In every case with the same people, they give the same answers."""
    rng = np.random.default_rng(0)
    readers = dict.fromkeys(reader for case in cases for reader in (case.people, case.reference))
    expected: dict[Case, list[np.ndarray]] = {case: [] for case in cases}
    samples: dict[Case, list[np.ndarray]] = {case: [] for case in cases}
    for batch in batches(items):
        said = {reader: predictions.of(reader, batch) for reader in readers}
        chances = {case.people: np.stack([said[case.people][window] for window in WINDOWS], 1) for case in cases}
        answers = {people: _sampled(own, rng) for people, own in chances.items()}
        for case in cases:
            by_unit = every_score()[case.measure].formula(said[case.reference][INTACT], said[case.reference][SHORTEST])
            mean = (chances[case.people] * by_unit[:, None]).sum(-1, dtype=float)
            drawn = np.take_along_axis(by_unit[:, None], answers[case.people], -1)
            expected[case].append(mean)
            samples[case].append((drawn - drawn.mean(-1, keepdims=True) + mean[..., None]).astype(np.float32))
    return {case: Scores(items, np.concatenate(expected[case]), np.concatenate(samples[case])) for case in cases}


def _sampled(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Units [item, window, answer], drawn from `chances[item, window, unit]`."""
    totals = chances.reshape(-1, chances.shape[-1]).cumsum(-1, dtype=float)
    units = [np.searchsorted(total, rng.random(SAMPLES) * total[-1]) for total in totals]
    return np.reshape(units, (*chances.shape[:-1], SAMPLES))


def with_step(studies: Estimate, old: float, new: float) -> Estimate:
    """The same studies, had the items' true step been `new` instead of `old`. That moves no study's error."""
    return Estimate(studies.value - old + new, studies.error, studies.freedom)


def says_yes(studies: Estimate, least: float = BLIND_STEP) -> float:
    """The share of studies whose whole interval is above `least`."""
    return float(np.mean(studies.value - studies.margin() > least))


def written(step: Estimate) -> str:
    return f"{step.value:5.2f} ± {step.margin():.2f}"
