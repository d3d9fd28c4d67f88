"""Whole commands with GPT-2 in float32, in CPU seconds of one thread. docs/scoring-speed.md explains the method."""

import argparse
import csv
import io
import os
import resource
import subprocess
import sys
import tarfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from django.core.management import call_command

from benchmarks import baselines
from benchmarks.site import DATA, site
from iwproject.files import sheets
from stimuli.science.design import RANDOM, SHUFFLED, WINDOW_ONLY
from stimuli.science.prompts import damaged
from stimuli.science.spans import Span

ROOT = Path(__file__).parents[1]
MODEL = "openai-community/gpt2"
SEEDS = 10
WINDOWS = range(1, 21)
DISTANCES = range(1, 21)
# The distances are scored in this many commands, and the paper's procedure is timed between them.
ROUNDS = 4
MARGIN = 0.005
RELEASE_0_3_0 = "b7c2752"
# The sizes of the norming studies. The first loads the code, and the second shows what any study costs.
SENTENCES = (2, 2, 52)


def command_seconds(*arguments: object) -> float:
    """Run a command as a user does, in a process of its own."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-c", "from workbench.cli import main; main()", *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@torch.inference_mode()
def papers_seconds(predict: baselines.Predict, spans: Sequence[Span]) -> float:
    """The time for all prompts of these items under ten seeds, scaled from one batch for each damaged condition."""
    pool = [word for span in spans for word in span.words]
    seconds = 0.0
    for condition in (WINDOW_ONLY, SHUFFLED, RANDOM):
        # The paper's batches hold one window each, and this is the middle one.
        prompts = [damaged(span, condition, [10], seed, pool)[0] for seed in range(baselines.BATCH) for span in spans]
        started = time.process_time()
        predict([prompt.text for prompt in prompts[: baselines.BATCH]])
        per_prompt = (time.process_time() - started) / baselines.BATCH
        # An intact text has the words of a shuffled one, so it is counted with those.
        per_seed = len(WINDOWS) + 1 if condition == SHUFFLED else len(WINDOWS)
        seconds += per_prompt * per_seed * SEEDS * len(spans)
    return seconds


def grid(scratch: Path) -> None:
    from stimuli.models import StimulusSet

    transformers.logging.set_verbosity_error()
    _network, predict = baselines.paper(MODEL)
    predict(["The first pass is slow."])
    call_command("import_corpus", "en", DATA / "corpora/en.jsonl", "--language=en")
    theirs = ours = 0.0
    items = 0
    for first in range(ROUNDS):
        name = f"grid-{first}"
        distances = ",".join(map(str, DISTANCES[first::ROUNDS]))
        call_command("make_stimuli", name, "--corpus=en", "--preset=exp1", "--items=1", f"--distances={distances}")
        spans = [item.span("en") for item in StimulusSet.objects.get(name=name).items.all()]
        theirs += papers_seconds(predict, spans)
        ours += command_seconds("run_model", name, f"--model={MODEL}", "--precision=float32", "--wait")
        items += len(spans)
        print(
            f"{items} items: the paper's procedure {theirs / items:.1f} s an item, run_model {ours / items:.1f} s, "
            f"{theirs / ours:.2f} times as fast",
            flush=True,
        )


def write_study(folder: Path, norms: Sequence[list[str]], header: list[str]) -> Path:
    """The norms give each answer's share, from which the answers of about 100 people are rebuilt."""
    first_answer = header.index("Answer_1")
    first_share = first_answer + sum(name.startswith("Answer_") for name in header)
    items, answers = [], []
    for number, row in enumerate(norms):
        items.append((number, row[0].partition("_")[0].strip()))
        shares = zip(row[first_answer:first_share], row[first_share:], strict=True)
        given = [answer for answer, share in shares if share for _ in range(round(100 * float(share)))]
        answers += [(person, number, answer) for person, answer in enumerate(given) if answer != "No Response"]
    folder.mkdir()
    tables = {"items": (["item", "text"], items), "answers": (["participant", "item", "answer"], answers)}
    for name, (columns, rows) in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            sheets.write_csv(file, columns, rows)
    return folder


def norms(scratch: Path) -> None:
    with (DATA / "studies/peelle/published-norms.tsv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    studies = [
        write_study(scratch / f"study-{number}", rows[number :: len(rows) // size][:size], header)
        for number, size in enumerate(SENTENCES)
    ]
    released = subprocess.run(["git", "archive", RELEASE_0_3_0], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(released)) as archive:
        archive.extractall(scratch / "released", filter="data")

    # Both run at the same time, so that they meet the same load on the machine.
    running = {}
    for name, tree in {"0.3.0": scratch / "released", "now": ROOT}.items():
        command = [sys.executable, "-P", ROOT / "benchmarks/norming_study.py", MODEL, scratch / f"out-{name}", *studies]
        environment = os.environ | {"PYTHONPATH": str(tree), "IWLAB_DATA_DIR": str(scratch / f"data-{name}")}
        running[name] = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    whole = {}
    for name, process in running.items():
        printed = process.communicate()[0]
        if process.returncode:
            raise SystemExit(f"The study failed in {name}.")
        first, small, large = map(float, printed.split())
        each = (large - small) / (SENTENCES[2] - SENTENCES[1])
        whole[name] = first + each * (len(rows) - SENTENCES[0])
        print(f"{name}: {first:.1f} s to start, {each:.3f} s a sentence, {whole[name] / 60:.1f} min for {len(rows):,}")
    print(f"{whole['0.3.0'] / whole['now']:.1f} times as fast as 0.3.0")


def until(scratch: Path) -> None:
    from modelruns import results
    from modelruns.models import Run
    from modelruns.science import stopping

    call_command("import_corpus", "articles", DATA / "corpora/en.jsonl", "--language=en")
    call_command("make_stimuli", "whole", "--corpus=articles", "--preset=exp1")
    options = (f"--model={MODEL}", f"--until={MARGIN}", "--precision=float32", "--wait")
    print(f"Every step to ± {MARGIN} took {command_seconds('run_model', 'whole', *options) / 60:.0f} min")
    run = Run.objects.get(stimuli__name="whole")
    deficits = results.scores(run).deficits
    counts = np.isfinite(deficits[:, :, 0, 0]).sum(0)
    margins = stopping.margins(run.stimuli.design, run.order.distances, deficits)
    for count, (condition, margin) in zip(counts, margins.items(), strict=True):
        print(f"  {condition}: {count} items gave ± {margin:.4f}")


PARTS = {part.__name__: part for part in (norms, grid, until)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["norms", "grid"], help=", ".join(PARTS))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    os.environ |= {"OMP_NUM_THREADS": "1", "IWLAB_DEVICE": "cpu"}
    with site() as scratch:
        for name in arguments.parts:
            PARTS[name](scratch)


if __name__ == "__main__":
    main()
