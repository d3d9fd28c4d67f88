"""Models beside models: the tables of exact deficits, on a grid or at one distance."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from analysis.science import boundary, factorial, fits
from analysis.science.cells import Layout
from analysis.science.comparison import EXACT, Row, Tables, boundaries, curve_rows, statistic_rows
from analysis.science.measured import by_condition
from modelruns.science import steps
from modelruns.science.intervals import Estimate, Resampled, mean, plain
from stimuli.science.design import WINDOW_ONLY, Design
from stimuli.science.factors import Versions

FEW_ITEMS = 10


@dataclass(frozen=True)
class Scored:
    """One model on one stimulus set. `values` is [item, condition, window, seed]; the other arrays go with items.

    A run with a margin has NaN where it scored nothing. The paper's effect and fits need the whole grid.
    `versions` are given, in the order of the critical items, if the set has a factor. `fillers` are the places of
    fillers and practice items, which are scored but not analysed.
    """

    run: int
    source: str
    stimuli: str
    language: str
    design: Design
    values: np.ndarray
    distances: np.ndarray
    domains: np.ndarray
    keys: np.ndarray
    parameters: int | None = None
    versions: Versions | None = None
    fillers: Sequence[int] = ()

    @property
    def label(self) -> Row:
        return {"run": self.run, "source": self.source, "estimator": EXACT, "stimuli": self.stimuli}

    @property
    def by_distance(self) -> bool:
        """Whether each boundary is judged alone, by effect, drop and step, as it is for people."""
        return self.design.for_people or len(self.design.distances) == 1

    @property
    def is_whole(self) -> bool:
        return not np.isnan(self.values).any()

    def only(self, items: np.ndarray) -> "Scored":
        arrays = {name: getattr(self, name)[items] for name in ("values", "distances", "domains", "keys")}
        return replace(self, **arrays)

    def critical(self) -> "Scored":
        if not self.fillers:
            return self
        places = np.delete(np.arange(len(self.values)), self.fillers)
        return replace(self.only(places), fillers=())

    def effect(self, condition: str) -> tuple[Resampled, np.ndarray]:
        values = self.values[:, self.design.conditions.index(condition)]
        return boundary.resampled_effect(values, self.design.windows, self.distances, seeds=True)

    def contrasts(self, condition: str) -> dict[str, tuple[Estimate, np.ndarray]]:
        """Drop and step over the whole grid, each with every seed's own."""
        values = self.values[:, self.design.conditions.index(condition)]
        return _contrasts(self, values.astype(float))

    def matrices(self, condition: str) -> np.ndarray:
        """Mean deficits [seed, window, distance]; NaN in a cell without items."""
        values = self.values[:, self.design.conditions.index(condition)]
        return np.stack([mean(values[self.distances == distance], 0) for distance in self.design.distances]).T


def _contrasts(run: Scored, values: np.ndarray) -> dict[str, tuple[Estimate, np.ndarray]]:
    """Of `values[item, window, seed]`. Each item has seeds of its own, so the variance over items includes theirs."""
    whole = steps.on_grid(values.mean(-1), run.design.windows, run.distances)
    each = steps.on_grid(np.moveaxis(values, -1, 0), run.design.windows, run.distances)
    return {name: (estimate, each[name].value) for name, estimate in whole.items()}


def analyse(runs: Sequence[Scored]) -> Tables:
    tables: Tables = defaultdict(list, effects=[], cells=[], fits=[])
    runs = [run.critical() for run in runs]
    for run in runs:
        tables["runs"].append(run.label | _description(run))
        if run.versions:
            tables["versions"] += (run.label | row for row in _version_rows(run, run.versions))
    # Versions are no independent items, and intact texts have no deficits.
    runs = [run for run in runs if run.design.conditions and not run.versions]
    for run in runs:
        for name, row in [*_matrix_rows(run), *_effect_rows(run)]:
            tables[name].append(run.label | row)
        domains = np.unique(run.domains).tolist()
        for domain in domains if len(domains) > 1 else []:
            rows = _effect_rows(run.only(run.domains == domain))
            tables["domains"] += (run.label | {"domain": domain} | row for name, row in rows if name == "effects")
    for pair in combinations(runs, 2):
        tables["pairs"] += _variant_rows(*sorted(pair, key=lambda run: bool(run.design.manipulation)))
    alike = [(a, b) for a, b in combinations(runs, 2) if _are_of_other_models_on_the_same_items(a, b)]
    tables["model_pairs"] = [row for a, b in alike for row in _model_rows(a, b, len(alike))]
    return dict(tables)


def _version_rows(run: Scored, compared: Versions) -> Iterator[Row]:
    for index, condition in enumerate(run.design.conditions):
        deficits = run.values[:, index].mean(-1, dtype=float)
        rows = factorial.of_texts(compared, deficits, run.design.windows).difference_rows()
        yield from ({"measure": "js", "condition": condition} | row for row in rows)


def _description(run: Scored) -> Row:
    design = run.design
    return {
        "language": run.language,
        "boundary": design.boundary,
        "manipulation": design.manipulation,
        "span": design.span,
        "by_distance": run.by_distance,
        "for_people": design.for_people,
        "n_items": len(run.values),
        "seeds": run.values.shape[-1],
        "parameters": run.parameters,
    }


