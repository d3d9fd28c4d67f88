"""Cluster-robust variances of contrasts, with one kind of cluster at a time: participants or items.

Values are [answer, study]. A contrast is a weighted sum of the answers, so several are `weights[answer, contrast]`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

# Taking off the mean of more answers than this moves under 2% of one cluster's slope into the others. That is not
# worth the time to compute, and leaving it out errs towards wider intervals.
LARGEST_LINKING_GROUP = 50
TINY = 1e-9


class Variance(NamedTuple):
    """The covariance matrices [study, contrast, contrast] of some contrasts, and their degrees of freedom [study]."""

    matrix: np.ndarray
    freedom: np.ndarray

    @staticmethod
    def positive(matrices: np.ndarray) -> np.ndarray:
        """A difference of variances, with zero where it is negative."""
        sizes, directions = np.linalg.eigh(matrices)
        return (directions * np.maximum(sizes, 0)[:, None]) @ directions.swapaxes(1, 2)


class Groups:
    """The answers that agree in all of the given labels."""

    def __init__(self, *labels: ArrayLike) -> None:
        key = np.zeros(len(np.asarray(labels[0])), int)
        for label in labels:
            distinct, numbers = np.unique(label, return_inverse=True)
            key = key * len(distinct) + numbers
        _, self.index, self.sizes = np.unique(key, return_inverse=True, return_counts=True)
        self.own_size = self.sizes[self.index]
        self.members = sparse.csr_array(
            (np.ones(len(key)), (self.index, np.arange(len(key)))), shape=(len(self.sizes), len(key))
        )
        # The mean of a lone answer is not taken off, since nothing would be left.
        self.leverage = np.where(self.sizes > 1, 1 / self.sizes, 0)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """`values[answer, column]` less their group's mean."""
        return values - (self.leverage[:, None] * (self.members @ values))[self.index]

    def sums_by(self, other: "Groups", values: np.ndarray) -> sparse.csr_array:
        """The sums of `values[answer]` as [own group, other group]."""
        return sparse.csr_array((values, (self.index, other.index)))


class Spread(NamedTuple):
    """The variance of some contrasts as it shows `between` clusters, and as it shows `within` them.

    Residuals show 1 / `stretch` of the variance of the clusters' slopes, and `slope_share` of it shows within them.
    """

    between: Variance
    within: Variance
    stretch: float
    slope_share: float

    def added(self, residual: np.ndarray) -> np.ndarray:
        """The variance that the clusters add to the residual one."""
        return self.stretch * Variance.positive(self.between.matrix - residual)


class Clusters:
    """The `own` clusters' residuals from the means of the cells and of the `other` kind of cluster.

    The other kind's levels mostly cancel in a contrast. Left in, they would look like variation between own clusters.
    """

    def __init__(self, own: Groups, other: Groups, cells: Groups, values: np.ndarray) -> None:
        self.own, self.other, self.cells = own, other, cells
        design = other.centred(cells.members.T.toarray())
        lengths, directions = np.linalg.eigh(design.T @ design)
        is_estimable = lengths > TINY * len(design)
        self.basis = design @ directions[:, is_estimable] / np.sqrt(lengths[is_estimable])
        centred = other.centred(values)
        self.residuals = (centred - self.basis @ (self.basis.T @ centred)).round(12)

        kept = (1 - own.leverage[own.index]) * (1 - other.leverage[other.index])
        self.residual_freedom = max(1, kept.sum() - np.square(own.centred(self.basis)).sum())
        self.residual_variances = np.square(own.centred(self.residuals))
        self.residual_variances *= (kept.sum() / self.residual_freedom / kept)[:, None]

    def spread(self, weights: np.ndarray) -> Spread | None:
        """None unless each cell of the contrasts has two clusters with something left in their residuals."""
        own, squares = self.own, np.square(weights).sum(1)
        noise, kept_noise, slope, kept_slope = np.sum([self._expected(column) for column in weights.T], axis=0)
        is_used = kept_noise > TINY * noise
        by_cell = own.sums_by(self.cells, np.sqrt(squares)).toarray()
        by_cell = by_cell[is_used][:, by_cell.any(0)]
        if not by_cell.size or (np.count_nonzero(by_cell, axis=0) < 2).any():
            return None

        # Each cluster's sum is enlarged by what fitting took from it (Bell & McCaffrey 2002).
        scale = noise[is_used] / kept_noise[is_used]
        sums = np.stack([own.members @ (column[:, None] * self.residuals) for column in weights.T], -1)
        sums = sums[is_used] * np.sqrt(scale)[:, None, None]
        freedom = _welch(np.square(sums).sum(-1), by_cell, 1 / scale)
        between = Variance(np.einsum("csa,csb->sab", sums, sums), freedom)

        rows = [self.residual_variances.T @ (column[:, None] * weights) for column in weights.T]
        within = Variance(np.stack(rows, 1), np.full(len(freedom), self.residual_freedom))
        varying = np.square(own.centred(weights)).sum(1) * (own.own_size > 1)
        slope_share = (varying * squares).sum() / np.square(noise).sum()
        stretch = slope.sum() / (kept_slope[is_used] * scale).sum()
        # The slopes within clusters are taken off before stretching, and so too often.
        return Spread(between, within, stretch * (1 + (stretch - 1) * slope_share), slope_share)

    def _expected(self, weights: np.ndarray) -> np.ndarray:
        """The expected square of each cluster's weighted sum: under independent noise, and under random slopes.

        Each comes first for the true deviations and then for the residuals. With Z the weights by cluster and M the
        projection onto the residuals, they are the diagonals of Z'Z, Z'MZ, (Z'Z)² and (Z'MZ)².
        """
        noise = self.own.members @ weights**2
        by_other = sparse.csr_array(self.own.sums_by(self.other, weights) * np.sqrt(self.other.leverage))
        by_basis = self.own.members @ (weights[:, None] * self.basis)
        kept_noise = noise - (by_other**2).sum(1) - np.square(by_basis).sum(1)

        near = by_other[:, self.other.sizes <= LARGEST_LINKING_GROUP]
        mixed = 2 * near @ (near.T @ by_basis) + by_basis @ (by_basis.T @ by_basis)
        whole_rows = ((near @ near.T) ** 2).sum(1) + (by_basis * mixed).sum(1)
        diagonal = (near**2).sum(1) + np.square(by_basis).sum(1)
        return np.array([noise, kept_noise, noise**2, kept_noise**2 + whole_rows - diagonal**2])


def _welch(squares: np.ndarray, by_cell: np.ndarray, own_freedom: np.ndarray) -> np.ndarray:
    """Welch's degrees of freedom [study] of the sum of `squares[cluster, study]`.

    A cluster's square is expected to be like those of the others in its cells, for its weight `by_cell[cluster, cell]`.
    """
    totals = by_cell.sum(1, keepdims=True)
    sizes = by_cell * totals
    typical = (by_cell / totals).T @ squares / sizes.sum(0)[:, None]
    expected = sizes @ np.where(typical.any(0), typical, 1)
    return expected.sum(0) ** 2 / (expected**2 / own_freedom[:, None]).sum(0)
