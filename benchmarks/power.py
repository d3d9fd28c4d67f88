"""The power of `human-scored` on real text, with GPT-2 standing in for people and another model as the reference.

Run by `make bench-stats`. It takes about 45 minutes of one core, and can be resumed if it is given `--data`.
The target of 80% power is held by `human-short`, in `benchmarks.short_passages`.
"""

import argparse
from itertools import product

from django.core.management import call_command

from benchmarks.site import DATA, site

CORPUS = DATA / "corpora/en.jsonl"
PEOPLE = "openai-community/gpt2"
REFERENCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
ITEMS = 250
ANSWERS = 5_000
SCORED_ITEMS = 350


def measure(scored_items: int, reference: str) -> None:
    from analysis import needed_runs
    from analysis.measures.scores import SCORED_ANSWERS, every_score
    from analysis.science import power
    from analysis.science.designs import PLANNED_MEASURES, Offer, Plan
    from modelruns import results
    from stimuli.models import Corpus, StimulusSet

    if not Corpus.objects.exists():
        call_command("import_corpus", "en", CORPUS, "--language", "en")
        call_command("make_stimuli", "s", "--corpus", "en", "--preset", "human-scored", "--items", scored_items)
    stimuli = StimulusSet.objects.get()
    run = needed_runs.patiently(needed_runs.scored, stimuli, PEOPLE, samples=SCORED_ANSWERS)
    offer = Offer(results.predictions(run), dict(stimuli.items.values_list("number", "distance")), (3, 4), "random")
    offer.items = {distance: items[:scored_items] for distance, items in offer.items.items()}
    offer.probabilities = needed_runs.patiently(
        lambda: needed_runs.probabilities(
            needed_runs.reference_runs(stimuli, reference, offer.wanted()), offer.wanted()
        )
    )
    print(f"d = 4 against 10, w = 3 and 4; each study draws its items from {scored_items} a distance")
    power.STUDIES = 10_000
    for measure, items in [*product(every_score(), (ITEMS, 625, 1_250)), ("js", 125)]:
        plan = Plan((4, 10), (3, 4), PLANNED_MEASURES[measure])
        row = offer.simulator(plan, ANSWERS // (2 * items * plan.cells)).run(items, fresh=True)
        step = f"{row['expected_step']:.3f} ± {row['width_step'] / 2:.3f}"
        print(f"  {measure:<10}{items:>6} items a distance: power {row['power_step']:.1%}, step {step}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a data folder to keep")
    parser.add_argument("--items", type=int, default=SCORED_ITEMS, help="to score at each distance")
    parser.add_argument("--reference", default=REFERENCE)
    arguments = parser.parse_args()
    with site(arguments.data):
        measure(arguments.items, arguments.reference)


if __name__ == "__main__":
    main()
