"""The texts that people and models read: an item's window after a context that may be damaged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stimuli.science import randomness
from stimuli.science.design import NORMAL, RANDOM, SHUFFLED, WINDOW_ONLY, Design
from stimuli.science.spans import Span
from stimuli.science.words import without_trail


@dataclass(frozen=True)
class Text:
    """One prompt. The `normal` prompt serves every window and has none."""

    condition: str
    window: int | None
    text: str
    window_start: int | None

    @property
    def context(self) -> str:
        return self.text[: self.window_start]

    @property
    def shown(self) -> str:
        """The window's text."""
        return self.text[len(self.context) :]


def item_prompts(span: Span, design: Design, seed: int, pool: Sequence[str]) -> Iterator[Text]:
    """Every prompt of an item under one seed, `normal` first."""
    yield Text(NORMAL, None, span.text, None)
    for condition in design.conditions:
        yield from damaged(span, condition, design.windows, seed, pool)


def damaged(span: Span, condition: str, windows: Sequence[int], seed: int, pool: Sequence[str]) -> list[Text]:
    """An item's prompts under one damaged condition, in the order of `windows`.

    One permutation, or one list of random words from `pool`, serves all windows.
    """
    length = len(span.words)
    order = np.array(randomness.permutation(length, span.key, seed, SHUFFLED) if condition == SHUFFLED else [], int)
    drawn = []
    if condition == RANDOM:
        drawn = [pool[i] for i in (randomness.numbers(length, span.key, seed, RANDOM) % len(pool)).tolist()]

    shuffled = np.array(span.words, object)[order]

    prompts = []
    for window in windows:
        cut = length - window
        takes_marker = window == span.distance and span.marker
        if condition == WINDOW_ONLY:
            context = ""
        else:
            words = shuffled[order < cut].tolist() if condition == SHUFFLED else drawn[:cut]
            if takes_marker and condition == SHUFFLED:
                words[order[order < cut].argmax()] = span.words[cut - 1].removesuffix(span.marker).rstrip()
            context = without_trail(span.joined(words)) if takes_marker else span.joined([*words, ""])
        prompts.append(Text(condition, window, context + span.window(window), len(context)))
    return prompts
