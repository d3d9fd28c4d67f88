"""Tests of cell means with participants and items as crossed random effects, each with its own slopes.

A cell's mean is the mean over its items of each item's mean answer. The variance of a contrast is built as in the
quasi-F ratio (Clark 1973): the variance over items, plus that over participants, less the residual variance that both
contain. Each part is a cluster-robust sum of squares, so cells may differ in size and in variance.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from modelruns.science.intervals import ALPHA, Estimate, plain

FITTING_ROUNDS = 6


class JointTest(NamedTuple):
    """An F test that several contrasts are all zero. What cannot be tested is NaN."""

    f: Any
    contrasts: int
    freedom: Any

    def p(self) -> Any:
        return special.fdtrc(self.contrasts, self.freedom, self.f)


class Part(NamedTuple):
    """A covariance matrix [..., contrast, contrast] and its degrees of freedom."""

    covariance: np.ndarray
    freedom: Any


class Groups:
    """Answers that share all of the given labels. Values are [answer, study]."""

    def __init__(self, *labels: np.ndarray) -> None:
        key = np.ravel_multi_index(labels, [label.max(initial=0) + 1 for label in labels])
        _, self.index, self.sizes = np.unique(key, return_inverse=True, return_counts=True)
        self.own_size = self.sizes[self.index]
        self.members = sparse.csr_array((np.ones(len(key)), (self.index, np.arange(len(key)))), self.shape)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sizes), len(self.index)

    def means(self, values: np.ndarray) -> np.ndarray:
        """The mean of each answer's group."""
        return (self.members @ values / self.sizes[:, None])[self.index]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Differences from the group's mean, enlarged so that they have the variance of the values."""
        return (values - self.means(values)) * np.sqrt(self.own_size / np.maximum(self.own_size - 1, 1))[:, None]


def _alike(units: np.ndarray, cells: np.ndarray) -> Groups:
    """The answers of one participant or item in one cell.

    An answer that has no such company joins the unit's other lone answers or, failing that, those of its cell.
    """
    is_alone = Groups(units, cells).own_size == 1
    by_unit = np.where(is_alone, 0, cells + 1)
    is_still_alone = Groups(units, by_unit).own_size == 1
    return Groups(np.where(is_still_alone, 0, units + 1), np.where(is_still_alone, cells, by_unit))


