"""People beside models: every table of a study's results.

A table is a list of rows, and a row a dictionary of plain values. Deficits are [condition, item, window, repeat].
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from analysis.science import boundary, cells, contrasts, likeness, pooling
from analysis.science.cells import REPEATS, Answers, Layout
from analysis.science.main_question import across
from analysis.science.matching import Respondent
from modelruns.science.intervals import Estimate, Resampled, mean, over_items, plain
from stimuli.science import randomness

POOLED, MATCHED, EXACT = "pooled", "matched", "exact"

Row = dict[str, Any]
Tables = dict[str, list[Row]]


def generator(*key: object) -> np.random.Generator:
    """Each source has its own, so adding a model changes nobody else's numbers."""
    return np.random.default_rng(randomness.number(*key))


class Source:
    """People, or one model matched to them. `even` holds the deficits at sizes that let windows be compared."""

    def __init__(self, name: str, layout: Layout, people: Answers, model: Respondent | None = None) -> None:
        self.layout, self.model = layout, model
        self.label = {"source": name, "estimator": MATCHED if model else POOLED}
        self.rng = np.random.default_rng(model.seed) if model and model.seed is not None else generator(name)
        sizes = {cell: people[cell].shape[1] for cell in layout.cells()}
        self.deficits = self.even = cells.measure(layout, model.answer(sizes, self.rng) if model else people)
        if (even := cells.evened(layout, sizes)) != sizes:
            answers = model.answer(even, self.rng) if model else cells.thinned(people, even, self.rng)
            self.even = cells.measure(layout, answers)
            if not model:
                self.even = self.even.mean(-1, keepdims=True)

        self.effects: dict[tuple[int, int], Resampled] = {}
        for index, distance in boundaries(layout):
            own = layout.distances == distance
            self.effects[index, distance], _ = boundary.resampled_effect(
                self.even[index, own], layout.windows, layout.distances[own]
            )

    def effect_rows(self) -> Iterator[Row]:
        for row in statistic_rows(self.layout, self.even.mean(-1), self.effects):
            yield self.label | row

    def expected_rows(self) -> Iterator[Row]:
        """What single studies of this size give: the middle 95% of the repeats, and how many of them show it."""
        for index, distance in boundaries(self.layout):
            for name, each in _contrasts(self.layout, np.moveaxis(self.even[index], -1, 0), distance).items():
                low, high = np.percentile(each.value, [2.5, 97.5])
                spread = {"value": plain(each.value.mean()), "low": plain(low), "high": plain(high)}
                place = {"condition": self.layout.conditions[index], "distance": distance, "statistic": name}
                yield self.label | place | spread | {"power": float(each.is_above_zero.mean())}


def _contrasts(layout: Layout, values: np.ndarray, at: int) -> dict[str, Estimate]:
    return contrasts.drop_and_step(values, layout.windows, layout.distances, at)


def boundaries(layout: Layout) -> list[tuple[int, int]]:
    """Each condition's index with each distance whose boundary the windows cross."""
    crossed = [at for at in np.unique(layout.distances).tolist() if across(layout.windows, at)]
    return [(index, distance) for index in range(len(layout.conditions)) for distance in crossed]


def statistic_rows(
    layout: Layout, values: np.ndarray, effects: Mapping[tuple[int, int], Resampled], tests: int = 1
) -> Iterator[Row]:
    """`effect`, `drop` and `step` of `values[condition, item, window]`."""
    for index, distance in boundaries(layout):
        found: dict[str, Estimate] = {}
        if (index, distance) in effects and len(layout.windows) > 2 and distance + 1 in layout.windows:
            found["effect"] = effects[index, distance].estimate
        found |= _contrasts(layout, values[index], distance)
        for name, estimate in found.items():
            place = {"condition": layout.conditions[index], "distance": distance, "statistic": name}
            yield place | estimate.columns(tests)


def _parts(layout: Layout, values: np.ndarray) -> Iterator[tuple[Row, np.ndarray]]:
    """Each condition and distance, with its [item, window]."""
    for condition, own in zip(layout.conditions, values, strict=True):
        for distance in np.unique(layout.distances).tolist():
            yield {"condition": condition, "distance": distance}, own[layout.distances == distance]


def curve_rows(layout: Layout, values: np.ndarray) -> Iterator[Row]:
    for place, own in _parts(layout, values):
        for window, column in zip(layout.windows, own.T, strict=True):
            yield place | {"window": window, "n_items": int(np.isfinite(column).sum())} | over_items(column).columns()


def _fall_rows(layout: Layout, values: np.ndarray, tests: int = 1) -> Iterator[Row]:
    for place, own in _parts(layout, values):
        for name, estimate in contrasts.falls(own, layout.windows).items():
            yield place | {"statistic": name} | estimate.columns(tests)


def difference_rows(people: Source, model: Source, tests: int) -> Iterator[Row]:
    """People less the model, item by item."""
    effects = {place: effect - model.effects[place] for place, effect in people.effects.items()}
    return paired_rows(people.layout, people.even.mean(-1) - model.even.mean(-1), effects, tests)


def paired_rows(
    layout: Layout, values: np.ndarray, effects: Mapping[tuple[int, int], Resampled], tests: int
) -> Iterator[Row]:
    yield from statistic_rows(layout, values, effects, tests)
    for place, own in _parts(layout, values):
        yield place | {"statistic": "mean deficit"} | over_items(mean(own)).columns(tests)
    yield from _fall_rows(layout, values, tests)


def sources(name: str, layout: Layout, people: Answers, models: Mapping[str, Respondent]) -> Iterator[Source]:
    """The people, then each model. A source is computed when it is asked for."""
    yield Source(name, layout, people)
    for model_name, model in models.items():
        yield Source(model_name, layout, people, model)


def compare(name: str, layout: Layout, people: Answers, models: Mapping[str, Respondent]) -> Tables:
    """`name` is the people's source."""
    tables: Tables = defaultdict(list)
    everybody = list(sources(name, layout, people, models))
    human = everybody[0]
    half, other_half = likeness.halves(people, human.rng)

    for source in everybody:
        label, model, deficits = source.label, source.model, source.deficits.mean(-1)
        tables["curves"] += (label | row for row in curve_rows(layout, deficits))
        tables["effects"] += source.effect_rows()
        tables["falls"] += (label | row for row in _fall_rows(layout, source.even.mean(-1)))
        tables["items"] += (label | row for row in _item_rows(layout, deficits))

        squared = model.squared_distances(layout) if model else _once(layout, people, pooling.squared_distance)
        named = {"source": label["source"]}
        tables["squared"] += (named | row for row in curve_rows(layout, squared))
        tables["squared_effects"] += (named | row for row in statistic_rows(layout, squared, {}))

        other = model.answer(cells.sizes_of(half), source.rng) if model else other_half
        for statistic in (likeness.agreement, likeness.correlation):
            tables["likeness"].append(
                named | {"statistic": statistic.__name__} | _at_most_one(statistic(layout, half, other))
            )
        if model:
            tables["expected"] += source.expected_rows()
            tables["differences"] += (label | row for row in difference_rows(human, source, len(models)))

    floor = _once(layout, people, partial(pooling.noise_floor, repeats=REPEATS, rng=human.rng))
    for row, excess in zip(curve_rows(layout, floor), curve_rows(layout, human.deficits[..., 0] - floor), strict=True):
        tables["floor"].append({"source": name} | excess | {"floor": row["value"]})
    return dict(tables)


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
