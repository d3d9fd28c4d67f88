"""How human a model is, beside how well people agree with each other.

People are split at random into halves. The other half, and the model answering as often as that half, are each
compared with the first, so the ceiling and the model carry the same sampling noise.
"""

from collections import defaultdict

import numpy as np

from analysis.science import pooling
from analysis.science.cells import REPEATS, Answers, Layout, measure
from analysis.science.matching import prompt_of
from modelruns.science.intervals import Estimate, Resampled, mean, over_items, resamples


def halves(people: Answers, rng: np.random.Generator) -> tuple[Answers, Answers]:
    first, second = {}, {}
    for cell, group in people.items():
        dealt, half = pooling.shuffled(group, REPEATS, rng), group.shape[1] // 2
        first[cell], second[cell] = dealt[:, :half], dealt[:, half : 2 * half]
    return first, second


def agreement(layout: Layout, half: Answers, other: Answers) -> Estimate:
    """The overlap of the two groups' answers to a prompt, averaged over each item's prompts."""
    cells = defaultdict(list)
    for cell in layout.cells():
        cells[prompt_of(cell)].append(cell)
    overlaps = [
        pooling.overlap(*(np.hstack([answers[cell] for cell in own]) for answers in (half, other))).mean()
        for own in cells.values()
    ]
    return over_items(mean(np.reshape(overlaps, (len(layout.items), -1))))


def correlation(layout: Layout, half: Answers, other: Answers) -> Estimate:
    """Pearson's r over items between the two groups' deficits, each item's averaged over its cells."""
    a, b = (mean(mean(measure(layout, answers), 2), 0) for answers in (half, other))
    known = np.isfinite(a + b).all(1)
    a, b, count = a[known], b[known], int(known.sum())
    if count < 4:
        return Estimate(np.nan, np.nan, np.nan)

    def r(weights: np.ndarray) -> np.ndarray:
        def covariance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            return (weights @ (x * y) - (weights @ x) * (weights @ y)).round(12)

        with np.errstate(divide="ignore", invalid="ignore"):
            return mean(covariance(a, b) / np.sqrt(covariance(a, a) * covariance(b, b)))

    return Resampled(float(r(np.full(count, 1 / count))), r(resamples(count)), count - 2).estimate