def _matrix_rows(run: Scored) -> Iterator[tuple[str, Row]]:
    windows, distances = run.design.windows, run.design.distances
    for index, condition in enumerate(run.design.conditions):
        matrices, is_scored = run.matrices(condition), np.isfinite(run.values[:, index, :, 0])
        counts = [is_scored[run.distances == distance].sum(0).tolist() for distance in distances]
        for name in fits.TERMS if run.is_whole else ():
            each = [fits.fit(name, matrix, windows, distances) for matrix in matrices]
            r2 = [fit.r2 if fit else np.nan for fit in each]
            yield "fits", {"condition": condition, "fit": name, "r2": plain(np.mean(r2)), "seeds": list(map(plain, r2))}
        power = fits.fit(fits.POWER, matrices.mean(0), windows, distances) if run.is_whole else None
        for (w, d), deficit in np.ndenumerate(matrices.mean(0)):
            cell = {"condition": condition, "distance": distances[d], "window": windows[w], "n_items": counts[d][w]}
            residual = plain(power.residuals[w, d]) if power else None
            seeds = list(map(plain, matrices[:, w, d]))
            yield "cells", cell | {"deficit": plain(deficit), "residual": residual, "seeds": seeds}


def _effect_rows(run: Scored) -> Iterator[tuple[str, Row]]:
    conditions = run.design.conditions
    if run.by_distance:
        layout, values = _by_item(run)
        effects = {place: effect.estimate for place, effect in _effects_by_distance(run).items()}
        yield from (("effects", row) for row in statistic_rows(layout, by_condition(values), effects))
        yield from (("curves", row) for row in curve_rows(layout, by_condition(values)))
        return
    for condition in conditions:
        found = run.contrasts(condition)
        if run.is_whole:
            effect, seeds = run.effect(condition)
            found = {"effect": (effect.estimate, seeds)} | found
        for name, (estimate, each) in found.items():
            yield "effects", _grid_row(condition, name, estimate) | {"seeds": list(map(plain, each))}
    for index, condition in list(enumerate(conditions))[1:] if WINDOW_ONLY in conditions else []:
        more = _contrasts(run, run.values[:, index].astype(float) - run.values[:, 0])
        yield from (("conditions", _grid_row(condition, name, estimate)) for name, (estimate, _) in more.items())


def _grid_row(condition: str, statistic: str, estimate: Estimate) -> Row:
    return {"condition": condition, "distance": None, "statistic": statistic} | estimate.columns()


def _by_item(run: Scored) -> tuple[Layout, np.ndarray]:
    layout = Layout(list(range(len(run.values))), run.distances, list(run.design.conditions), list(run.design.windows))
    return layout, run.values.mean(-1, dtype=float).swapaxes(0, 1)


def _effects_by_distance(run: Scored) -> dict[tuple[int, int], Resampled]:
    return {
        (index, distance): run.only(run.distances == distance).effect(run.design.conditions[index])[0]
        for index, distance in boundaries(_by_item(run)[0])
    }


def _are_of_other_models_on_the_same_items(a: Scored, b: Scored) -> bool:
    return a.source != b.source and a.design == b.design and len(_shared(a, b)[0].keys) == min(len(a.keys), len(b.keys))


def _shared(a: Scored, b: Scored) -> tuple[Scored, Scored]:
    """Both on the items that both have."""
    _, in_a, in_b = np.intersect1d(a.keys, b.keys, return_indices=True)
    return a.only(in_a), b.only(in_b)


def _model_rows(a: Scored, b: Scored, tests: int) -> Iterator[Row]:
    """The second model's drop and step less the first's, item by item, corrected for the number of pairs."""
    a, b = _shared(a, b)
    more = b.values.mean(-1, dtype=float) - a.values.mean(-1, dtype=float)
    if a.by_distance:
        rows = list(statistic_rows(_by_item(a)[0], by_condition(more.swapaxes(0, 1)), {}, tests))
    else:
        rows = [
            _grid_row(condition, name, estimate) | estimate.columns(tests)
            for index, condition in enumerate(a.design.conditions)
            for name, estimate in steps.on_grid(more[:, index], a.design.windows, a.distances).items()
        ]
    yield from (b.label | {"other_run": a.run, "other_source": a.source} | row for row in rows)


def _variant_rows(plain_run: Scored, variant: Scored) -> Iterator[Row]:
    """The manipulated run less the plain one, on the items and seeds that both have."""
    same = replace(variant.design, manipulation="", items=plain_run.design.items, struck=plain_run.design.struck)
    if variant.source != plain_run.source or same != plain_run.design or not variant.design.manipulation:
        return
    seeds = min(run.values.shape[-1] for run in (plain_run, variant))
    a, b = (replace(run, values=run.values[..., :seeds]) for run in _shared(plain_run, variant))
    if not len(a.values):
        return
    if a.by_distance:
        (layout, before), (_, after) = _by_item(a), _by_item(b)
        earlier = _effects_by_distance(a)
        effects = {place: (effect - earlier[place]).estimate for place, effect in _effects_by_distance(b).items()}
        rows = list(statistic_rows(layout, by_condition(after - before), effects))
    else:
        rows = []
        for index, condition in enumerate(a.design.conditions):
            if a.is_whole and b.is_whole:
                rows.append(_grid_row(condition, "effect", (b.effect(condition)[0] - a.effect(condition)[0]).estimate))
            changes = _contrasts(a, b.values[:, index].astype(float) - a.values[:, index])
            rows += (_grid_row(condition, name, estimate) for name, (estimate, _) in changes.items())
    pair = variant.label | {"against": plain_run.stimuli, "against_run": plain_run.run, "n_items": len(a.values)}
    yield from (pair | row for row in rows)
