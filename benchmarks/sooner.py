"""How much sooner an answer comes than with iwlab 0.2.0, in CPU seconds of one thread. Run by `make bench-model`.

docs/scoring-speed.md explains the method. `until` takes about an hour.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from django.core.management import call_command

from benchmarks.site import DATA, site

ROOT = Path(__file__).parents[1]
RELEASE = "a058917"
MODEL = "openai-community/gpt2"
MARGIN = 0.005
# It writes most Chinese characters byte by byte, which makes the search for them long.
SPELLER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def seconds(tree: Path, step: str, items: int, model: str = MODEL, language: str = "en") -> float:
    corpus = DATA / f"corpora/{language}.jsonl"
    arguments = [ROOT / "benchmarks/one_step.py", step, model, corpus, language, str(items)]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    ran = subprocess.run([sys.executable, "-P", *arguments], env=environment, capture_output=True, text=True)
    assert not ran.returncode, ran.stderr
    return float(ran.stdout)


def tell(what: str, before: float, now: float, target: float) -> None:
    missed = "  MISSED" if before / now < target else ""
    print(f"{what}: {before:.4g} s, now {now:.4g} s: {before / now:.1f} times (target {target}){missed}", flush=True)


def building(old: Path) -> None:
    tell("building an item's batches", *(seconds(tree, "build", 150) for tree in (old, ROOT)), 5)


def people(old: Path) -> None:
    tell("an English item for people", *(seconds(tree, "people", 5) for tree in (old, ROOT)), 2)
    tell("a Chinese item for people", *(seconds(tree, "people", 5, SPELLER, "zh") for tree in (old, ROOT)), 2)


def until(old: Path) -> None:
    import numpy as np

    from modelruns import results
    from modelruns.models import Run
    from modelruns.science import stopping

    call_command("import_corpus", "en", DATA / "corpora/en.jsonl", "--language", "en")
    call_command("make_stimuli", "grid", "--corpus", "en", "--preset", "exp1")
    started = time.process_time()
    call_command("run_model", "grid", "--model", MODEL, "--until", str(MARGIN), "--precision=float32", "--wait")
    taken = time.process_time() - started
    run = Run.objects.get()
    design = run.stimuli.design
    distances = run.order.distances
    values = results.scores(run).deficits
    counts = np.isfinite(values[:, :, 0, 0]).sum(0)

    margins = stopping.margins(design, distances, values)
    for count, (name, margin) in zip(counts, margins.items(), strict=True):
        print(f"  {name}: {count} items gave ± {margin:.4f}")
    # No seed changes `window-only`, so ten seeds need at least as many items as it did.
    needed = counts[0] * (margins["window-only"] / MARGIN) ** 2
    tell(f"every step to ± {MARGIN}", needed * seconds(old, "score", 4), taken, 10)


PARTS = {part.__name__: part for part in (building, people, until)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--data", help="an empty data folder to keep")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with site(arguments.data) as scratch:
        released = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(released)) as archive:
            archive.extractall(scratch / "released", filter="data")
        for name in arguments.parts or PARTS:
            PARTS[name](scratch / "released")


if __name__ == "__main__":
    main()
