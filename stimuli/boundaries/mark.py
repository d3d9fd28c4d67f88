"""After a mark of the researcher's choice."""

from collections.abc import Sequence

from iwproject.errors import noop
from stimuli.boundaries import Boundary
from stimuli.science.words import Word


class Mark(Boundary):
    name = "mark"
    label = noop("A mark of your choice")
    place = 4
    method = "a chosen punctuation mark"
    mark = "mark"
    precedes_capital = False

    def marker(self, words: Sequence[Word], index: int) -> str:
        return self.chosen if words[index].trail.endswith(self.chosen) and not words[index].ends_line else ""
