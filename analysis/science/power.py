"""The power of a design, from whole studies simulated with a model standing in for people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from analysis.science import cells, contrasts
from analysis.science.cells import Layout
from analysis.science.comparison import Row, generator
from analysis.science.intervals import ALPHA, plain
from analysis.science.matching import Respondent
from stimuli.science.design import NORMAL

STUDIES = 1_000
# Answers at each window, over all the bank's items. Small cells are noisier, and so get more repeats.
BANK = 400_000
MIN_REPEATS = 20


@dataclass(frozen=True)
class StandIn:
    """A model and the items that it has scored at one distance."""

    model: Respondent
    items: list[int]


class Simulator:
    """Studies of one design, with that many `answers` in each cell.

    `stand_ins` is by distance: the boundary's first, then any control's.

    Items answer independently, so a study is a draw from a bank of items that were each answered many times.
    """

    def __init__(self, stand_ins: Mapping[int, StandIn], windows: Sequence[int], condition: str, answers: int) -> None:
        self.windows, self.rng = list(windows), generator("power", answers)
        self.banks = {}
        for distance, stand_in in stand_ins.items():
            layout = Layout(stand_in.items, np.full(len(stand_in.items), distance), [condition], self.windows)
            sizes = dict.fromkeys(product(stand_in.items, [NORMAL, condition], windows), answers)
            given = stand_in.model.answer(sizes, self.rng, max(MIN_REPEATS, BANK // answers // len(stand_in.items)))
            self.banks[distance] = cells.measure(layout, given)[0].swapaxes(1, 2)

    def run(self, items: int) -> Row:
        """Each statistic's power, expected value and interval width, with `items` at each distance."""
        values = np.concatenate([self._studies(bank, items) for bank in self.banks.values()], axis=1)
        distances = np.repeat(list(self.banks), items)
        row: Row = {}
        for name, estimate in contrasts.drop_and_step(values, self.windows, distances, int(distances[0])).items():
            row[f"power_{name}"] = float((estimate.p() < ALPHA).mean())
            row[f"expected_{name}"] = plain(estimate.value.mean())
            row[f"width_{name}"] = plain(2 * estimate.margin().mean())
        return row

    def _studies(self, bank: np.ndarray, items: int) -> np.ndarray:
        """[study, item, window]: the scored items once each, then more drawn from them with replacement."""
        scored, repeats = bank.shape[:2]
        once = self.rng.permuted(np.tile(np.arange(scored), (STUDIES, 1)), axis=1)[:, :items]
        chosen = np.hstack([once, self.rng.integers(scored, size=(STUDIES, items - once.shape[1]))])
        return bank[chosen, self.rng.integers(repeats, size=chosen.shape)]
