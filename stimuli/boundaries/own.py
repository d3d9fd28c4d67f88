"""Wherever the researcher put it in an item of their own."""

from collections.abc import Sequence

from iwproject.errors import Refusal, noop
from stimuli.boundaries import Boundary
from stimuli.science.words import Word


class Own(Boundary):
    name, label, place = "own", noop("Your own"), 9
    method, mark, precedes_capital, is_drawn = "the boundary that the researchers marked", "mark", False, False

    def marker(self, words: Sequence[Word], index: int) -> str:
        raise Refusal("These items came from a sheet; change the sheet and import it again.")
