"""How often a verdict is false when participants and items both differ in what each cell does to them.

Run by `make bench-stats`. All answers are made up, and no case has an effect.
"""

import argparse
import sys
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from analysis.science.crossed import CellMeans
from modelruns.science.intervals import ALPHA

MOST_FALSE = 0.06
# The standard deviation of participants' levels and of items' levels. That of the residual is 1.
LEVEL = 0.6
# Participants and items.
SIZES = [(12, 8), (12, 32), (48, 8), (24, 24)]
MAIN_EFFECT, INTERACTION = [[1, 1, -1, -1]], [[1, -1, -1, 1]]
THREE_LEVELS = [[1, -1, 0], [1, 0, -1]]


class Slopes(NamedTuple):
    """The standard deviations of each participant's and each item's own departure in each cell.

    With `only_tested`, they depart in the tested contrast alone, which a model with one variance for all cells misses.
    """

    participants: float
    items: float
    only_tested: bool = False


SLOPES = [Slopes(0, 0), Slopes(0.3, 0.3), Slopes(0.7, 0), Slopes(0, 0.7), Slopes(0.7, 0.7), Slopes(0.5, 0.5, True)]
# The share of answers that are yes.
OUTCOMES = {"continuous": None, "yes 50%": 0.5, "yes 5%": 0.05}


class Design(NamedTuple):
    """Who answers which item in which cell, and the `contrasts[contrast, cell]` that are tested together."""

    participants: np.ndarray
    items: np.ndarray
    cells: np.ndarray
    contrasts: np.ndarray

    def means(self, values: np.ndarray) -> CellMeans:
        return CellMeans(values, self.cells, self.items, self.participants)

    def only(self, kept: np.ndarray) -> "Design":
        return Design(self.participants[kept], self.items[kept], self.cells[kept], self.contrasts)


# Each gives the cell in which a participant answers an item.
DESIGNS: dict[str, tuple[Callable[[np.ndarray, np.ndarray], np.ndarray], list[list[int]]]] = {
    "two levels": (lambda person, item: (person + item) % 2, [[1, -1]]),
    "three levels": (lambda person, item: (person + item) % 3, THREE_LEVELS),
    "2 × 2, main effect": (lambda person, item: (person + item) % 4, MAIN_EFFECT),
    "2 × 2, interaction": (lambda person, item: (person + item) % 4, INTERACTION),
    "mixed, between items": (lambda person, item: item // 2 % 2 * 2 + (person + item) % 2, MAIN_EFFECT),
    "mixed, between participants": (lambda person, item: person // 2 % 2 * 2 + (person + item) % 2, MAIN_EFFECT),
    "three levels between items": (lambda _person, item: item % 3, THREE_LEVELS),
    "boundary, two distances": (lambda person, item: item // 2 % 2 * 2 + (person + item) % 2, INTERACTION),
    "boundary, five windows": (lambda person, item: (person + item) % 5, [[-1, 2, 0, -2, 1]]),
}


def design(name: str, participants: int, items: int) -> Design:
    """Everybody answers every item once."""
    cell_of, contrasts = DESIGNS[name]
    person, item = np.indices((participants, items)).reshape(2, -1)
    return Design(person, item, cell_of(person, item), np.array(contrasts, float))


def with_gaps(participants: int, items: int, rng: np.random.Generator) -> Design:
    """A 2 × 2 in which one list has lost two people and another has two too many, and a tenth of answers is missing."""
    whole = design("2 × 2, main effect", participants + 8, items)
    left_out = [0, 4, *(participants + np.array([0, 2, 3, 4, 6, 7]))]
    return whole.only(~np.isin(whole.participants, left_out) & (rng.random(len(whole.cells)) > 0.1))


def sparse(participants: int, items: int, rng: np.random.Generator) -> Design:
    """Two levels and eight times the items, each with one answer a cell from anybody on the right list."""
    whole = design("two levels", participants, 8 * items)
    places = rng.random((participants // 2, 2, 8 * items)).argsort(0)
    return whole.only(places.ravel() == 0)


def answers(design: Design, slopes: Slopes, count: int, rng: np.random.Generator) -> np.ndarray:
    """Normal values [study, answer] with no effect."""
    tested = design.contrasts[0] / np.abs(design.contrasts[0]).max()
    patterns = tested[:, None] if slopes.only_tested else np.eye(len(tested))
    values = rng.standard_normal((len(design.cells), count))
    for units, slope in ((design.participants, slopes.participants), (design.items, slopes.items)):
        size = units.max() + 1
        own = slope * patterns @ rng.standard_normal((size, patterns.shape[1], count))
        values += (own + LEVEL * rng.standard_normal((size, 1, count)))[units, design.cells]
    return values.T


def false_verdicts(design: Design, slopes: Slopes, count: int, rng: np.random.Generator) -> dict[str, float]:
    """By outcome. An answer is yes if its normal value lies in the lowest share of its cell's distribution."""
    values = answers(design, slopes, count, rng)
    tested = design.contrasts[0, design.cells] / np.abs(design.contrasts[0]).max()
    slope_variance = (slopes.participants**2 + slopes.items**2) * (tested**2 if slopes.only_tested else 1)
    standard = values / np.sqrt(1 + 2 * LEVEL**2 + slope_variance)
    found = {}
    for outcome, share in OUTCOMES.items():
        test = design.means(values if share is None else standard < ndtri(share)).joint(design.contrasts)
        found[outcome] = float(np.mean(test.p() < ALPHA))
    return found


def simulation_error(count: int) -> str:
    error = 100 * np.sqrt(ALPHA * (1 - ALPHA) / count)
    return f"{count:,} studies a case: a share near 5% has a standard error of {error:.2f} points"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=10_000, help="how many to simulate for each case")
    count, rng = parser.parse_args().studies, np.random.default_rng(0)
    print(f"False verdicts in percent; {simulation_error(count)}.")
    print(
        "The columns of each outcome have these slopes of participants and of items (* in the tested contrast alone):"
    )
    print(", ".join(f"{one.participants} and {one.items}{'*' if one.only_tested else ''}" for one in SLOPES))
    print(f"{'design':<29}{'people':>6}{'items':>6}", *(f"| {outcome:<23}" for outcome in OUTCOMES))

    cases = [(name, design(name, *size)) for name, size in product(DESIGNS, SIZES)]
    cases += [("2 × 2 with gaps", with_gaps(*size, rng)) for size in SIZES]
    cases += [("one answer an item and cell", sparse(*size, rng)) for size in SIZES]
    missed = False
    for name, own in cases:
        found = [false_verdicts(own, slopes, count, rng) for slopes in SLOPES]
        columns = ["| " + " ".join(f"{100 * one[outcome]:.1f}" for one in found) for outcome in OUTCOMES]
        if max(share for one in found for share in one.values()) > MOST_FALSE:
            missed = True
            columns.append("MISSED")
        print(f"{name:<29}{len(set(own.participants)):>6}{len(set(own.items)):>6}", *columns, flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
