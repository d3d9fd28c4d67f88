"""What is changed in every span before any condition applies. Each kind is a class in a file of this package."""

from collections.abc import Iterable, Sequence

from iwproject import kinds
from stimuli.languages import Language
from stimuli.science.spans import Span
from stimuli.science.words import Word


class Manipulation(kinds.Kind):
    """This one changes nothing. `method` is its sentence in a report, `short` its name in a figure.

    One that leaves items out says which in `leaves_out`.
    """

    name = label = method = leaves_out = ""
    short = "{boundary.name} boundary"
    needs_capitals = False

    def __init__(self, language: Language, seed: int = 0) -> None:
        self.language, self.seed = language, seed

    def learn(self, digest: str, words: Sequence[Word]) -> None:
        """Called with each article of the corpus, before anything else."""

    def admits(self, span: Span) -> bool:
        return True

    def apply(self, spans: Sequence[Span]) -> Iterable[Span]:
        return spans


MANIPULATIONS = kinds.find(Manipulation)
