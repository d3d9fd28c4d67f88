"""An item's text."""

from collections.abc import Iterable
from dataclasses import dataclass

from stimuli.languages import LANGUAGES


@dataclass(frozen=True)
class Span:
    """The words before the target, each written with its punctuation.

    The last `distance` words follow the boundary, and the word before them ends with `marker`.
    `key` names the place in the article, so variants of one item share their randomness.
    """

    key: str
    language: str
    words: tuple[str, ...]
    distance: int
    marker: str

    @property
    def joiner(self) -> str:
        return LANGUAGES[self.language].joiner

    @property
    def text(self) -> str:
        """The `normal` prompt."""
        return self.joined(self.words)

    def joined(self, words: Iterable[str]) -> str:
        """A word may end in a line break, which then takes the joiner's place."""
        return self.joiner.join(words).replace("\n ", "\n")

    def window(self, length: int) -> str:
        """The last words, led by the marker when they are exactly those after the boundary."""
        marker = (self.marker,) if self.marker and length == self.distance else ()
        return self.joined(marker + self.words[-length:])
