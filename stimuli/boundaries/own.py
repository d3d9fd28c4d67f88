"""Wherever the researcher put it in an item of their own."""

from collections.abc import Sequence

from iwproject.errors import Refusal, noop
from stimuli.boundaries import Boundary
from stimuli.science.words import Word


class Own(Boundary):
    name = "own"
    label = noop("Your own")
    place = 9
    method = "the boundary that the researchers marked"
    mark = "mark"
    precedes_capital = False
    is_drawn = False

    def marker(self, words: Sequence[Word], index: int) -> str:
        raise Refusal("These items came from a sheet; change the sheet and import it again.")
