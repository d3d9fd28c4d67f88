"""Condition means, main effects and interactions of crossed factors.

A condition is one level of each factor. An effect is a difference between the means of conditions, averaged over the
other factors with equal weights, so a condition with more items or answers counts no more than another.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from analysis.science.comparison import Row
from analysis.science.crossed import CellMeans
from analysis.science.jackknife import Influences, PooledMeans
from modelruns.science.intervals import plain
from stimuli.science.factors import Versions, version_name

MAX_CONDITIONS = 100
# Two levels of each factor in a term. Its contrast is the second minus the first, or a difference of such differences.
Pairs = Mapping[str, tuple[str, str]]


class Observation(NamedTuple):
    """One answer to the text with the number `text` or, without a participant, one value for that text."""

    text: int
    value: Any
    participant: int | None = None
    window: int = 0


class Cell(NamedTuple):
    levels: tuple[str, ...]
    window: int


def condition_count(versions: Versions) -> int:
    return math.prod(len(levels) for levels in versions.factors.values())


def terms(factors: Collection[str]) -> list[tuple[str, ...]]:
    """The main effects, then the interactions, in the order of an R formula that multiplies the factors."""
    places = {factor: place for place, factor in enumerate(factors)}
    every = [term for size in range(1, len(factors) + 1) for term in combinations(factors, size)]
    return sorted(every, key=lambda term: (len(term), [places[factor] for factor in reversed(term)]))


def comparable_items(versions: Versions, texts: Collection[int], compared: Mapping[str, Collection[str]]) -> set[int]:
    """The identities of the items that can be used to compare these levels, if only `texts` have the outcome.

    Levels of a within-item factor are compared within items, so an item needs at least two of them.
    """
    identities = set()
    for identity, numbers in versions.items.items():
        usable = [number for number in numbers if number in texts]
        for factor, levels in compared.items():
            own = {versions.level(number, factor) for number in usable}.intersection(levels)
            if len(own) < (2 if factor in versions.within else 1):
                break
        else:
            identities.add(identity)
    return identities


class Factorial:
    """One source's observations of an outcome.

    `texts` are the numbers of the texts that can have the outcome, by default all. `estimator` takes values, cells,
    items and participants as `CellMeans` does. The values of a share are yes or no.
    """

    def __init__(
        self,
        versions: Versions,
        observations: Sequence[Observation],
        *,
        texts: Collection[int] | None = None,
        estimator: Callable[..., Any] = CellMeans,
        is_share: bool = False,
    ) -> None:
        self.versions, self.factors = versions, versions.factors
        self.texts = set(versions.by_number if texts is None else texts)
        self.estimator, self.is_share = estimator, is_share
        self.conditions = {
            number: tuple(versions.level(number, factor) for factor in self.factors) for number in versions.by_number
        }
        observations = [one for one in observations if one.text in self.conditions]
        cells: dict[Cell, int] = {}
        self.cell_of = np.array(
            [cells.setdefault(Cell(self.conditions[one.text], one.window), len(cells)) for one in observations], int
        )
        self.cells = list(cells)
        self.item_of = np.array([versions.by_number[one.text].identity for one in observations], int)
        self.values = np.array([one.value for one in observations])
        self.participants = np.array([one.participant for one in observations])
        self.has_participants = all(one.participant is not None for one in observations)
        self._subsets: dict[frozenset[int], _Subset] = {}

    def mean_rows(self, least: float = -math.inf, most: float = math.inf) -> Iterator[Row]:
        """Each condition that the design has, with its number of observations `n`. Intervals stay within the bounds."""
        everything, designed = self._subset(self.versions.items), set(self.conditions.values())
        for condition in sorted(designed, key=self._order):
            levels = dict(zip(self.factors, condition, strict=True))
            cells = [index for index, cell in enumerate(self.cells) if cell.levels == condition]
            is_own = np.isin(self.cell_of, cells)
            row: Row = {"levels": levels, "version": version_name(levels), "value": None, "low": None, "high": None}
            if cells:
                weights = np.bincount(cells, minlength=len(self.cells)) / len(cells)
                found = everything.means.share(weights) if self.is_share else everything.columns(weights)
                for name in ("value", "low", "high"):
                    row[name] = None if found[name] is None else min(max(found[name], least), most)
            yield row | {"n": int(is_own.sum()), "n_items": len(np.unique(self.item_of[is_own]))}

    def effect_rows(self) -> Iterator[Row]:
        """One test of each term.

        With two levels a factor, `value` is the term's contrast. With more, it is the largest of the contrasts between
        two levels, whose interval allows for their number (Bonferroni), and `p` is that of an F test of them all.
        `pairs` says which contrast it is, and `means` are the means that it compares, with the last factor's level
        changing fastest.
        """
        for term in terms(self.factors):
            yield {"term": ":".join(term), "factors": list(term)} | self._effect(term)

    def difference_rows(self) -> Iterator[Row]:
        """Each level's difference from its factor's first: over all windows and, if there are several, at each.

        Intervals and p values are corrected for the number of levels compared (Bonferroni).
        """
        compared = [(factor, levels[0], level) for factor, levels in self.factors.items() for level in levels[1:]]
        windows = sorted({cell.window for cell in self.cells})
        for factor, first, level in compared:
            pairs = {factor: (first, level)}
            subset = self._subset(comparable_items(self.versions, self.texts, pairs))
            for window in [None, *windows] if len(windows) > 1 else [None]:
                weights = _contrast(self._corners(subset, pairs, window))
                about = {"factor": factor, "version": level, "against": first, "window": window}
                yield about | {"n_items": subset.count_items(weights)} | subset.columns(weights, len(compared))

    def _effect(self, term: Sequence[str]) -> Row:
        levels = {factor: self.factors[factor] for factor in term}
        items = comparable_items(self.versions, self.texts, levels)
        subset = self._subset(items)
        choices = product(*(combinations(own, 2) for own in levels.values()))
        every_pairs = [dict(zip(term, choice, strict=True)) for choice in choices]
        estimable = [(pairs, corners) for pairs in every_pairs if (corners := self._corners(subset, pairs)).any()]
        row: Row = dict.fromkeys(("value", "low", "high", "p", "f", "freedom", "pairs", "means"))
        row |= {
            "is_largest": len(every_pairs) > 1,
            "contrasts": 0,
            "items_left_out": len(self.versions.items) - len(items),
        }
        if not estimable:
            return row

        cell_means = subset.cell_means()
        contrasts = np.array([_contrast(corners) for _pairs, corners in estimable])
        largest = int(np.abs(contrasts @ cell_means).round(12).argmax())
        pairs, corners = estimable[largest]
        independent = _independent(contrasts, math.prod(len(own) - 1 for own in levels.values()))
        test = subset.means.joint(independent)
        row |= subset.columns(contrasts[largest], len(estimable))
        row |= {"f": plain(test.f), "contrasts": len(independent), "freedom": plain(test.freedom)}
        if len(independent) > 1:
            row["p"] = plain(test.p())
        return row | {
            "pairs": [list(pair) for pair in pairs.values()],
            "means": (corners @ cell_means).round(12).tolist(),
        }

    def _corners(self, subset: "_Subset", pairs: Pairs, window: int | None = None) -> np.ndarray:
        """Weights [corner, cell] for the mean at each combination of the paired levels, or zeros if one is missing.

        The means are taken over those windows and levels of the other factors at which every corner has observations.
        """
        corners = list(product(*pairs.values()))
        by_rest: dict[Cell, dict[tuple[str, ...], int]] = defaultdict(dict)
        for index in subset.filled:
            levels = dict(zip(self.factors, self.cells[index].levels, strict=True))
            corner = tuple(levels.pop(factor) for factor in pairs)
            if corner in corners and window in (None, self.cells[index].window):
                by_rest[Cell(tuple(levels.values()), self.cells[index].window)][corner] = index
        complete = [found for found in by_rest.values() if len(found) == len(corners)]
        weights = np.zeros((len(corners), len(self.cells)))
        for found in complete:
            weights[range(len(corners)), [found[corner] for corner in corners]] = 1 / len(complete)
        return weights

    def _subset(self, identities: Collection[int]) -> "_Subset":
        key = frozenset(identities)
        if key not in self._subsets:
            self._subsets[key] = _Subset(self, np.isin(self.item_of, list(key)))
        return self._subsets[key]

    def _order(self, condition: Sequence[str]) -> list[int]:
        return [levels.index(level) for levels, level in zip(self.factors.values(), condition, strict=True)]


class _Subset:
    """The observations of some of the items."""

    def __init__(self, whole: Factorial, is_kept: np.ndarray) -> None:
        self.cell_of, self.item_of, self.size = whole.cell_of[is_kept], whole.item_of[is_kept], len(whole.cells)
        self.filled: list[int] = np.unique(self.cell_of).tolist()
        if self.filled:
            participants = whole.participants[is_kept] if whole.has_participants else None
            self.means = whole.estimator(whole.values[is_kept], self.cell_of, self.item_of, participants)
        self._cell_means: np.ndarray | None = None

    def cell_means(self) -> np.ndarray:
        """Zero stands for an empty cell, which no contrast gives any weight."""
        if self._cell_means is None:
            self._cell_means = np.zeros(self.size)
            for index, weights in zip(self.filled, np.eye(self.size)[self.filled], strict=True):
                self._cell_means[index] = self.means.contrast(weights).value
        return self._cell_means

    def columns(self, weights: np.ndarray, tests: int = 1) -> Row:
        if not weights.any():
            return dict.fromkeys(("value", "low", "high", "p"))
        return self.means.contrast(weights).columns(tests)

    def count_items(self, weights: np.ndarray) -> int:
        return len(np.unique(self.item_of[weights[self.cell_of] != 0]))


def _contrast(corners: np.ndarray) -> np.ndarray:
    """The weights of the cells, from those of the corners: second minus first, for one factor after another."""
    while len(corners) > 1:
        corners = corners[1::2] - corners[::2]
    return corners[0]


def _independent(contrasts: np.ndarray, most: int) -> np.ndarray:
    """The first contrasts that are linearly independent, up to the term's degrees of freedom."""
    kept = contrasts[:1]
    for contrast in contrasts[1:]:
        if len(kept) == most:
            break
        extended = np.vstack([kept, contrast])
        if np.linalg.matrix_rank(extended) == len(extended):
            kept = extended
    return kept


def of_texts(
    versions: Versions, values: np.ndarray, windows: Sequence[int] = (0,), influences: Influences | None = None
) -> Factorial:
    """Of one value a text and window, such as a model's surprisal: `values[text, window]`, in the order of `versions`.

    NaN is a missing value. Only items are random, unless the values pool answers that have these `influences` on them.
    """
    flat = np.ravel(values)

    def estimator(positions: np.ndarray, cells: np.ndarray, items: np.ndarray, _participants: None) -> CellMeans:
        if influences is None:
            return CellMeans(flat[positions], cells, items)
        return PooledMeans(flat[positions], cells, items, influences.of_values(positions))

    # An observation holds its value's position, by which the estimator finds both the value and the influences on it.
    observations = [
        Observation(text, position, window=window)
        for position, (text, window) in enumerate(product(versions.by_number, windows))
        if math.isfinite(flat[position])
    ]
    return Factorial(versions, observations, texts={one.text for one in observations}, estimator=estimator)
