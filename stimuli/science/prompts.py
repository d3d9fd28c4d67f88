"""The texts that people and models read: an item's window after a context that may be damaged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stimuli.science import chance
from stimuli.science.design import NORMAL, RANDOM, SHUFFLED, WINDOW_ONLY, Design
from stimuli.science.words import JOINER, without_trail


@dataclass(frozen=True)
class Span:
    """An item's text: the words before the target, each written with its punctuation.

    The last `distance` words follow the boundary, and the word before them ends with `marker`.
    `key` names the place in the article, so variants of one item share their randomness.
    """

    key: str
    language: str
    words: tuple[str, ...]
    distance: int
    marker: str

    @property
    def text(self) -> str:
        """The `normal` prompt."""
        return JOINER[self.language].join(self.words)

    def window(self, length: int) -> str:
        """The last words, led by the marker when they are exactly those after the boundary."""
        marker = (self.marker,) if self.marker and length == self.distance else ()
        return JOINER[self.language].join(marker + self.words[-length:])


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
    joiner, length = JOINER[span.language], len(span.words)
    order = chance.permutation(length, span.key, seed, SHUFFLED) if condition == SHUFFLED else []
    drawn = []
    if condition == RANDOM:
        drawn = [pool[i] for i in (chance.numbers(length, span.key, seed, RANDOM) % len(pool)).tolist()]

    prompts = []
    for window in windows:
        cut = length - window
        source = list(span.words[:cut])
        takes_marker = window == span.distance and span.marker
        if takes_marker:
            source[-1] = source[-1].removesuffix(span.marker).rstrip()

        if condition == WINDOW_ONLY:
            context = ""
        else:
            words = [source[i] for i in order if i < cut] if condition == SHUFFLED else drawn[:cut]
            context = joiner.join(words)
            context = without_trail(context) if takes_marker else context + joiner
        prompts.append(Text(condition, window, context + span.window(window), len(context)))
    return prompts
