"""How human a model is, beside how well people agree with each other.

People are split at random into halves. The other half, and the model answering as often as that half, are each
compared with the first, so the ceiling and the model carry the same sampling noise.
"""

from collections import defaultdict

import numpy as np

from analysis.science import jackknife, pooling
from analysis.science.cells import REPEATS, Answers, measure
from analysis.science.clusters import Groups
from analysis.science.matching import prompt_of
from analysis.science.measured import Measured
from analysis.science.study import Pool
from modelruns.science.intervals import Estimate, Resampled, mean, resamples


def halves(people: Answers, rng: np.random.Generator) -> tuple[Answers, Answers]:
    first, second = {}, {}
    for cell, group in people.items():
        dealt, half = pooling.shuffled(group, REPEATS, rng), group.shape[1] // 2
        first[cell], second[cell] = dealt[:, :half], dealt[:, half : 2 * half]
    return first, second


def agreement(pool: Pool, half: Answers, other: Answers, *, is_people: bool) -> Estimate:
    """The overlap of the two groups' answers to a prompt, averaged over each item's prompts.

    `is_people` says whether the `other` group is the other half of the people.
    """
    layout, given = pool.layout, pool.given
    cells = defaultdict(list)
    for cell in layout.cells():
        cells[prompt_of(cell)].append(cell)
    positions = {cell: position for position, own in enumerate(cells.values()) for cell in own}
    prompts = np.reshape([positions[cell] for cell in layout.cells()], (len(layout.items), -1, len(layout.windows)))
    prompt_of_answer = prompts[given.items, given.conditions, given.windows]
    by_prompt = Groups(prompt_of_answer)
    answers_to = np.split(np.argsort(prompt_of_answer), np.bincount(prompt_of_answer, minlength=len(cells)).cumsum())

    overlaps, credits = np.full(len(cells), np.nan), np.zeros(len(given.values))
    for position, own in enumerate(cells.values()):
        first, second = (np.hstack([answers[cell] for cell in own]) for answers in (half, other))
        if first.size and second.size:
            shared = pooling.shared(first, second)
            overlaps[position] = shared.mean()
            credits[answers_to[position]] = _mean_by_unit(first, shared, given.values[answers_to[position]])

    # The overlap is the mean of what the answers share, so an answer moves it as it would any mean: once for each half
    # that it can be in.
    changes = (
        by_prompt.centred(credits[:, None])[:, 0] / np.maximum(by_prompt.own_size - 1, 1) * (2 if is_people else 1)
    )
    kept = 1 - by_prompt.leverage[by_prompt.index]
    influences = jackknife.influences(given, np.arange(len(changes)), prompt_of_answer, changes, kept, len(cells))
    every_item = np.ones(len(layout.items), bool)
    return Measured(overlaps.reshape(len(layout.items), -1), influences).overall_mean(every_item)


def _mean_by_unit(codes: np.ndarray, values: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """For each of the `asked` codes, the mean of the `values` that have it."""
    distinct, numbers = np.unique(np.concatenate([asked, codes.ravel()]), return_inverse=True)
    of_asked, of_codes = np.split(numbers, [len(asked)])
    sums, counts = (np.bincount(of_codes, weights, len(distinct)) for weights in (values.ravel(), None))
    return (sums / np.maximum(counts, 1))[of_asked]


def correlation(pool: Pool, half: Answers, other: Answers, *, is_people: bool) -> Estimate:
    """Pearson's r over items between the two groups' deficits, each item's averaged over its cells."""
    layout = pool.layout
    deficits = measure(layout, half)
    a, b = (mean(mean(own, 2), 0) for own in (deficits, measure(layout, other)))
    known = np.isfinite(a + b).all(1)
    a, b, count = a[known], b[known], int(known.sum())
    if count < 4:
        return Estimate(np.nan, np.nan, np.nan)

    def r(weights: np.ndarray) -> np.ndarray:
        def covariance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            return (weights @ (x * y) - (weights @ x) * (weights @ y)).round(12)

        with np.errstate(divide="ignore", invalid="ignore"):
            return mean(covariance(a, b) / np.sqrt(covariance(a, a) * covariance(b, b)))

    over_items = Resampled(float(r(np.full(count, 1 / count))), r(resamples(count)), count - 2).estimate
    slopes = np.zeros(len(layout.items))
    slopes[known] = _slopes(a, b) + _slopes(b, a) if is_people else _slopes(a, b)
    is_filled = np.isfinite(deficits[..., 0])
    weights = is_filled * (slopes / np.maximum(is_filled.sum((0, 2)), 1))[:, None]
    return jackknife.on_deficits(layout, pool.given).widen(over_items, weights)


def _slopes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How far Pearson's r between `a[item, repeat]` and `b[item, repeat]` moves with each item's `a`, on average."""
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = ((own - own.mean(0)) / own.std(0).round(12) for own in (a, b))
        slopes = (second - (first * second).mean(0) * first) / a.std(0) / len(a)
    return mean(np.where(np.isfinite(slopes), slopes, np.nan))
