"""The Provo cloze norms (Luke & Christianson, 2018; CC BY 4.0) through iwlab's commands, beside three models.

It checks the cloze probabilities against the source's counts, and the models' against minicons.
"""

import argparse
import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
from django.core.management import call_command

from benchmarks.site import DATA, site
from iwproject.files import sheets
from stimuli.languages import LANGUAGES

MODELS = ("openai-community/gpt2", "EleutherAI/pythia-70m", "HuggingFaceTB/SmolLM2-135M-Instruct")
ENGLISH = LANGUAGES["en"]


def write(path: Path, columns: list[str], rows) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        sheets.write_csv(file, columns, rows)
    return path


def table(folder: Path, name: str) -> list[dict[str, str]]:
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def through_iwlab(contexts: list[dict], models: list[str], scratch: Path) -> Path:
    from stimuli.models import StimulusSet

    if not StimulusSet.objects.exists():
        items = ((one["id"], one["context"], one["target"]) for one in contexts)
        call_command(
            "import_items", "provo", write(scratch / "items.csv", ["item", "text", "target"], items), "--language=en"
        )
        call_command("create_study", "provo", "--stimuli=provo", "--participants=40")
    # The source does not say who gave which answer, and nothing here depends on it.
    answers = ((n, one["id"], word) for one in contexts for n, word in enumerate(Counter(one["responses"]).elements()))
    call_command(
        "import_responses", "provo", write(scratch / "answers.csv", ["participant", "item", "answer"], answers)
    )
    call_command("run_model", "provo", *(f"--model={model}" for model in models), "--precision=float32", "--wait")
    call_command("export", "--study=provo", "--out", scratch / "out")
    return scratch / "out"


def cloze_error(contexts: list[dict], out: Path) -> float:
    ours = {(row["item"], row["unit"]): float(row["cloze"]) for row in table(out, "cloze")}
    source = Counter()
    for one in contexts:
        usable = {word: count for word, count in one["responses"].items() if ENGLISH.first_word(word)}
        for word, count in usable.items():
            source[one["id"], ENGLISH.first_word(word)] += count / sum(usable.values())
    return max(abs(ours.get(key, 0) - source[key]) for key in ours.keys() | source.keys())


def beside_minicons(name: str, contexts: list[dict], exported: dict[str, float]) -> tuple[float, float, float]:
    """Compare the targets' surprisals with those of minicons.

    minicons ends a word only at a space, whereas iwlab also ends it at a comma or a stop. This returns the largest
    difference under minicons' rule, and then the median difference and the correlation under iwlab's rule.
    """
    from benchmarks.given_words import Minicons
    from modelruns.science import loading

    peer = Minicons(name)
    asks = [(one["context"], [one["target"]]) for one in contexts]
    theirs = peer.answers(asks) - [peer.space_after(context) for context, _ in asks]
    same_rule = np.concatenate(list(peer.with_its_rule(loading.load(name, precision="float32")).surprisals(asks)))
    ours = np.array([exported[one["id"]] for one in contexts])
    return np.abs(theirs - same_rule).max(), np.median(np.abs(theirs - ours)), np.corrcoef(theirs, ours)[0, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--every", type=int, default=12, help="take one in this many of the 2,686 contexts")
    parser.add_argument("--data", help="a data folder to keep")
    arguments = parser.parse_args()
    lines = (DATA / "cloze/provo.jsonl").read_text(encoding="utf-8").splitlines()
    contexts = [json.loads(line) for line in lines[:: arguments.every]]
    with site(arguments.data) as scratch:
        out = through_iwlab(contexts, arguments.models, scratch)
        print(f"{len(contexts)} contexts; cloze differs from the source's by at most {cloze_error(contexts, out):.1e}")
        for row in table(out, "likeness"):
            value, low, high = (float(row[column]) for column in ("value", "low", "high"))
            print(f"{row['source']}: overlap {value:.3f} [{low:.3f}, {high:.3f}]")
        for model in arguments.models:
            rows = [row for row in table(out, "model_cloze") if row["source"] == model]
            r = np.corrcoef([[float(row[name]) for row in rows] for name in ("cloze", "probability")])[0, 1]
            targets = [row for row in table(out, "target_probabilities") if row["source"] == model]
            exported = {row["item"]: float(row["surprisal"]) for row in targets}
            after_a_word = [one for one in contexts if " " in one["context"] and one["context"][-1].isalpha()]
            found = beside_minicons(model, after_a_word[::5], exported)
            print(f"{model}: r with cloze {r:.2f}")
            print("  minicons: by its rule at most {:.1e} apart; by ours {:.2f}, r {:.3f}".format(*found))


if __name__ == "__main__":
    main()
