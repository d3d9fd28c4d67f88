"""Deficits between next-token distributions, for every item, condition, window and seed of a grid."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modelruns.science.divergence import jensen_shannon
from modelruns.science.language_model import Batch, LanguageModel
from modelruns.science.predictions import ItemScore
from modelruns.science.work import digest_of, grid_texts, seeds_of
from stimuli.science.design import Design
from stimuli.science.spans import Span


def deficits(
    model: LanguageModel, spans: Iterable[Span], design: Design, pool: Sequence[str], seeds: int
) -> NDArray[np.float32]:
    """The JS divergence in nats from each span's `normal` prediction, as [item, condition, window, seed].

    Conditions and windows are in the design's order, and seeds run from 0.
    """
    return np.stack([score.deficits for score in score_items(model, spans, design, pool, seeds)])


def score_items(
    model: LanguageModel, spans: Iterable[Span], design: Design, pool: Sequence[str], seeds: int
) -> Iterator[ItemScore]:
    """The next item's batches are built while this one's are scored.

    No batch holds two items, so even an item's rounding errors do not depend on its neighbours.
    """
    with ThreadPoolExecutor(1) as builder:
        ahead = None
        for span in spans:
            ready, ahead = ahead, builder.submit(_prepare, model, span, design, pool, seeds)
            if ready:
                yield _score(model, ready.result())
        if ahead:
            yield _score(model, ahead.result())


@dataclass
class _Item:
    """`families[condition, seed]` counts which run of prompts, one for each window, follows `normal` for that cell."""

    batches: list[Batch]
    families: NDArray[np.int64]
    digest: str
    tokens: int
    unknown_tokens: int


def _prepare(model: LanguageModel, span: Span, design: Design, pool: Sequence[str], seeds: int) -> _Item:
    texts, width, count = grid_texts(span, design, pool, seeds), len(design.windows), itertools.count()
    families = np.empty((len(design.conditions), seeds), np.int64)
    for row, condition in enumerate(design.conditions):
        for seed in seeds_of(condition, seeds):
            families[row, seed:] = next(count)
    prompts = model.encode(texts)
    batches = model.batches([prompts[:1], *(prompts[start : start + width] for start in range(1, len(texts), width))])
    return _Item(list(batches), families, *describe_prompts(model, texts, prompts))


def describe_prompts(model: LanguageModel, texts: Sequence[str], prompts: Sequence[list[int]]) -> tuple[str, int, int]:
    """The texts' digest, their number of tokens, and how many of those are unknown to the model."""
    return digest_of(texts), sum(map(len, prompts)), sum(prompt.count(model.vocabulary.unknown) for prompt in prompts)


def _score(model: LanguageModel, item: _Item) -> ItemScore:
    normal: list[Tensor] = []

    def from_normal(predictions: Tensor) -> Tensor:
        if not normal:
            normal.append(predictions[0].clone())
        return jensen_shannon(predictions, normal[0])

    divergences = torch.cat([piece for batch in item.batches for piece in model.reduce(batch, from_normal)])
    model.check_finite(divergences)
    by_family = divergences[1:].cpu().numpy().reshape(item.families.max() + 1, -1)
    return ItemScore(by_family[item.families].transpose(0, 2, 1), item.digest, item.tokens, item.unknown_tokens)
