"""Cloze norms: how often each unit is given after a text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from analysis.science.cells import Cell
from analysis.science.comparison import Row
from analysis.science.matching import PromptKey, prompt_of


def counted(given: Iterable[tuple[Cell, str]]) -> dict[PromptKey, Counter[str]]:
    counts: dict[PromptKey, Counter[str]] = defaultdict(Counter)
    for cell, unit in sorted(given):
        counts[prompt_of(cell)][unit] += 1
    return counts


def _place(prompt: PromptKey) -> Row:
    return dict(zip(("item", "condition", "window"), prompt, strict=True))


def cloze_rows(counts: Mapping[PromptKey, Counter[str]]) -> Iterator[Row]:
    for prompt, own in counts.items():
        total = own.total()
        yield from (_place(prompt) | {"unit": unit, "count": n, "cloze": n / total} for unit, n in own.most_common())


def norm_rows(counts: Mapping[PromptKey, Counter[str]], targets: Mapping[int, str]) -> Iterator[Row]:
    """The entropy is that of the answers given, in nats; fewer answers give less."""
    for prompt, own in counts.items():
        total, target = own.total(), targets.get(prompt[0])
        yield _place(prompt) | {
            "n": total,
            "entropy": sum(n * math.log(total / n) for n in own.values()) / total,
            "predictability": own[target] / total if target else None,
            "unit": own.most_common(1)[0][0],
        }
