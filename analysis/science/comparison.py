"""People beside models: every table of a study's results.

A table is a list of rows, and a row a dictionary of plain values. Deficits are [condition, item, window, repeat].
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from analysis.science import boundary, cells, contrasts, jackknife, likeness, pooling
from analysis.science.cells import REPEATS, Answers, Layout
from analysis.science.jackknife import Influences
from analysis.science.main_question import across
from analysis.science.matching import Respondent
from analysis.science.measured import Measured, by_condition
from analysis.science.study import Pool
from modelruns.science.intervals import Estimate, Resampled, plain
from stimuli.science import randomness

POOLED, MATCHED, EXACT = "pooled", "matched", "exact"

Row = dict[str, Any]
Tables = dict[str, list[Row]]
# A condition's position in the layout, and a distance.
Boundary = tuple[int, int]


def generator(*key: object) -> np.random.Generator:
    """Each source has its own, so adding a model changes nobody else's numbers."""
    return np.random.default_rng(randomness.number(*key))


class Source:
    """People, or one model matched to them. `even` holds the deficits at sizes that let windows be compared.

    People come with their answers' `influences` on the deficits. A model has none, so only its items are random.
    """

    def __init__(
        self, name: str, layout: Layout, people: Answers, influences: Influences | None, model: Respondent | None = None
    ) -> None:
        self.layout, self.influences, self.model = layout, influences, model
        self.label = {"source": name, "estimator": MATCHED if model else POOLED}
        self.rng = np.random.default_rng(model.seed) if model and model.seed is not None else generator(name)
        sizes = {cell: people[cell].shape[1] for cell in layout.cells()}
        self.deficits = self.even = cells.measure(layout, model.answer(sizes, self.rng) if model else people)
        if (even := cells.evened(layout, sizes)) != sizes:
            answers = model.answer(even, self.rng) if model else cells.thinned(people, even, self.rng)
            self.even = cells.measure(layout, answers)
            if not model:
                self.even = self.even.mean(-1, keepdims=True)
        self.measured = by_condition(self.even.mean(-1), influences)

        self.resampled_effects: dict[Boundary, Resampled] = {}
        for index, distance in boundaries(layout):
            own = layout.distances == distance
            self.resampled_effects[index, distance], _ = boundary.resampled_effect(
                self.even[index, own], layout.windows, layout.distances[own]
            )

    def effects(self, less: "Source | None" = None) -> dict[Boundary, Estimate]:
        """The paper's statistic at each boundary, or its paired difference from a model's."""
        found = {}
        for (index, distance), resampled in self.resampled_effects.items():
            measured = self.measured[index]
            own = np.where((self.layout.distances == distance)[:, None], measured.values, np.nan)
            if less:
                resampled -= less.resampled_effects[index, distance]
            weights = boundary.effect_weights(own, self.layout.windows, distance)
            found[index, distance] = measured.widen(resampled.estimate, weights)
        return found

    def effect_rows(self) -> Iterator[Row]:
        for row in statistic_rows(self.layout, self.measured, self.effects()):
            yield self.label | row

    def expected_rows(self) -> Iterator[Row]:
        """What single studies of this size give: the middle 95% of the repeats, and how many of them show it."""
        for index, distance in boundaries(self.layout):
            repeats = Measured(np.moveaxis(self.even[index], -1, 0))
            for name, each in _contrasts(self.layout, repeats, distance).items():
                low, high = np.percentile(each.value, [2.5, 97.5])
                spread = {"value": plain(each.value.mean()), "low": plain(low), "high": plain(high)}
                place = {"condition": self.layout.conditions[index], "distance": distance, "statistic": name}
                yield self.label | place | spread | {"power": float(each.is_above_zero.mean())}


def _contrasts(layout: Layout, measured: Measured, at: int) -> dict[str, Estimate]:
    return contrasts.drop_and_step(measured, layout.windows, layout.distances, at)


def boundaries(layout: Layout) -> list[Boundary]:
    """Each condition with each distance whose boundary the windows cross."""
    crossed = [at for at in np.unique(layout.distances).tolist() if across(layout.windows, at)]
    return [(index, distance) for index in range(len(layout.conditions)) for distance in crossed]


def statistic_rows(
    layout: Layout, measured: Sequence[Measured], effects: Mapping[Boundary, Estimate], tests: int = 1
) -> Iterator[Row]:
    """`effect`, `drop` and `step` of what was `measured` in each condition."""
    for index, distance in boundaries(layout):
        found: dict[str, Estimate] = {}
        if (index, distance) in effects and len(layout.windows) > 2 and distance + 1 in layout.windows:
            found["effect"] = effects[index, distance]
        found |= _contrasts(layout, measured[index], distance)
        for name, estimate in found.items():
            place = {"condition": layout.conditions[index], "distance": distance, "statistic": name}
            yield place | estimate.columns(tests)


