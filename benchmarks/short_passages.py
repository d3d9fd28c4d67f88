"""How `human-short` was chosen on some articles, and its power on the others. Run by `make bench-stats`.

GPT-2 stands in for people. It shares its predictions with `benchmarks.blind_readers`.
"""

import sys
from itertools import product

from analysis.science.power import WANTED_POWER
from benchmarks import real_items
from benchmarks.real_items import DESIGN, GPT2, MODELS, SMOL, Predictions, Reader
from benchmarks.real_studies import HUMAN_SCORED, HUMAN_SHORT, Case, Scores, Size, says_yes, score, with_step, written
from humanstudy.payments import money
from humanstudy.science.lists import USUAL_TRIALS
from stimuli.science.design import PRESETS

SPANS = (12, 20, 30)
# More items would need a larger corpus than many labs have.
SIZES = Size(250, 2), Size(250, 3), Size(400, 2)
MOST_COST = 0.25
MAIN = Case(Reader(GPT2), Reader(SMOL))


def cost(span: int, size: Size) -> float:
    """The minutes that are paid for, as a share of `human-scored`'s."""
    usual = HUMAN_SCORED.participants * money.usual_minutes(USUAL_TRIALS, PRESETS["human-scored"].span)
    return size.participants * money.usual_minutes(USUAL_TRIALS, span) / usual


def choose(predictions: Predictions) -> tuple[int, Size]:
    """The span and size with the most power within the cost. Every span is cut from the same items."""
    items = real_items.draw(real_items.corpus()[: real_items.ARTICLES_FOR_CHOOSING], max(SPANS))
    print(f"Choosing, on {len(items)} items of {real_items.ARTICLES_FOR_CHOOSING} articles")
    affordable = {}
    for span in SPANS:
        scores = score(predictions, [item.shortened(span) for item in items], [MAIN])[MAIN]
        for size in SIZES:
            if cost(span, size) <= MOST_COST:
                found = affordable[span, size] = says_yes(scores.studies(size))
                step = written(scores.step())
                print(f"  {span} words, {size}: step {step}, power {found:.1%}, cost {cost(span, size):.1%}")
    return max(affordable, key=affordable.__getitem__)


def report(what: str, scores: Scores, people_differ_by: float = 0) -> float:
    """Print the power, with its range over the interval of the items' step, and return it."""
    step, studies = scores.step(), scores.studies(HUMAN_SHORT, people_differ_by)
    found, low, high = (
        says_yes(with_step(studies, step.value, step.value + side * step.margin())) for side in (0, -1, 1)
    )
    print(f"  {what:<64}step {written(step)}, power {found:.1%} ({low:.1%} to {high:.1%})", flush=True)
    return found


def main() -> None:
    predictions, count = real_items.options(__doc__)
    chosen = choose(predictions)
    items = real_items.fresh(count)
    articles = len({item.article for item in items})
    print(f"Confirming human-short, on {len(items):,} items of {articles:,} other articles")
    references = [Reader(model) for model in MODELS if model != GPT2]
    cases = [Case(MAIN.people, *other) for other in product(references, ("log_odds", "surprisal"))]
    scores = score(predictions, items, cases)
    found = {case: report(f"{case.reference}, {case.measure}", scores[case]) for case in cases}
    step = scores[MAIN].step().value
    report(f"{MAIN.reference}, people's own steps have an SD of {step:.2f}", scores[MAIN], step)
    if chosen != (DESIGN.span, HUMAN_SHORT):
        sys.exit("MISSED: the preset is the design that was chosen")
    if found[MAIN] < WANTED_POWER:
        sys.exit("MISSED: 80% power")


if __name__ == "__main__":
    main()
