"""Tests of cell means with participants and items as crossed random effects, each with its own slopes.

A cell's mean is the mean over its items of each item's mean answer. The variance of a contrast is built as in the
quasi-F ratio (Clark 1973): the residual variance, plus what items add to it, plus what participants add.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from analysis.science.clusters import Clusters, Groups, Variance
from modelruns.science.intervals import ALPHA, Estimate, plain

METHOD = (
    "Participants and items were treated as crossed random effects, each with its own slopes: the variance of a "
    "contrast was the residual variance plus the cluster-robust variances that items and participants added to it, as "
    "in the quasi-F ratio (Clark, 1973), with Satterthwaite's degrees of freedom."
)


class JointTest(NamedTuple):
    """An F test that several contrasts are all zero. What cannot be tested is NaN."""

    f: Any
    contrasts: int
    freedom: Any

    def p(self) -> Any:
        return special.fdtrc(self.contrasts, self.freedom, self.f)


class CellMeans:
    """The means of a study's cells, from `values[..., answer]`. Leading axes are separate studies of one design.

    `cells` numbers each answer's cell from 0, and a contrast gives a weight to each cell in that order. `items` and
    `participants` are any labels. Without participants, as for a model's values, only items are random, and a
    contrast is the paired t test or Welch's.
    """

    def __init__(self, values: ArrayLike, cells: ArrayLike, items: ArrayLike, participants: ArrayLike | None = None):
        values = np.asarray(values, float)
        self.studies = values.shape[:-1]
        self.values = np.ascontiguousarray(values.reshape(int(np.prod(self.studies)), -1).T)
        self.cells = np.asarray(cells, int)
        self.items = Groups(items)
        self.participants = None if participants is None else Groups(participants)
        answers_an_item = Groups(self.items.index, self.cells).own_size
        items_a_cell = np.bincount(self.cells, 1 / answers_an_item)
        self.weights = 1 / answers_an_item / items_a_cell[self.cells]

    def contrast(self, weights: ArrayLike) -> Estimate:
        """A weighted sum of the cells' means.

        It is NaN if it needs an empty cell, and has no interval if a cell has only one item or one participant.
        """
        value, variance = self._estimate(np.array([weights], float))
        return Estimate(*map(self._by_study, (value, np.sqrt(variance.matrix), variance.freedom)))

    def joint(self, contrasts: ArrayLike) -> JointTest:
        """Hotelling's test that the linearly independent `contrasts[contrast, cell]` are all zero."""
        # With an orthonormal basis, the result does not depend on how the contrasts were written.
        basis = np.linalg.qr(np.array(contrasts, float).T)[0].T.round(14)
        value, (matrix, freedom) = self._estimate(basis)
        count = len(basis)
        squared = np.einsum("sa,sab,sb->s", value, _inverse(matrix), value)
        left = np.where(freedom > count - 1, freedom - count + 1, np.nan)
        return JointTest(self._by_study(squared * left / freedom / count), count, self._by_study(left))

    def share(self, weights: ArrayLike) -> dict[str, float | None]:
        """The `value`, `low` and `high` of a mean of yes-or-no answers, whose weights add up to 1.

        The interval is Wilson's, for the number of independent answers that would give the same variance (Korn &
        Graubard 1998), so it stays between 0 and 1.
        """
        estimate = self.contrast(weights)
        if not np.isfinite(estimate.error):
            return {"value": plain(estimate.value), "low": None, "high": None}
        share = min(max(estimate.value, 0), 1)
        size = 1 / np.square(self.weights * np.asarray(weights)[self.cells]).sum()
        if 0 < share < 1 and estimate.error:
            size = min(size, share * (1 - share) / estimate.error**2)
        added = special.stdtrit(estimate.freedom, 1 - ALPHA / 2) ** 2 / size
        centre = (share + added / 2) / (1 + added)
        margin = np.sqrt(added * share * (1 - share) + added**2 / 4) / (1 + added)
        low, high = np.clip([centre - margin, centre + margin], 0, 1).round(12)
        return {"value": plain(share), "low": plain(low), "high": plain(high)}

    def _by_study(self, numbers: np.ndarray) -> Any:
        return numbers.reshape(self.studies)[()]

    def _estimate(self, contrasts: np.ndarray) -> tuple[np.ndarray, Variance]:
        """The values [study, contrast] of `contrasts[contrast, cell]`, and their variance."""
        unknown = np.full((self.values.shape[1], len(contrasts), len(contrasts)), np.nan)
        if not len(self.cells) or not np.isin(np.flatnonzero(contrasts.any(0)), self.cells).all():
            return unknown[:, 0], Variance(unknown, unknown[:, 0, 0])
        weights = self.weights[:, None] * contrasts.T[self.cells]
        # Rounding error would otherwise pass for a very consistent effect.
        value = (self.values.T @ weights).round(12)
        return value, self._variance(weights) or Variance(unknown, unknown[:, 0, 0])

    @cached_property
    def _clusters(self) -> list[Clusters]:
        cells = Groups(self.cells)
        if self.participants is None:
            return [Clusters(self.items, Groups(np.arange(len(self.cells))), cells, self.values)]
        return [
            Clusters(self.items, self.participants, cells, self.values),
            Clusters(self.participants, self.items, cells, self.values),
        ]

    def _variance(self, weights: np.ndarray) -> Variance | None:
        """Of the contrasts that `weights[answer, contrast]` give; None if the design is too small to tell."""
        spreads = [spread for clusters in self._clusters if (spread := clusters.spread(weights))]
        if len(spreads) < len(self._clusters):
            return None
        if self.participants is None:
            return spreads[0].between

        # The variance within clusters holds a little of the slopes. Where everybody answers every item, the variance
        # between clusters of the other kind does not, so that part must not be taken off it.
        filled = min(1, len(weights) / len(self.items.sizes) / len(self.participants.sizes))
        slopes = np.zeros_like(spreads[0].within.matrix)
        for spread in spreads:
            share = filled * spread.slope_share
            slopes += share / (1 - share) * spread.added(spread.within.matrix)

        # The means of the larger clusters are the more precise, so taking them off leaves the cleaner residuals.
        within = spreads[len(self.items.sizes) < len(self.participants.sizes)].within
        residual = Variance.positive(within.matrix - slopes)
        added = [spread.added(Variance.positive(spread.within.matrix - slopes)) for spread in spreads]
        matrix = residual + sum(added)
        parts = [Variance(residual + own, spread.between.freedom) for own, spread in zip(added, spreads, strict=True)]
        freedom = satterthwaite(matrix, [*parts, Variance(residual, within.freedom)])
        return Variance(matrix + self._lack(weights, matrix), freedom)

    def _lack(self, weights: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Yes-or-no answers that all agree prove no certainty, so they vary at least as if one in each cell did not."""
        least = weights.T @ (weights / np.bincount(self.cells)[self.cells, None])
        is_yes_or_no = ((self.values == 0) | (self.values == 1)).all(0)
        return Variance.positive(least - matrix) * is_yes_or_no[:, None, None]


def satterthwaite(matrix: np.ndarray, parts: Sequence[Variance]) -> np.ndarray:
    """The degrees of freedom of a `matrix` that adds and subtracts the `parts` (Krishnamoorthy & Yu 2004).

    No part is larger than the whole, so the whole has at least the degrees of freedom of its weakest part.
    """
    count, inverse = matrix.shape[-1], _inverse(matrix)
    spread = np.zeros(len(matrix))
    for part in parts:
        share = part.matrix @ inverse
        spread += (np.einsum("sab,sba->s", share, share) + np.einsum("saa->s", share) ** 2) / part.freedom
    freedom = np.divide(count * (count + 1), spread, out=np.zeros_like(spread), where=spread > 0)
    return np.maximum(freedom, np.min([part.freedom for part in parts], axis=0))


def _inverse(matrices: np.ndarray) -> np.ndarray:
    """A variance of zero counts as a tiny one, so that a difference without any noise is certain."""
    tiny = 1e-12 * np.einsum("saa->s", matrices) + 1e-100
    return np.linalg.inv(matrices + tiny[:, None, None] * np.eye(matrices.shape[-1]))
