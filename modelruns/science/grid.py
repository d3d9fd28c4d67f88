"""Deficits between next-token distributions, for every item, condition, window and seed of a grid."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modelruns.science.divergence import jensen_shannon
from modelruns.science.language_model import Batch, Family, LanguageModel
from modelruns.science.predictions import ItemScore
from modelruns.science.stopping import lean
from modelruns.science.trees import Tokens
from modelruns.science.work import digest_of, grid_texts, scored_cells, seeds_of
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
    model: LanguageModel,
    spans: Iterable[Span],
    design: Design,
    pool: Sequence[str],
    seeds: int,
    only: Sequence[str] = (),
) -> Iterator[ItemScore]:
    """With `only` some conditions, just the cells that their steps need are scored, and the others are NaN.

    The next lot's batches are built while this one's are scored. On a CPU a lot is one item, so that even its
    rounding errors do not depend on its neighbours. A GPU gets as many as fill a batch.
    """

    def lots() -> Iterator[_Lot]:
        lot: list[_Item] = []
        for span in spans:
            lot.append(_prepare(model, span, lean(design, span.distance, only) if only else design, pool, seeds))
            if not model.shares_batches or sum(item.size for item in lot) + lot[-1].size > model.budget:
                yield _Lot.of(model, lot)
                lot = []
        if lot:
            yield _Lot.of(model, lot)

    coming = lots()
    with ThreadPoolExecutor(1) as builder:
        ahead = builder.submit(next, coming, None)
        while lot := ahead.result():
            ahead = builder.submit(next, coming, None)
            yield from _score(model, lot, design)


@dataclass
class _Item:
    """`families` are `normal`, then runs of prompts, one for each window. `cells[condition, seed]` counts runs."""

    design: Design
    families: list[Family]
    cells: NDArray[np.int64]
    described: tuple[str, int, int]

    @cached_property
    def size(self) -> int:
        return sum(family.size for family in self.families)


@dataclass
class _Lot:
    items: list[_Item]
    batches: list[Batch]

    @classmethod
    def of(cls, model: LanguageModel, items: list[_Item]) -> "_Lot":
        """Every item's `normal` comes first."""
        families = [item.families[0] for item in items] + [family for item in items for family in item.families[1:]]
        return cls(items, list(model.batches(families)))


def _prepare(model: LanguageModel, span: Span, design: Design, pool: Sequence[str], seeds: int) -> _Item:
    texts = grid_texts(span, design, pool, seeds)
    width = len(design.windows)
    count = itertools.count()
    cells = np.empty((len(design.conditions), seeds), np.int64)
    for row, condition in enumerate(design.conditions):
        for seed in seeds_of(condition, seeds):
            cells[row, seed:] = next(count)
    prompts = model.packed(texts)
    families = [prompts[:1], *(prompts[start : start + width] for start in range(1, len(texts), width))]
    return _Item(design, list(map(model.family, families)), cells, describe_prompts(model, texts, prompts))


def describe_prompts(model: LanguageModel, texts: Sequence[str], prompts: Sequence[Tokens]) -> tuple[str, int, int]:
    """The texts' digest, their number of tokens, and how many of those are unknown to the model."""
    tokens = np.concatenate(prompts)
    return digest_of(texts), len(tokens), int((tokens == model.vocabulary.unknown).sum())


def _score(model: LanguageModel, lot: _Lot, design: Design) -> Iterator[ItemScore]:
    count = len(lot.items)
    sizes = [sum(len(family.prompts) for family in item.families[1:]) for item in lot.items]
    owners = torch.as_tensor(np.r_[:count, np.repeat(range(count), sizes)], device=model.device)
    normal = torch.empty(count, model.vocabulary.rows, device=model.device)
    done = 0

    def from_normal(predictions: Tensor) -> Tensor:
        nonlocal done
        normal[done : done + len(predictions)] = predictions[: max(0, count - done)]
        found = jensen_shannon(predictions, normal[owners[done : done + len(predictions)]] if count > 1 else normal)
        done += len(predictions)
        return found

    divergences = torch.cat([piece for batch in lot.batches for piece in model.reduce(batch, from_normal)])
    model.check_finite(divergences)
    for item, own in zip(lot.items, divergences[count:].cpu().split(sizes), strict=True):
        values = np.full((len(design.conditions), len(design.windows), item.cells.shape[1]), np.nan, np.float32)
        by_family = own.numpy().reshape(-1, len(item.design.windows))
        values[scored_cells(design, item.design)] = by_family[item.cells].transpose(0, 2, 1)
        yield ItemScore(values, *item.described)
