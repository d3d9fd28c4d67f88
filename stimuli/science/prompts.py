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
    if condition == SHUFFLED:
        order = np.array(randomness.permutation(length, span.key, seed, SHUFFLED), int)
        shuffled = np.array(span.words, object)[order]
    drawn = []
    if condition == RANDOM:
        places = randomness.numbers(length, span.key, seed, RANDOM) % len(pool)
        drawn = [pool[place] for place in places.tolist()]

    prompts = []
    for window in windows:
        cut = length - window
        # A window that starts at the boundary begins with the marker, so the context must not show it too.
        takes_marker = window == span.distance and span.marker
        if condition == WINDOW_ONLY:
            context = ""
        else:
            if condition == SHUFFLED:
                is_context = order < cut
                words = shuffled[is_context].tolist()
                if takes_marker:
                    place_of_last_word = order[is_context].argmax()
                    words[place_of_last_word] = span.words[cut - 1].removesuffix(span.marker).rstrip()
            else:
                words = drawn[:cut]
            context = without_trail(span.joined(words)) if takes_marker else span.joined([*words, ""])
        prompts.append(Text(condition, window, context + span.window(window), len(context)))
    return prompts