class CellMeans:
    """The means of a study's cells, from `values[..., answer]`. Leading axes are separate studies of one design.

    `cells` numbers each answer's cell from 0, and a contrast gives a weight to each cell in that order. `items` and
    `participants` are any labels. Without participants, as for a model's values, only items are random.
    """

    def __init__(self, values: ArrayLike, cells: ArrayLike, items: ArrayLike, participants: ArrayLike | None = None):
        values = np.asarray(values, float)
        self.studies = values.shape[:-1]
        self.values = np.ascontiguousarray(values.reshape(int(np.prod(self.studies)), -1).T)
        self.cells = np.asarray(cells, int)
        self.items = np.unique(items, return_inverse=True)[1]
        self.participants = None if participants is None else np.unique(participants, return_inverse=True)[1]
        answers_an_item = Groups(self.items, self.cells).own_size
        items_a_cell = np.bincount(self.cells, 1 / answers_an_item)
        self.weights = 1 / answers_an_item / items_a_cell[self.cells]

    def contrast(self, weights: ArrayLike) -> Estimate:
        """A weighted sum of the cells' means. It is NaN if it needs an empty cell."""
        value, covariance, freedom = self._estimate(np.array([weights], float))
        parts = value[:, 0], np.sqrt(covariance[:, 0, 0]), freedom
        return Estimate(*(part.reshape(self.studies)[()] for part in parts))

    def joint(self, contrasts: ArrayLike) -> JointTest:
        """Hotelling's test that the linearly independent `contrasts[contrast, cell]` are all zero."""
        value, covariance, freedom = self._estimate(np.array(contrasts, float))
        count = value.shape[1]
        squared = np.einsum("sa,sab,sb->s", value, np.linalg.pinv(np.nan_to_num(covariance)), value)
        left = np.where(freedom > count - 1, freedom - count + 1, np.nan)
        f = squared * left / freedom / count
        return JointTest(f.reshape(self.studies)[()], count, left.reshape(self.studies)[()])

    def share(self, weights: ArrayLike) -> dict[str, float | None]:
        """The `value`, `low` and `high` of a mean of yes-or-no answers, whose weights add up to 1.

        The interval is Wilson's, for the number of independent answers that would give the same variance.
        """
        estimate = self.contrast(weights)
        if not np.isfinite(estimate.value + estimate.error):
            return {"value": plain(estimate.value), "low": None, "high": None}
        share = min(max(estimate.value, 0), 1)
        size = 1 / np.square(self.weights * np.asarray(weights)[self.cells]).sum()
        if estimate.error > 0:
            size = min(size, share * (1 - share) / estimate.error**2)
        added = special.stdtrit(estimate.freedom, 1 - ALPHA / 2) ** 2 / size
        centre = (share + added / 2) / (1 + added)
        margin = np.sqrt(added * share * (1 - share) + added**2 / 4) / (1 + added)
        return {"value": plain(share), "low": plain(max(centre - margin, 0)), "high": plain(min(centre + margin, 1))}

    def _estimate(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count, studies = len(contrasts), self.values.shape[1]
        needed = np.flatnonzero(contrasts.any(0))
        unknown = np.full((studies, count, count), np.nan)
        if not np.isin(needed, self.cells).all():
            return unknown[:, 0], unknown, unknown[:, 0, 0]
        weights = self.weights[:, None] * contrasts.T[self.cells]
        value = (self.values.T @ weights).round(12)
        units = [self.items] if self.participants is None else [self.items, self.participants]
        if any(np.ptp(own[self.cells == cell]) == 0 for own in units for cell in needed):
            return value, unknown, unknown[:, 0, 0]

        parts = [self._between(own, *self._residuals[index], weights) for index, own in enumerate(units)]
        if self.participants is None:
            return value, *parts[0]
        within, freedom = self._residuals[2]
        residual = np.einsum("rs,rab->sab", within**2, weights[:, :, None] * weights[:, None], optimize=True)
        residual_freedom = max(1, freedom[weights.any(1)].sum())
        covariance = residual + sum(_positive(part.covariance - residual) for part in parts)
        return value, covariance, _freedom(covariance, [*parts, Part(residual, residual_freedom)])

    @cached_property
    def _residuals(self) -> list[tuple[np.ndarray, np.ndarray]]:
        by_cell = Groups(self.cells)
        cell_means = (by_cell.members @ (self.weights[:, None] * self.values))[by_cell.index]
        centred = (self.values - cell_means).round(12)
        if self.participants is None:
            count = np.bincount(self.cells, 1 / Groups(self.items, self.cells).own_size)[self.cells]
            return [(centred * np.sqrt(count / np.maximum(count - 1, 1))[:, None], 1 - 1 / count)]
        of_item, of_participant = _alike(self.items, self.cells), _alike(self.participants, self.cells)
        for_participants = of_item.residuals(centred)
        kept = 1 - 1 / of_participant.own_size, 1 - 1 / of_item.own_size
        return [
            (of_participant.residuals(centred), kept[0]),
            (for_participants, kept[1]),
            (of_participant.residuals(for_participants), kept[0] * kept[1]),
        ]

    def _between(self, units: np.ndarray, residuals: np.ndarray, kept: np.ndarray, weights: np.ndarray) -> Part:
        members = Groups(units).members
        sums = np.stack([members @ (column[:, None] * residuals) for column in weights.T], -1)
        squares = np.square(weights).sum(1)
        sizes, kept_sizes = members @ squares, members @ (squares * kept)
        used = kept_sizes > 0
        freedom = sizes.sum() ** 2 / (sizes[used] ** 3 / kept_sizes[used]).sum()
        return Part(np.einsum("usa,usb->sab", sums, sums), np.full(sums.shape[1], freedom))


def _positive(matrices: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * np.maximum(values, 0)[:, None]) @ vectors.swapaxes(1, 2)


def _freedom(covariance: np.ndarray, parts: Sequence[Part]) -> np.ndarray:
    """Satterthwaite's degrees of freedom, in Krishnamoorthy and Yu's (2004) form for matrices."""
    count, inverse = covariance.shape[-1], np.linalg.pinv(covariance)
    spread = 0
    for part in parts:
        share = part.covariance @ inverse
        spread += (np.einsum("sab,sba->s", share, share) + np.einsum("saa->s", share) ** 2) / part.freedom
    with np.errstate(divide="ignore"):
        return np.where(spread > 0, count * (count + 1) / spread, parts[0].freedom)
