"""What is changed in every span before any condition applies. Each kind is a class in a file of this package."""

from collections.abc import Iterable, Sequence

from iwproject import kinds
from stimuli.languages import Language
from stimuli.science.spans import Span
from stimuli.science.words import Word


class Manipulation(kinds.Kind):
    """The base class changes nothing. `method` is a sentence for the report, and `short` is the name in figures.

    A manipulation that does not admit every item says which it leaves out in `leaves_out`.
    """

    name = label = method = leaves_out = ""
    short = "{boundary.name} boundary"
    needs_capitals = False

    def __init__(self, language: Language, seed: int = 0) -> None:
        self.language = language
        self.seed = seed

    def learn(self, digest: str, words: Sequence[Word]) -> None:
        """Called with each article of the corpus, before anything else."""

    def admits(self, span: Span) -> bool:
        return True

    def apply(self, spans: Sequence[Span]) -> Iterable[Span]:
        return spans


MANIPULATIONS = kinds.find(Manipulation)
