"""The power of a design, from whole studies simulated with a model standing in for people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from analysis.science import cells, contrasts
from analysis.science.cells import Layout
from analysis.science.comparison import Row, generator
from analysis.science.matching import Respondent
from analysis.science.measured import Measured
from modelruns.science.intervals import plain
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


def pooled_bank(stand_in: StandIn, windows: Sequence[int], condition: str, answers: int) -> np.ndarray:
    """Deficits [item, repeat, window] between that many answers a cell."""
    layout = Layout(stand_in.items, np.zeros(len(stand_in.items)), [condition], list(windows))
    sizes = dict.fromkeys(product(stand_in.items, [NORMAL, condition], windows), answers)
    repeats = max(MIN_REPEATS, BANK // answers // len(stand_in.items))
    given = stand_in.model.answer(sizes, generator("power", answers, stand_in.items), repeats)
    return cells.measure(layout, given)[0].swapaxes(1, 2)


def scored_bank(scores: np.ndarray, answers: int) -> np.ndarray:
    """Means [item, repeat, window] of that many of `scores[item, window, answer]`, drawn without replacement.

    Each shuffle is dealt out whole, so that the bank has the scores' own mean.
    """
    dealt = generator("power", answers).permuted(np.repeat(scores[:, None], MIN_REPEATS * 2, axis=1), axis=-1)
    hands = scores.shape[-1] // answers
    means = dealt[..., : hands * answers].reshape(*dealt.shape[:-1], hands, answers).mean(-1)
    return means.swapaxes(2, 3).reshape(len(scores), -1, scores.shape[1])


class Simulator:
    """Studies of one design. `banks` is by distance: the boundary's first, then any control's.

    Items answer independently, so a study is a draw from a bank of items that were each answered many times.
    """

    def __init__(self, banks: Mapping[int, np.ndarray], windows: Sequence[int]) -> None:
        self.banks, self.windows, self.rng = banks, list(windows), generator("studies")

    def run(self, items: int, *, fresh: bool = False) -> Row:
        """Each statistic's power to be found above zero, expected value and interval width, with `items` a distance.

        A study uses the bank's items once each unless they are `fresh`: others like them, drawn with replacement.
        """
        values = np.concatenate([self._studies(bank, items, fresh) for bank in self.banks.values()], axis=1)
        distances = np.repeat(list(self.banks), items)
        row: Row = {}
        for name, estimate in contrasts.drop_and_step(
            Measured(values), self.windows, distances, int(distances[0])
        ).items():
            row[f"power_{name}"] = float(estimate.is_above_zero.mean())
            row[f"expected_{name}"] = plain(estimate.value.mean())
            row[f"width_{name}"] = plain(2 * estimate.margin().mean())
        return row

    def _studies(self, bank: np.ndarray, items: int, fresh: bool) -> np.ndarray:
        """[study, item, window]: the scored items once each, then more drawn from them with replacement."""
        scored, repeats = bank.shape[:2]
        once = self.rng.permuted(np.tile(np.arange(scored), (STUDIES, 1)), axis=1)[:, : 0 if fresh else items]
        chosen = np.hstack([once, self.rng.integers(scored, size=(STUDIES, items - once.shape[1]))])
        return bank[chosen, self.rng.integers(repeats, size=chosen.shape)]
