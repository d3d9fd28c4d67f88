"""What participants add to the variance of statistics that pool answers, such as a divergence or an entropy.

The variance over items already holds each answer's own noise. It misses that one participant moves many items in the
same direction. So each answer's influence is found by leaving it out, and the products of the influences of each
participant's answers to different items are added.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import entr

from analysis.science.cells import Given, Layout
from analysis.science.clusters import Groups, Variance
from analysis.science.crossed import CellMeans, satterthwaite
from modelruns.science.intervals import Estimate, mean

METHOD = (
    "For statistics that pool answers, the variance over items was increased by the covariance between each "
    "participant's answers to different items, as estimated by the jackknife. Degrees of freedom were Satterthwaite's."
)

Terms = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Each unit's term in a pooled statistic, from its `counts[group, unit]` and the `sizes[group, unit]` of the groups."""


def divergence(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    shares = counts / sizes
    return entr(shares.mean(0)) - entr(shares).mean(0)


def squared_distance(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return (counts * (counts - 1) / (sizes * (sizes - 1))).sum(0) - 2 * (counts / sizes).prod(0)


def entropy(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    # One answer has an entropy of zero whatever it is, so it says nothing about the answer that was left out.
    return np.where(sizes[0] > 1, entr(counts[0] / sizes[0]), np.nan)


@dataclass(frozen=True)
class Influences:
    """How far each answer moves each of some pooled values: `changes[answer, value]`.

    `uneven` are the same less the participant's usual influence. `kept[answer]` is the share of a degree of freedom
    that an answer keeps, since the influences on one value add up to zero.
    """

    participants: Groups
    changes: sparse.csr_array
    uneven: sparse.csr_array
    kept: np.ndarray

    def of_values(self, positions: ArrayLike) -> "Influences":
        """On just these values, in this order."""
        return replace(self, changes=self.changes[:, positions], uneven=self.uneven[:, positions])

    def added_to(self, over_items: Variance, weights: np.ndarray) -> Variance:
        """The variance of the contrasts that `weights[value, contrast]` give, in one study."""
        members = self.participants.members
        is_used = self.changes.astype(bool) @ weights.any(1)
        is_involved = members @ is_used > 0
        if is_involved.sum() < 2 or not np.isfinite(over_items.matrix).all():
            return over_items if len(self.participants.sizes) > 1 else Variance(*(np.nan * part for part in over_items))

        sums = (members @ (self.changes @ weights))[is_involved]
        sums -= sums.mean(0)
        single = self.uneven @ weights
        within = single.T @ single
        added = Variance.positive((sums.T @ sums - within)[None])
        # The jackknife overstates the answers' own noise, which cannot be more than the whole variance over items.
        own_noise = over_items.matrix - Variance.positive(over_items.matrix - within)
        freedom = np.clip([self.kept[is_used].mean() * len(sums)], 1, len(sums) - 1)
        matrix = over_items.matrix + added
        return Variance(matrix, satterthwaite(matrix, [over_items, Variance(own_noise + added, freedom)]))

    def widen(self, over_items: Estimate, weights: np.ndarray) -> Estimate:
        """An estimate that changes by `weights[value]` for each change in a value, with participants random too."""
        variance = Variance(np.reshape(over_items.error**2, (1, 1, 1)), np.reshape(over_items.freedom, 1))
        matrix, freedom = self.added_to(variance, np.nan_to_num(weights).reshape(-1, 1))
        return Estimate(over_items.value, np.sqrt(matrix.item()), freedom.item())


def influences(
    given: Given, answers: np.ndarray, positions: np.ndarray, changes: np.ndarray, kept: np.ndarray, size: int
) -> Influences:
    """From a list of `changes`: each is that of one of the `answers` in the value at one of `size` `positions`."""
    usual = Groups(given.participants[answers], given.conditions[answers])
    uneven = usual.centred(changes[:, None])[:, 0] / np.sqrt(1 - usual.leverage[usual.index])
    shape = len(given.participants), size
    by_answer = np.ones(len(given.participants))
    by_answer[answers] = kept
    whole, less_usual = (sparse.csr_array((own, (answers, positions)), shape=shape) for own in (changes, uneven))
    return Influences(Groups(given.participants), whole, less_usual, by_answer)


def on_deficits(layout: Layout, given: Given, terms: Terms = divergence) -> Influences:
    """On the values [condition, item, window] that compare each damaged cell with `normal`."""
    shape = len(layout.conditions), len(layout.items), len(layout.windows)
    damaged, normal = np.flatnonzero(given.conditions > 0), np.flatnonzero(given.conditions == 0)
    own_cells = given.conditions[damaged] - 1, given.items[damaged], given.windows[damaged]

    # An answer to the intact text is compared with every damaged cell of its item, or of its item and window.
    answer, condition, window = np.indices((len(normal), shape[0], shape[2])).reshape(3, -1)
    if layout.apart:
        is_compared = given.windows[normal][answer] == window
        answer, condition, window = answer[is_compared], condition[is_compared], window[is_compared]
    compared_cells = condition, given.items[normal][answer], window

    positions = np.concatenate([np.ravel_multi_index(cells, shape) for cells in (own_cells, compared_cells)])
    groups = np.repeat([0, 1], [len(damaged), len(answer)])
    return _left_out(given, np.concatenate([damaged, normal[answer]]), positions, groups, 2, shape, terms)


def on_entropies(layout: Layout, given: Given) -> Influences:
    """On the entropy [1, item, 1] of the answers to each intact text."""
    answers = np.flatnonzero(given.conditions == 0)
    return _left_out(given, answers, given.items[answers], 0 * answers, 1, (1, len(layout.items), 1), entropy)


def _left_out(
    given: Given,
    answers: np.ndarray,
    positions: np.ndarray,
    groups: np.ndarray,
    group_count: int,
    shape: tuple[int, int, int],
    terms: Terms,
) -> Influences:
    """Each of the `answers` belongs to one of the `groups` of the value at one of the `positions` in `shape`."""
    size = int(np.prod(shape))
    units = Groups(positions, given.values[answers])
    position_of_unit = np.zeros(len(units.sizes), int)
    position_of_unit[units.index] = positions
    counts = np.array([units.members @ (groups == group).astype(float) for group in range(group_count)])
    sizes = np.array([np.bincount(position_of_unit, own, size) for own in counts])[:, position_of_unit]

    without = np.zeros(len(answers))
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.bincount(position_of_unit, terms(counts, sizes), size)
        for group, one in enumerate(np.eye(group_count)[:, :, None]):
            of_rest = terms(counts, sizes - one)
            of_own = terms(np.maximum(counts - one, 0), sizes - one)
            by_unit = np.bincount(position_of_unit, of_rest, size)[position_of_unit] - of_rest + of_own
            without[groups == group] = by_unit[units.index[groups == group]]
    same_group = Groups(positions, groups)
    changes = -same_group.centred(without[:, None])[:, 0]

    # Where too few answers would be left, they share the value's whole difference from those of the other items.
    table = np.where(np.bincount(positions, minlength=size) > 0, values, np.nan).reshape(shape)
    shared = (table - mean(table, 1)[:, None]).ravel()[positions] / np.sqrt(same_group.own_size)
    is_too_small = np.isnan(changes)
    changes = np.nan_to_num(np.where(is_too_small, shared, changes)).round(12)
    return influences(given, answers, positions, changes, 1 - same_group.leverage[same_group.index], size)


class PooledMeans(CellMeans):
    """The cell means of pooled `values`, one an item and cell, on which the answers have these `influences`."""

    def __init__(self, values: ArrayLike, cells: ArrayLike, items: ArrayLike, influences: Influences) -> None:
        super().__init__(values, cells, items)
        self.influences = influences

    def _variance(self, weights: np.ndarray) -> Variance | None:
        over_items = super()._variance(weights)
        return over_items and self.influences.added_to(over_items, weights)
