"""After a mark of the researcher's choice."""

from collections.abc import Sequence

from iwproject.errors import noop
from stimuli.boundaries import Boundary
from stimuli.science.words import Word


class Mark(Boundary):
    name, label, place = "mark", noop("A mark of your choice"), 4
    method, mark, precedes_capital = "a chosen punctuation mark", "mark", False

    def marker(self, words: Sequence[Word], index: int) -> str:
        return self.chosen if words[index].trail.endswith(self.chosen) and not words[index].ends_line else ""
