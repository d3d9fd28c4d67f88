"""What the measures of damaged contexts have in common: the planner can simulate studies of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analysis.measures import Measure

if TYPE_CHECKING:
    from analysis.science.designs import Offer


class WindowedMeasure(Measure):
    """`conditions` is how many a study shows at each window. `script_column` is what `analysis.R` analyses."""

    conditions: int
    script_column: str
    most_planned_answers: int

    def bank(self, offer: "Offer", distance: int, windows: Sequence[int], answers: int) -> np.ndarray:
        """Simulated cells [item, repeat, window] of that many answers: a value each, or a score for each answer."""
        raise NotImplementedError

    def planned_answers(self, samples: int, windows: int) -> Sequence[int]:
        """The numbers of answers in a cell to try, if the stand-in has that many samples of each prompt."""
        raise NotImplementedError

    def samples_needed(self, answers: int, windows: int) -> int:
        """The samples of each prompt that a stand-in needs to give that many answers in each cell."""
        raise NotImplementedError

    def trial_multiple(self, cells: int, distances: int) -> int:
        """A planned study's number of trials is a multiple of this."""
        raise NotImplementedError
