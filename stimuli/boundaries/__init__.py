"""What can count as the boundary. Each kind is a class in a file of this package."""

from collections.abc import Collection, Sequence

from iwproject import kinds
from stimuli.languages import Language
from stimuli.science.words import Word


class Boundary(kinds.Kind):
    """`method` ends the report's “The target stood d words after …”; `mark` is what figures call its marker."""

    method: str
    mark: str
    precedes_capital: bool
    keeps_break = False
    is_drawn = True

    def __init__(self, language: Language, conjunctions: Collection[str] = (), chosen: str = "") -> None:
        self.language = language
        self.conjunctions = conjunctions or language.conjunctions
        self.chosen = chosen

    def marker(self, words: Sequence[Word], index: int) -> str:
        """The punctuation after `words[index]` if such a boundary follows it, else ""."""
        raise NotImplementedError


BOUNDARIES = kinds.find(Boundary)
