"""How often the analysis is wrong, over simulated studies of the paper's design. Run by `make bench-stats`.

Every study draws 50 items afresh from a made-up population, samples 100 participants, and goes through the
functions behind the results page. A case's true value is the statistic's mean over studies like it.
"""

import argparse
import sys

import numpy as np
from tqdm import trange

from analysis.science import boundary, cells, comparison
from analysis.science.cells import Codes, Layout
from analysis.science.matching import Respondent
from analysis.science.power import Simulator, StandIn
from modelruns.science.predictions import Prediction

WINDOWS = [8, 9, 10, 11, 12]
LENGTHS = list(range(1, 21))
UNITS = [str(n) for n in range(200)]
STATISTICS = ("effect", "drop", "step")
# The share of an item's probability that moves to other answers, by window. The deficit is nearly linear in it.
CASES = {
    "null": (0, 0, 0, 0, 0),
    "smooth decay": (0.5, 0.47, 0.44, 0.41, 0.38),
    "weak boundary": (0.46, 0.45, 0.39, 0.38, 0.37),
    "strong boundary": (0.56, 0.55, 0.37, 0.35, 0.34),
}
PLANNED_ITEMS = 3_000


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


def one_study(shares: tuple[float, ...], with_model: bool, rng: np.random.Generator) -> dict[str, comparison.Row]:
    layout, model = population(shares, 50, rng)
    answers = model.answer(dict.fromkeys(layout.cells(), 10), rng, 1)
    people = comparison.Source("human", layout, answers)
    rows = {row["statistic"]: row for row in people.effect_rows()}
    if with_model:
        matched = comparison.Source(f"model {rng.integers(2**32)}", layout, answers, model)
        rows |= {f"difference in {row['statistic']}": row for row in comparison.difference_rows(people, matched, 1)}
    return rows


def null_grid(items: int, rng: np.random.Generator) -> float:
    """The p value of a grid whose items and cells differ much, but not by window or distance."""
    distances = np.repeat(LENGTHS, items)
    values = rng.gamma(3, size=(len(distances), 1, 1)) * rng.gamma(8, size=(len(distances), len(LENGTHS), 1))
    return boundary.resampled_effect(values, LENGTHS, distances, seeds=True)[0].estimate.p()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1_000, help="a case")
    count = parser.parse_args().studies
    missed = []

    def report(what: str, share: float, low: float, high: float, beside: str = "") -> None:
        missed.append(not low <= share <= high)
        print(f"  {what:<58}{share:>7.1%}{beside}{'  MISSED' * missed[-1]}", flush=True)

    for number, (case, shares) in enumerate(CASES.items()):
        rng, with_model = np.random.default_rng(number), case == "weak boundary"
        found = [one_study(shares, with_model, rng) for _ in trange(count, desc=case, leave=False, disable=None)]
        significant = {name: float(np.mean([study[name]["p"] < 0.05 for study in found])) for name in found[0]}
        print(f"{case} ({count:,} studies; the model is matched {cells.REPEATS} times)" if with_model else case)

        untrue = {"null": ["drop", "step"], "smooth decay": ["step"]}.get(case, [])
        for name in untrue + [f"difference in {name}" for name in (*STATISTICS, "mean deficit")] * with_model:
            report(f"false positives, {name}", significant[name], 0, 0.07)
        for name in STATISTICS:
            value, low, high = np.array([[study[name][k] for k in ("value", "low", "high")] for study in found]).T
            covered = float(np.mean((low <= value.mean()) & (value.mean() <= high)))
            report(f"coverage, {name} (true value {value.mean():.3f})", covered, 0.92, 0.98)
        layout, model = population(shares, PLANNED_ITEMS, rng)
        planned = Simulator({10: StandIn(model, layout.items)}, WINDOWS, "random", 10).run(50)
        for name in STATISTICS[1:]:
            seen = significant[name]
            report(
                f"predicted power, {name}", planned[f"power_{name}"], seen - 0.1, seen + 0.1, f" (observed {seen:.1%})"
            )
    print("a model's grid")
    for items in (2, 20):
        rng = np.random.default_rng(items)
        share = float(np.mean([null_grid(items, rng) < 0.05 for _ in range(count)]))
        report(f"false positives, effect, {items} items a distance", share, 0, 0.07)
    sys.exit(any(missed))


if __name__ == "__main__":
    main()
