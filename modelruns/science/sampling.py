"""Sampling at temperature 1 from a model's whole distribution, on its device. Only the drawn tokens leave it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modelruns.science.searches import Search
from modelruns.science.trees import Ending
from stimuli.science import randomness

# Probabilities are summed as whole multiples of this. Sums in float32 would lose the rare tokens, and Apple's GPUs
# have no float64. A sum over 8,000 distributions still fits in 64 bits.
QUANTUM = 2.0**-50


def uniform_numbers(samples: int, tokens: int, *key: str | int) -> NDArray[np.float64]:
    """A number from 0 to 1 for each token that each sample may write. They depend on the `key` alone."""
    return ((randomness.numbers(samples * tokens, *key) >> 11) / 2**53).reshape(samples, tokens)


def can_draw(distribution: Tensor) -> bool:
    return bool(distribution.max() >= QUANTUM)


def draw(distributions: Tensor, rows: Sequence[int], numbers: NDArray[np.float64]) -> list[int]:
    """The token that each uniform number picks from its row of `distributions`. A row may sum to less than 1."""
    width = distributions.shape[1]
    cumulative = (distributions / QUANTUM).long().flatten().cumsum_(0)
    bounds = np.append(0, cumulative[width - 1 :: width].cpu().numpy())
    starts = bounds[:-1][rows]
    totals = np.diff(bounds)[rows]
    picked = starts + np.minimum((numbers * totals).astype(np.int64), totals - 1)
    places = torch.searchsorted(cumulative, torch.as_tensor(picked, device=distributions.device), right=True)
    return [place % width for place in places.tolist()]


def sample(
    first: Tensor, numbers: NDArray[np.float64], is_finished: Callable[[Ending], bool], at_once: int
) -> Search[list[Ending]]:
    """The tokens of one sample for each row of `numbers`, starting from the distribution `first`.

    A sample goes on until it `is_finished` or has used all its numbers. Samples that have written the same tokens go
    on together, and the model is asked about `at_once` such groups at a time.
    """
    written: list[Ending] = [()] * len(numbers)
    waiting: dict[Ending, list[int]] = defaultdict(list)
    groups = [list(range(len(numbers)))]
    distributions = first[None]
    while True:
        samples = [index for group in groups for index in group]
        rows = [row for row, group in enumerate(groups) for _ in group]
        tokens = draw(distributions, rows, numbers[samples, [len(written[index]) for index in samples]])
        for index, token in zip(samples, tokens, strict=True):
            written[index] += (token,)
            if len(written[index]) < numbers.shape[1] and not is_finished(written[index]):
                waiting[written[index]].append(index)
        if not waiting:
            return written
        # The latest groups go on first, while the model still remembers their tokens.
        groups = [waiting.popitem()[1] for _ in range(min(at_once, len(waiting)))]
        distributions = yield [written[group[0]] for group in groups]
