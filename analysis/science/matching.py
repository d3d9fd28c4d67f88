"""A model as a group of participants."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from analysis.science import pooling
from analysis.science.cells import REPEATS, Answers, Cell, Codes, Layout, Sizes
from modelruns.science.predictions import Prediction
from stimuli.science.design import NORMAL

PromptKey = tuple[int, str, int | None]


def prompt_of(cell: Cell) -> PromptKey:
    item, condition, window = cell
    return item, condition, None if condition == NORMAL else window


def answers_per_prompt(sizes: Sizes) -> dict[PromptKey, int]:
    totals: dict[PromptKey, int] = defaultdict(int)
    for cell, size in sizes.items():
        totals[prompt_of(cell)] += size
    return totals


class Respondent:
    """Answers prompts as a model would: from its distribution or, without replacement, from its samples."""

    def __init__(self, predictions: Mapping[PromptKey, Prediction], codes: Codes, seed: int | None = None) -> None:
        """`seed` is for matching it to people; without one, its name gives that."""
        self.predictions, self.seed = predictions, seed
        self.codes = {prompt: codes.of(prediction.units) for prompt, prediction in predictions.items()}

    def answer(self, sizes: Sizes, rng: np.random.Generator, repeats: int = REPEATS) -> Answers:
        """As many answers in each cell as `sizes` says, `repeats` times over."""
        left = {prompt: self._draw(prompt, count, repeats, rng) for prompt, count in answers_per_prompt(sizes).items()}
        answers = {}
        for cell, size in sizes.items():
            prompt = prompt_of(cell)
            answers[cell], left[prompt] = left[prompt][:, :size], left[prompt][:, size:]
        return answers

    def _draw(self, prompt: PromptKey, count: int, repeats: int, rng: np.random.Generator) -> np.ndarray:
        prediction, codes = self.predictions[prompt], self.codes[prompt]
        if not prediction.sampled:
            return rng.choice(codes, (repeats, count), p=prediction.weights)
        samples = codes.repeat(prediction.weights)
        if count > len(samples):
            raise ValueError(f"{count} answers cannot be drawn from {len(samples)} samples")
        # One shuffle of the samples serves as many repeats as it has room for.
        room = len(samples) // max(count, 1)
        dealt = pooling.shuffled(samples, -(-repeats // room), rng)
        return dealt[:, : room * count].reshape(len(dealt) * room, count)[:repeats]

    def squared_distances(self, layout: Layout) -> np.ndarray:
        """Σ(p − q)² between `normal` and each damaged prompt, as [condition, item, window]."""
        return np.array(
            [
                [[self._squared(item, condition, window) for window in layout.windows] for item in layout.items]
                for condition in layout.conditions
            ]
        )

    def _squared(self, item: int, condition: str, window: int) -> float:
        a, b = ((self.codes[key], self.predictions[key]) for key in [(item, NORMAL, None), (item, condition, window)])
        if a[1].sampled:
            return pooling.squared_distance(a[0].repeat(a[1].weights)[None], b[0].repeat(b[1].weights)[None]).item()
        return float(np.square(np.bincount(np.r_[a[0], b[0]], np.r_[a[1].weights, -b[1].weights])).sum())


class WrittenAnswers(Respondent):
    """A model's continuations. A prompt with too few of them gets no answers, as if nobody had been shown it."""

    def __init__(self, layout: Layout, written: Iterable[tuple[Cell, str]], codes: Codes, seed: int) -> None:
        counts: dict[PromptKey, Counter[str]] = {prompt_of(cell): Counter() for cell in layout.cells()}
        for cell, unit in written:
            counts[prompt_of(cell)][unit] += 1
        predictions = {
            prompt: Prediction(sorted(own), np.array([own[unit] for unit in sorted(own)], np.int64), True, 0)
            for prompt, own in counts.items()
        }
        super().__init__(predictions, codes, seed)

    def _draw(self, prompt: PromptKey, count: int, repeats: int, rng: np.random.Generator) -> np.ndarray:
        if not 0 < count <= self.predictions[prompt].weights.sum():
            return np.zeros((repeats, 0), np.int64)
        return super()._draw(prompt, count, repeats, rng)
