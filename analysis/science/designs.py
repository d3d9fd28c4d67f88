"""The designs that a stimulus set offers the planner, and a bank of simulated cells for each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from analysis.measures import MEASURES
from analysis.measures.scores import SCORED_ANSWERS
from analysis.measures.windowed import WindowedMeasure
from analysis.science import power
from analysis.science.cells import Codes, Layout
from analysis.science.comparison import generator
from analysis.science.main_question import MIN_ITEMS, StudyDesign
from analysis.science.matching import Respondent
from analysis.science.reference import Probabilities

PLANNED_MEASURES = {name: measure for name, measure in MEASURES.items() if isinstance(measure, WindowedMeasure)}


class Plan(NamedTuple):
    """The boundary's distance comes first, then any control's."""

    distances: tuple[int, ...]
    windows: tuple[int, ...]
    measure: WindowedMeasure

    @property
    def cells(self) -> int:
        return len(self.windows) * self.measure.conditions


class Offer:
    """One stand-in's answers to one set. `distances` gives each item's."""

    def __init__(self, predictions: Mapping, distances: Mapping[int, int], windows: Sequence[int], condition: str):
        self.codes, self.windows, self.condition = Codes(), list(windows), condition
        self.model = Respondent(predictions, self.codes)
        self.items: dict[int, list[int]] = defaultdict(list)
        for item, distance in distances.items():
            self.items[distance].append(item)
        samples = (int(said.weights.sum()) for said in predictions.values() if said.sampled)
        self.size = min([SCORED_ANSWERS, *samples])
        self.probabilities: Probabilities = {}
        self._probabilities_at: dict[int, np.ndarray] = {}

    @classmethod
    def in_study(cls, predictions: Mapping, layout: Layout) -> "Offer":
        distances = dict(zip(layout.items, layout.distances.tolist(), strict=True))
        return cls(predictions, distances, layout.windows, layout.conditions[-1])

    @cached_property
    def answers(self) -> dict[tuple[int, int], list[str]]:
        """By item and window: those that the reference is to score."""
        items = [item for own in self.items.values() for item in own]
        sizes = dict.fromkeys(product(items, [self.condition], self.windows), self.size)
        given, units = self.model.answer(sizes, generator("offer"), 1), list(self.codes)
        return {(item, window): [units[code] for code in own[0]] for (item, _, window), own in given.items()}

    def wanted(self) -> dict[int, set[str]]:
        units = defaultdict(set)
        for (item, _), own in self.answers.items():
            units[item].update(own)
        return units

    def plans(self, statistic: str) -> Iterator[Plan]:
        """Those that can test the statistic: each boundary with the windows beside it, and against every control."""
        usable = sorted(distance for distance, own in self.items.items() if len(own) >= MIN_ITEMS)
        shapes: list[tuple[tuple[int, ...], tuple[int, ...]]] = []
        for at in usable:
            shapes += [((at,), tuple(range(at - 2, at + 3))), ((at,), (at - 2, at - 1, at + 1, at + 2))]
            shapes += [((at,), (at - 1, at + 1)), ((at,), (at - 1, at))]
        for at, control in combinations(usable, 2):
            shapes += [((at, control), (at - 1, after)) for after in (at + 1, at) if control > at + 1]
        measures = [one for one in PLANNED_MEASURES.values() if self.probabilities or not one.needs_reference]
        for (distances, windows), measure in product(shapes, measures):
            items = {distance: len(self.items[distance]) for distance in distances}
            design = StudyDesign(items, windows, [self.condition], statistic)
            if set(windows) <= set(self.windows) and design.obstacle() is None:
                yield Plan(distances, windows, measure)

    def simulator(self, plan: Plan, answers: int) -> power.Simulator:
        banks = {distance: plan.measure.bank(self, distance, plan.windows, answers) for distance in plan.distances}
        if plan.measure.needs_reference:
            return power.ScoredSimulator(banks, plan.windows)
        return power.Simulator(banks, plan.windows)

    def probabilities_at(self, distance: int) -> np.ndarray:
        """The reference's probabilities of the `answers`: [intact or damaged, item, window, answer]."""
        if distance not in self._probabilities_at:
            found = [
                [[self.probabilities[item][unit] for unit in self.answers[item, window]] for window in self.windows]
                for item in self.items[distance]
            ]
            self._probabilities_at[distance] = np.moveaxis(np.array(found), -1, 0)
        return self._probabilities_at[distance]
