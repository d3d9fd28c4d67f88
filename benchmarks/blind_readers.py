"""How often readers who cannot see a boundary get a verdict on real text. Run by `make bench-stats`.

A blind reader is GPT-2 given only the last few words, in small letters and without punctuation. Any step that it
shows is a bias. A blind reference cannot see the boundary either, so the step under it comes from the items.
"""

import sys
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial.distance import jensenshannon

from analysis.measures.scores import every_score
from analysis.science.main_question import BLIND_STEP
from benchmarks import real_items
from benchmarks.real_items import GPT2, INTACT, MODELS, Item, Predictions, Reader
from benchmarks.real_studies import (
    HUMAN_SCORED,
    HUMAN_SHORT,
    WINDOWS,
    Case,
    says_yes,
    score,
    step_of,
    with_step,
    written,
)
from modelruns.science.intervals import Estimate

PEOPLE = Reader(GPT2, blind_words=4), Reader(GPT2, blind_words=8)
BLIND_REFERENCE = Reader(GPT2, blind_words=4)
MOST_FALSE = 0.06


def false_verdicts(studies: Estimate, least: float = BLIND_STEP) -> float:
    """The share that say yes, or that the effect is the opposite."""
    return says_yes(studies, least) + float(np.mean(studies.value + studies.margin() < 0))


def exact_deficits(predictions: Predictions, reader: Reader, items: Sequence[Item]) -> np.ndarray:
    """The paper's deficit [item, window] between whole distributions, which needs no reference."""
    said = (predictions.of(reader, batch) for batch in real_items.batches(items))
    return np.hstack([[jensenshannon(one[INTACT], one[window], axis=1) ** 2 for window in WINDOWS] for one in said]).T


def main() -> None:
    predictions, count = real_items.options(__doc__)
    items = real_items.fresh(count)
    references = [*map(Reader, MODELS), BLIND_REFERENCE]
    cases = [Case(people, reference, name) for name, reference, people in product(every_score(), references, PEOPLE)]
    scores = score(predictions, items, cases)
    print(f"{len(items):,} items of {len({item.article for item in items}):,} articles.")
    print("A step's interval is the sampling error of these items. The range of false verdicts spans that interval.")
    missed = False
    for case in cases:
        step = scores[case].step()
        added = scores[case].expected - scores[case._replace(reference=BLIND_REFERENCE)].expected
        print(f"{case.measure}, scored by {case.reference}, answered by {case.people}")
        print(f"  step {written(step)}, of which the reference adds {written(step_of(items, added))}")
        if case.reference == BLIND_REFERENCE:
            continue
        for size in (HUMAN_SHORT, HUMAN_SCORED):
            studies = scores[case].studies(size)
            possible = np.linspace(step.value - step.margin(), step.value + step.margin(), 9)
            shares = [false_verdicts(with_step(studies, step.value, other)) for other in possible]
            line = f"  {size}: false in {false_verdicts(studies):.1%} ({min(shares):.1%} to {max(shares):.1%})"
            line += f"; against zero {false_verdicts(studies, 0):.1%}"
            line += f"; against zero without any bias {false_verdicts(with_step(studies, step.value, 0), 0):.1%}"
            if false_verdicts(studies) > MOST_FALSE:
                missed = True
                line += "  MISSED"
            print(line, flush=True)
    for reader in (Reader(GPT2), PEOPLE[0]):
        step = step_of(items, exact_deficits(predictions, reader, items))
        print(f"exact JS divergence, answered by {reader}: step {step.value:.4f} ± {step.margin():.4f}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
