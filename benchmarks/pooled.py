"""How often a verdict on pooled answers is false when participants differ. Run by `make bench-stats`.

Each made-up answer comes from its item's usual distribution or from a flatter one. The chance of the latter varies
with the participant and the item, and with each of them in each cell.
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from analysis.science import contrasts, jackknife, pooling
from analysis.science.cells import Given, Layout
from analysis.science.measured import Measured
from benchmarks.crossed import MOST_FALSE, simulation_error
from modelruns.science.intervals import ALPHA, Estimate

UNITS = 30
WINDOWS = [8, 9, 10, 11, 12]
# The standard deviations of the slopes, in log odds. Those of the levels are as large.
SLOPES = (0.5, 1.5)
# Participants and items. The paper's design has ten lists.
DEFICIT_SIZES = [(10, 20), (20, 10), (20, 50), (100, 50)]
ENTROPY_SIZES = [(12, 8), (12, 32), (48, 8)]
# What a window short of the boundary adds to the log odds of a flat answer, for the power.
PLANTED = 1.0

Tests = Iterator[tuple[str, Estimate, Estimate]]
"""A statistic's name, and its estimates over items alone and with participants too."""


def answers(cell_of: np.ndarray, odds: np.ndarray, slope: float, rng: np.random.Generator) -> np.ndarray:
    """Codes [participant, item], for the cells `cell_of[participant, item]` and their log `odds` of a flat answer."""
    person, item = np.indices(cell_of.shape)
    chance = odds[cell_of]
    for units, spread in ((person, slope), (item, max(slope, 0.5))):
        own = spread * rng.standard_normal((units.max() + 1, len(odds) + 1))
        chance = chance + own[units, cell_of] + own[units, -1]
    usual = rng.geometric(rng.uniform(0.4, 0.9, cell_of.shape[1]), cell_of.shape)
    return np.where(rng.random(cell_of.shape) < expit(chance), rng.integers(UNITS, size=cell_of.shape), usual)


def by_item(codes: np.ndarray, is_own: np.ndarray) -> np.ndarray:
    """[item, answer] of the equally many answers that each item has in a cell."""
    return codes.T[is_own.T].reshape(codes.shape[1], -1)


def deficits(size: tuple[int, int], slope: float, rng: np.random.Generator, planted: float = 0) -> Tests:
    """The paper's design. The cells 0 to 4 are intact, and 5 to 9 damaged."""
    person, item = np.indices(size)
    cell_of = (person + item) % 10
    codes = answers(cell_of, np.array([-2] * 5 + [planted] * 2 + [0] * 3, float), slope, rng)
    normal = by_item(codes, cell_of < 5)
    values = np.stack([pooling.divergence(normal, by_item(codes, cell_of == cell)) for cell in range(5, 10)], 1)

    layout = Layout(list(range(size[1])), np.full(size[1], 10), ["random"], WINDOWS)
    given = Given._make(own.ravel() for own in (person, item, cell_of // 5, cell_of % 5, codes))
    both = Measured(values), Measured(values, jackknife.on_deficits(layout, given))
    step = {8: -1, 9: 2, 11: -2, 12: 1}
    yield "step", *(contrasts.contrast(own, WINDOWS, step, layout.distances == 10) for own in both)
    yield "mean deficit", *(own.overall_mean(layout.distances == 10) for own in both)


def entropies(size: tuple[int, int], slope: float, rng: np.random.Generator) -> Tests:
    """Two versions of each item."""
    person, item = np.indices(size)
    cell_of = (person + item) % 2
    codes = answers(cell_of, np.array([-0.5, -0.5]), slope, rng)
    values = np.stack([pooling.entropy(by_item(codes, cell_of == cell)) for cell in (0, 1)], 1)

    layout = Layout(list(range(values.size)), np.zeros(values.size), [], [0])
    given = Given._make(own.ravel() for own in (person, 2 * item + cell_of, 0 * item, 0 * item, codes))
    both = Measured(values), Measured(values, jackknife.on_entropies(layout, given))
    yield "entropy", *(own.contrast({0: 1, 1: -1}, np.ones(size[1], bool)) for own in both)


def gathered(studies: list[list[tuple[str, Estimate, Estimate]]]) -> Tests:
    """The estimates of many studies as arrays."""
    for found in zip(*studies, strict=True):
        names, *kinds = zip(*found, strict=True)
        yield names[0], *(Estimate(*np.array([(e.value, e.error, e.freedom) for e in own]).T) for own in kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2_000, help="how many to simulate for each case")
    count, rng = parser.parse_args().studies, np.random.default_rng(0)
    print(f"False verdicts on pooled answers; {simulation_error(count)}.")
    print(f"{'statistic':<14}{'people':>7}{'items':>7}{'slopes':>8}{'items alone':>13}{'iwlab':>8}")

    missed = False
    cases = [(deficits, size) for size in DEFICIT_SIZES] + [(entropies, size) for size in ENTROPY_SIZES]
    for study, size in cases:
        for slope in SLOPES:
            for name, *both in gathered([list(study(size, slope, rng)) for _ in range(count)]):
                # A mean deficit is compared with that of a model that equals the population.
                truth = both[0].value.mean() if name == "mean deficit" else 0
                alone, crossed = (np.mean(np.abs(own.value - truth) > own.margin()) for own in both)
                line = f"{name:<14}{size[0]:>7}{size[1]:>7}{slope:>8}{alone:>13.1%}{crossed:>8.1%}"
                if crossed > MOST_FALSE:
                    missed = True
                    line += "  MISSED"
                print(line, flush=True)

    print("Power to find a step where participants do not differ:")
    for size in DEFICIT_SIZES[-2:]:
        planted = PLANTED * np.sqrt(100 / size[0])
        name, *both = next(gathered([list(deficits(size, 0, rng, planted)) for _ in range(count // 4)]))
        alone, crossed = (np.mean(own.p() < ALPHA) for own in both)
        print(f"{name:<14}{size[0]:>7}{size[1]:>7}{0:>8}{alone:>13.0%}{crossed:>8.0%}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