def _parts(layout: Layout, measured: Sequence[Measured]) -> Iterator[tuple[Row, Measured, np.ndarray]]:
    """Each condition and distance, with the condition's values and a mask of the distance's items."""
    for condition, own in zip(layout.conditions, measured, strict=True):
        for distance in np.unique(layout.distances).tolist():
            yield {"condition": condition, "distance": distance}, own, layout.distances == distance


def curve_rows(layout: Layout, measured: Sequence[Measured]) -> Iterator[Row]:
    for place, own, items in _parts(layout, measured):
        for position, window in enumerate(layout.windows):
            about = {"window": window, "n_items": int(np.isfinite(own.values[items, position]).sum())}
            yield place | about | own.contrast({position: 1}, items).columns()


def _fall_rows(layout: Layout, measured: Sequence[Measured], tests: int = 1) -> Iterator[Row]:
    for place, own, items in _parts(layout, measured):
        for name, estimate in contrasts.falls(own, layout.windows, items).items():
            yield place | {"statistic": name} | estimate.columns(tests)


def difference_rows(people: Source, model: Source, tests: int) -> Iterator[Row]:
    """People less the model, item by item."""
    differences = by_condition(people.even.mean(-1) - model.even.mean(-1), people.influences)
    return paired_rows(people.layout, differences, people.effects(less=model), tests)


def paired_rows(
    layout: Layout, measured: Sequence[Measured], effects: Mapping[Boundary, Estimate], tests: int
) -> Iterator[Row]:
    yield from statistic_rows(layout, measured, effects, tests)
    for place, own, items in _parts(layout, measured):
        yield place | {"statistic": "mean deficit"} | own.overall_mean(items).columns(tests)
    yield from _fall_rows(layout, measured, tests)


def sources(pool: Pool) -> Iterator[Source]:
    """The people, then each model. A source is computed when it is asked for."""
    yield Source(pool.name, pool.layout, pool.people, jackknife.on_deficits(pool.layout, pool.given))
    for name, model in pool.models.items():
        yield Source(name, pool.layout, pool.people, None, model)


def compare(pool: Pool) -> Tables:
    tables: Tables = defaultdict(list)
    layout, people = pool.layout, pool.people
    everybody = list(sources(pool))
    human = everybody[0]
    half, other_half = likeness.halves(people, human.rng)

    for source in everybody:
        label, model, deficits = source.label, source.model, source.deficits.mean(-1)
        tables["curves"] += (label | row for row in curve_rows(layout, by_condition(deficits, source.influences)))
        tables["effects"] += source.effect_rows()
        tables["falls"] += (label | row for row in _fall_rows(layout, source.measured))
        tables["items"] += (label | row for row in _item_rows(layout, deficits))

        squared = by_condition(model.squared_distances(layout)) if model else _squared_distances(pool)
        named = {"source": label["source"]}
        tables["squared"] += (named | row for row in curve_rows(layout, squared))
        tables["squared_effects"] += (named | row for row in statistic_rows(layout, squared, {}))

        other = model.answer(cells.sizes_of(half), source.rng) if model else other_half
        for statistic in (likeness.agreement, likeness.correlation):
            estimate = statistic(pool, half, other, is_people=not model)
            tables["likeness"].append(named | {"statistic": statistic.__name__} | _at_most_one(estimate))
        if model:
            tables["expected"] += source.expected_rows()
            tables["differences"] += (label | row for row in difference_rows(human, source, len(pool.models)))

    floor = _once(layout, people, partial(pooling.noise_floor, repeats=REPEATS, rng=human.rng))
    above_floor = by_condition(human.deficits[..., 0] - floor, human.influences)
    for row, excess in zip(curve_rows(layout, by_condition(floor)), curve_rows(layout, above_floor), strict=True):
        tables["floor"].append({"source": pool.name} | excess | {"floor": row["value"]})
    return dict(tables)


def _squared_distances(pool: Pool) -> list[Measured]:
    influences = jackknife.on_deficits(pool.layout, pool.given, jackknife.squared_distance)
    return by_condition(_once(pool.layout, pool.people, pooling.squared_distance), influences)


def _at_most_one(estimate: Estimate) -> Row:
    return {name: value and min(value, 1) for name, value in estimate.columns().items()}


def _once(layout: Layout, people: Answers, apart_by: Any) -> np.ndarray:
    return cells.measure(layout, people, apart_by)[..., 0]


def _item_rows(layout: Layout, values: np.ndarray) -> Iterator[Row]:
    for (condition, item, window), value in np.ndenumerate(values):
        yield {
            "item": layout.items[item],
            "condition": layout.conditions[condition],
            "distance": int(layout.distances[item]),
            "window": layout.windows[window],
            "deficit": plain(value),
        }
