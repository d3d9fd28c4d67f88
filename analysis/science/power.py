"""The power of a design, from whole studies simulated with a model standing in for people."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from analysis.science import cells, contrasts
from analysis.science.cells import Layout
from analysis.science.comparison import Row, generator
from analysis.science.main_question import BLIND_STEP, STEP
from analysis.science.matching import Respondent
from analysis.science.measured import Measured, Scored
from humanstudy.science.lists import USUAL_TRIALS
from modelruns.science.intervals import Estimate, plain
from stimuli.science.design import NORMAL

WANTED_POWER = 0.8
STUDIES = 1_000
# Answers at each window, over all the bank's items. Small cells are noisier, and so get more repeats.
BANK = 400_000
MIN_REPEATS = 20
# Studies of a design get the full test until they have this many answers in all.
TESTED_ANSWERS = 150_000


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
    """Cells [item, repeat, window, answer] of that many of `scores[item, window, answer]`, drawn without replacement.

    Each shuffle is dealt out whole, so that the bank has the scores' own mean.
    """
    dealt = generator("power", answers).permuted(np.repeat(scores[:, None], MIN_REPEATS * 2, axis=1), axis=-1)
    hands = scores.shape[-1] // answers
    by_hand = dealt[..., : hands * answers].reshape(*dealt.shape[:-1], hands, answers)
    return by_hand.swapaxes(2, 3).reshape(len(scores), -1, scores.shape[1], answers)


def participants(shape: Sequence[int], trials: int) -> np.ndarray:
    """Who gives each answer [item, window, answer], if everybody has that many trials on a study's usual lists."""
    items, windows, _answers = shape
    item, window, answer = np.indices(shape)
    blocks = math.ceil(items / trials)
    place, block = np.divmod(item, blocks)
    turn = (window - place) % windows
    return (answer * windows + turn) * blocks + block


def tested(scores: np.ndarray, windows: Sequence[int], distances: np.ndarray, trials: int) -> dict[str, Estimate]:
    """The drop and step of `scores[study, item, window, answer]`, as the results page tests them."""
    shape = scores.shape[1:]
    item, window, _answer = np.indices(shape).reshape(3, -1)
    measured = Scored(scores.reshape(len(scores), -1), participants(shape, trials).ravel(), item, window, shape[:2])
    return contrasts.drop_and_step(measured, windows, distances, int(distances[0]))


class Draw(NamedTuple):
    """The places [study, item] in one bank of the cells that studies consist of."""

    items: np.ndarray
    repeats: np.ndarray


class Simulator:
    """Studies of one design. `banks` is by distance: the boundary's first, then any control's.

    Items answer independently, so a study is a draw from a bank of items that were each answered many times. Pooled
    deficits are tested over items: the results also allow for participants, but a model's answers do not differ by
    participant.
    """

    # A study says yes if its step's whole interval is above this.
    least_step = 0.0

    def __init__(self, banks: Mapping[int, np.ndarray], windows: Sequence[int]) -> None:
        self.banks, self.windows, self.rng = banks, list(windows), generator("studies")

    def run(self, items: int, *, trials: int = USUAL_TRIALS, fresh: bool = False) -> Row:
        """Each statistic's power to get a yes, expected value and interval width, with `items` a distance.

        A study uses the bank's items once each unless they are `fresh`: others like them, drawn with replacement.
        """
        draws = [self._draw(bank, items, fresh) for bank in self.banks.values()]
        values = np.hstack([bank[draw] for bank, draw in zip(self.banks.values(), draws, strict=True)])
        distances = np.repeat(list(self.banks), items)
        estimates = contrasts.drop_and_step(Measured(values), self.windows, distances, int(distances[0]))
        row: Row = {}
        for name, margins in self._margins(estimates, draws, distances, trials).items():
            lower_ends = estimates[name].value - margins
            row[f"power_{name}"] = float(np.mean(lower_ends > (self.least_step if name == STEP else 0)))
            row[f"expected_{name}"] = plain(estimates[name].value.mean())
            row[f"width_{name}"] = plain(2 * margins.mean())
        return row

    def _margins(
        self, over_items: Mapping[str, Estimate], draws: list[Draw], distances: np.ndarray, trials: int
    ) -> dict[str, np.ndarray]:
        """Half of each study's 95% interval."""
        return {name: estimate.margin() for name, estimate in over_items.items()}

    def _draw(self, bank: np.ndarray, items: int, fresh: bool) -> Draw:
        """The scored items once each, then more drawn from them with replacement."""
        scored, repeats = bank.shape[:2]
        once = self.rng.permuted(np.tile(np.arange(scored), (STUDIES, 1)), axis=1)[:, : 0 if fresh else items]
        chosen = np.hstack([once, self.rng.integers(scored, size=(STUDIES, items - once.shape[1]))])
        return Draw(chosen, self.rng.integers(repeats, size=chosen.shape))


class ScoredSimulator(Simulator):
    """Studies with a score for each answer, which are tested with participants and items both random.

    That test is too slow for every study of every design. It changes only a study's interval, so it is made on the
    first studies, and the other intervals are those over items, widened by as much as these were on average.
    """

    least_step = BLIND_STEP

    def __init__(self, banks: Mapping[int, np.ndarray], windows: Sequence[int]) -> None:
        super().__init__({distance: bank.mean(-1) for distance, bank in banks.items()}, windows)
        self.scores = list(banks.values())

    def _margins(
        self, over_items: Mapping[str, Estimate], draws: list[Draw], distances: np.ndarray, trials: int
    ) -> dict[str, np.ndarray]:
        study_size = len(distances) * self.scores[0][0, 0].size
        count = min(STUDIES, math.ceil(TESTED_ANSWERS / study_size))
        pairs = zip(self.scores, draws, strict=True)
        scores = np.hstack([bank[draw.items[:count], draw.repeats[:count]] for bank, draw in pairs])
        found = {}
        for name, estimate in tested(scores, self.windows, distances, trials).items():
            exact, quick = estimate.margin(), over_items[name].margin()
            widening = exact.sum() / (quick[:count].sum() or 1)
            found[name] = np.concatenate([exact, quick[count:] * widening])
        return found
