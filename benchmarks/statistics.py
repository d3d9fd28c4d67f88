"""How often each sentence that iwlab prints is false, over simulated studies. Run by `make bench-stats`.

Every study draws its items afresh from a made-up population, and is judged by the functions behind the results page.
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np

from analysis.measures.scores import every_score
from analysis.science import comparison, contrasts, findings, power, verdicts
from analysis.science.cells import Codes, Layout
from analysis.science.matching import Respondent
from analysis.science.measured import Measured
from benchmarks import readers
from benchmarks.crossed import MOST_FALSE
from modelruns.science import steps, stopping
from modelruns.science.intervals import ALPHA, Estimate
from modelruns.science.predictions import Prediction
from stimuli.science.design import RANDOM, Design

WINDOWS = [8, 9, 10, 11, 12]
UNITS = [str(n) for n in range(200)]
NOT_OFFERED = "not offered"
CURVES = {
    "power law": lambda w: w**-0.7,
    "exponential": lambda w: np.exp(-w / 6),
    "linear": lambda w: 1 - w / 25,
    "sigmoid": lambda w: 1 / (1 + np.exp((w - 6) / 3)),
}
# Distances, windows and items a distance.
GRIDS = [(range(1, 21), range(1, 21), 20), (range(2, 7), range(1, 8), 20), (range(2, 7), range(1, 8), 4)]
Results = Iterator[tuple[str, float]]


def population(shares: tuple[float, ...], items: int, rng: np.random.Generator) -> tuple[Layout, Respondent]:
    """Zipf-like answers. Items differ in how predictable they are and in how much the context matters."""
    said = {}
    for item in range(items):
        zipf = np.arange(1, len(UNITS) + 1) ** -rng.uniform(1, 2.5)
        normal, other = (rng.permutation(zipf) / zipf.sum() for _ in range(2))
        said[item, "normal", None] = Prediction(UNITS, normal, False, 0)
        for window, share in zip(WINDOWS, rng.uniform(0.3, 1.7) * np.array(shares), strict=True):
            said[item, "random", window] = Prediction(UNITS, (1 - share) * normal + share * other, False, 0)
    return Layout(list(range(items)), np.full(items, 10), ["random"], WINDOWS), Respondent(said, Codes())


def decided(estimate: Estimate) -> float:
    """The share of studies that say yes or no."""
    return float(np.mean(estimate.p() < ALPHA))


def papers_design(count: int, rng: np.random.Generator) -> Results:
    """50 items and ten answers a cell. A model's matched deficit is the item's mean over its other repeats.

    The answers are independent, and are judged over items alone. `benchmarks.pooled` has people who differ.
    """
    for shape, curve in CURVES.items():
        layout, model = population(tuple(0.5 * curve(np.array(WINDOWS, float)) / curve(8.0)), 4_000, rng)
        bank = power.pooled_bank(power.StandIn(model, layout.items), WINDOWS, "random", 10)
        chosen = rng.integers(len(bank), size=(count, 50))
        repeats = bank.shape[1]
        values = bank[chosen, rng.integers(repeats, size=chosen.shape)]
        step = contrasts.drop_and_step(Measured(values), WINDOWS, np.full(50, 10), 10)["step"]
        yield f"yes or no, pooled answers, {shape}", decided(step)
        fifty = Layout(list(range(50)), np.full(50, 10), ["random"], WINDOWS)
        less = values - (bank.sum(1)[chosen] - values) / (repeats - 1)
        differ = [verdicts.differences(list(comparison.paired_rows(fifty, [Measured(one)], {}, 1))) for one in less]
        yield f"the participants differ from the model, {shape}", float(np.mean(list(map(bool, differ))))


def scored_design(count: int, rng: np.random.Generator) -> Results:
    """`human-scored`, with a reference that is gated by boundaries and people who are not."""
    for shape, weights in readers.SHAPES.items():
        banks = [readers.bank(weights, distance, rng) for distance in (readers.BOUNDARY, readers.CONTROL)]
        for differ in (False, True):
            studies = [readers.study(banks, differ, rng) for _ in range(count)]
            for measure in studies[0]:
                step = readers.steps(np.stack([study[measure] for study in studies]))
                what = f"yes or no, {measure}" if measure in every_score() else f"{measure} ({NOT_OFFERED})"
                what += f", {shape}"
                if differ:
                    what += ", people differ"
                yield what, decided(step)


def stopped_runs(count: int, rng: np.random.Generator) -> Results:
    """Runs with a margin, which stop at the first stage, later, or for lack of items. Cells are skewed."""
    for levels, margin in ((20, 0.018), (20, 0.013), (20, 0.011), (20, 0.006), (6, 0.06), (6, 0.03), (6, 0.02)):
        design = Design(distances=range(1, levels + 1), windows=range(1, levels + 1), conditions=(RANDOM,))
        distances = np.tile(design.distances, 2_000 // levels)
        lengths = np.array(design.windows, float)
        true_step = np.where(lengths < distances[:, None], 0.03, 0)
        means = 0.4 * CURVES["power law"](lengths) + true_step
        missed = 0
        used = []
        for _ in range(count):
            values = np.empty((0, 1, levels, 1))
            stage = stopping.first_stage(design, distances, margin)
            while stage:
                own = means[stage.first - 1 : stage.last]
                drawn = own * rng.gamma(3, 1 / 3, (len(own), 1)) * rng.gamma(4, 1 / 4, own.shape)
                values = np.concatenate([values, drawn[:, None, :, None]])
                stage = stopping.next_stage(design, distances, values, margin)
            step = steps.on_grid(values[:, 0, :, 0], design.windows, distances[: len(values)])["step"]
            if abs(step.value - 0.03) > step.margin():
                missed += 1
            used.append(len(values))
        yield (
            f"the interval holds the step, {levels} × {levels} until ± {margin} ({np.mean(used):.0f} items)",
            missed / count,
        )


def grid_steps(count: int, curve, grid, rng: np.random.Generator, planted: float = 0) -> Estimate:
    """Items differ much in level, and cells are skewed."""
    levels, windows, items = grid
    distances = np.repeat(levels, items)
    lengths = np.array(windows, float)
    true_step = np.where(lengths < distances[:, None], planted, 0)
    means = 0.4 * curve(lengths) + 0.05 / distances[:, None] + true_step
    values = means * rng.gamma(3, 1 / 3, (count, len(distances), 1)) * rng.gamma(4, 1 / 4, (count, *means.shape))
    return steps.on_grid(values, windows, distances)["step"]


def grids(count: int, rng: np.random.Generator) -> Results:
    for grid in GRIDS:
        for shape, curve in CURVES.items():
            name = f"{len(grid[0])} × {len(grid[1])}, {grid[2]} items a distance, {shape}"
            yield f"a bold step, {name}", decided(grid_steps(count, curve, grid, rng))


def reproductions(count: int, rng: np.random.Generator) -> Results:
    """Each claim of `reproduce` where it is just false: no step, or a third of the step left on either side."""
    curve = CURVES["exponential"]
    grid = GRIDS[1]
    cases = {
        "a boundary effect": ("exp1", 0, 0),
        "it nearly vanishes": ("exp2-no-marker", 0.3, 0.1),
        "no effect": ("untrained", 0.3, -0.1),
        "as with 100 words": ("long-context", 0.3, 0.2),
    }
    for claim, (experiment, *planted) in cases.items():
        runs = {"exp1": 0}
        if experiment != "exp1":
            runs[experiment] = 1
        steps = {
            (run, c): grid_steps(count, curve, grid, rng, planted[run])
            for run in (0, 1)
            for c in ("shuffled", "random")
        }
        wrong = 0
        for study in range(count):
            rows = [
                {"run": run, "condition": condition, "statistic": "step"}
                | Estimate(step.value[study], step.error[study], step.freedom[study]).columns()
                for (run, condition), step in steps.items()
            ]
            found = (one for one in findings.findings({"effects": rows}, runs, "", "en") if one.paper == claim)
            if next(found).verdict in (findings.AGREES, findings.PARTLY):
                wrong += 1
        yield f"reproduce agrees, wholly or partly, with “{claim}”", wrong / count


PARTS = {part.__name__: part for part in (papers_design, scored_design, grids, stopped_runs, reproductions)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--studies", type=int, default=4_000, help="how many to simulate for each case")
    arguments = parser.parse_args()
    missed = False
    for name in arguments.parts or PARTS:
        for what, share in PARTS[name](arguments.studies, np.random.default_rng(0)):
            line = f"{what:<84}{share:>7.1%}"
            has_target = NOT_OFFERED not in what
            if has_target and share > MOST_FALSE:
                missed = True
                line += "  MISSED"
            print(line, flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
