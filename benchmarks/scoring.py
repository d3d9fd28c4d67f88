"""How fast the grid is scored: iwlab beside the paper's procedure, plain batches and minicons, on the same prompts.

docs/scoring-speed.md explains the method. Run it with `make bench-model`.
"""

import argparse
import json
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.pytorch_utils import Conv1D

from benchmarks import baselines
from modelruns.science import devices, grid, loading
from modelruns.science.divergence import jensen_shannon
from stimuli.science import articles, drawing
from stimuli.science.design import WINDOW_ONLY, Design
from stimuli.science.prompts import damaged
from stimuli.science.spans import Span

FULL_SEEDS = 10
DEMO = Path(__file__).parents[1] / "workbench/demo"
BASELINES = {
    "(a) the paper's procedure": baselines.paper,
    "(b) plain batches": baselines.plain,
    "(c) minicons": baselines.minicons,
}


@dataclass(frozen=True)
class Work:
    model: str
    spans: list[Span]
    design: Design
    pool: list[str]
    seeds: int
    clock: Callable[[], float]

    def timed(self, function: Callable[[], Any]) -> tuple[Any, float]:
        started = self.clock()
        result = function()
        if devices.kind() != "cpu":
            torch.accelerator.synchronize()
        return result, self.clock() - started


@dataclass
class Result:
    """Seconds for what no seed changes (`normal`, `window-only`) and for all the work; `flops` is for all of it."""

    deficits: np.ndarray
    unseeded: float
    whole: float
    flops: int
    peak_bytes: int
    precision: str = "float32"


def count_flops(network: Any) -> list[int]:
    """A list that grows by the operations of each product with a weight matrix."""
    counts: list[int] = []
    for module in network.modules():
        if isinstance(module, torch.nn.Linear | Conv1D):
            module.register_forward_hook(
                lambda _, inputs, output: counts.append(2 * inputs[0].numel() * output.shape[-1])
            )
    return counts


def peak_bytes() -> int:
    if devices.kind() == "cuda":
        return torch.cuda.max_memory_allocated()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # macOS reports bytes, and Linux kilobytes.
    return peak if sys.platform == "darwin" else peak * 1024


@torch.inference_mode()
def time_baseline(work: Work, name: str) -> Result:
    """Prompts go by condition and window, so a batch holds prompts of like length and little padding."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    network, predict = BASELINES[name](work.model)
    predict([work.spans[0].text] * 2)
    flops = count_flops(network)
    design = work.design
    items = len(work.spans)
    values = np.empty((items, len(design.conditions), len(design.windows), work.seeds), np.float32)

    def score(condition: str, seed: int) -> None:
        by_item = [damaged(span, condition, design.windows, seed, work.pool) for span in work.spans]
        texts = [prompt.text for prompts in zip(*by_item, strict=True) for prompt in prompts]
        divergences = [
            jensen_shannon(predict([texts[row] for row in rows.tolist()]), normal[rows % items])
            for rows in torch.arange(len(texts)).split(baselines.BATCH)
        ]
        values[:, design.conditions.index(condition), :, seed:] = (
            torch.cat(divergences).view(-1, items, 1).transpose(0, 1).cpu()
        )

    intact = [span.text for span in work.spans]
    batches = [intact[start : start + baselines.BATCH] for start in range(0, items, baselines.BATCH)]
    normal, unseeded = work.timed(lambda: torch.cat([predict(batch) for batch in batches]))
    unseeded += work.timed(lambda: score(WINDOW_ONLY, 0))[1]
    seeded = [(condition, seed) for condition in design.conditions[1:] for seed in range(work.seeds)]
    whole = unseeded + work.timed(lambda: [score(*cell) for cell in seeded])[1]
    return Result(values, unseeded, whole, sum(flops), peak_bytes())


def time_iwlab(work: Work, precision: str) -> Result:
    trial = [prompt.text for prompt in damaged(work.spans[0], "shuffled", work.design.windows, 0, work.pool)]
    loading.dedicate_process()
    model = loading.load(work.model, precision=precision, trial=trial)
    model.predict(model.encode([work.spans[0].text]))
    short = replace(work.design, conditions=(WINDOW_ONLY,))
    unseeded = work.timed(lambda: grid.deficits(model, work.spans, short, work.pool, 1))[1]
    flops = count_flops(model.network)
    values, whole = work.timed(lambda: grid.deficits(model, work.spans, work.design, work.pool, work.seeds))
    return Result(values, unseeded, whole, sum(flops), peak_bytes(), model.precision)


@torch.inference_mode()
def multiply_rate(work: Work, precision: str) -> float:
    """Operations a second in the best of ten large products."""
    size = 2048 if devices.kind() == "cpu" else 8192
    layer = torch.nn.Linear(size, size, bias=False, device=devices.kind(), dtype=getattr(torch, precision))
    x = torch.randn_like(layer.weight)
    return max(2 * size**3 / work.timed(lambda: layer(x))[1] for _ in range(10))


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, so that no method inherits another's memory or settings."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def read_work() -> Work:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--language", choices=["en", "zh"], default="en")
    parser.add_argument("--corpus", type=Path, help="JSONL with a `text` column (default: the demo's passages)")
    parser.add_argument("--items", type=int, default=4 if devices.kind() == "cpu" else 32)
    parser.add_argument("--seeds", type=int, default=1 if devices.kind() == "cpu" else FULL_SEEDS, help="really scored")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; set OMP_NUM_THREADS=1 too")
    options = parser.parse_args()

    lines = (options.corpus or DEMO / f"{options.language}.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [articles.tidy(json.loads(line)["text"], options.language) for line in lines if line.strip()]
    design = Design(items=options.items, distances=(2, 4, 6, 8, 10))
    drawn = drawing.draw((articles.Article(text, "", "") for text in texts), options.language, design)
    stride = max(1, len(drawn.items) // options.items)
    spans = [item.span for item in drawn.items[::stride][: options.items]]
    clock = time.process_time if options.cpu_time else time.perf_counter
    return Work(options.model, spans, design, drawn.pool, options.seeds, clock)


def main() -> None:
    work = read_work()
    baselines.install_minicons()
    print(f"{work.model} on {devices.describe()}, torch {torch.__version__}, transformers {transformers.__version__}")
    print(f"{len(work.spans)} items under {work.seeds} seed(s), timed by {work.clock.__name__}", flush=True)
    results = {name: apart(time_baseline, work, name) for name in BASELINES}
    results["(d) iwlab, float32"] = apart(time_iwlab, work, "float32")
    if devices.quick_precisions():
        auto = apart(time_iwlab, work, "auto")
        results[f"(d) iwlab, auto ({auto.precision})"] = auto
    else:
        print("`auto` is float32 here: this hardware offers nothing faster.")
    rates = {name: apart(multiply_rate, work, name) for name in {result.precision for result in results.values()}}
    print("Matrix products:", ", ".join(f"{rate / 1e9:,.0f} GFLOP/s in {name}" for name, rate in rates.items()))

    def ten_seeds(name: str) -> float:
        """Seconds an item for ten seeds. The paper's procedure repeats the unseeded conditions for each seed."""
        result = results[name]
        repeats = FULL_SEEDS if BASELINES.get(name) is baselines.paper else 1
        per_seed = (result.whole - result.unseeded) / work.seeds
        return (repeats * result.unseeded + FULL_SEEDS * per_seed) / len(work.spans)

    exact = results["(b) plain batches"].deficits
    print(
        "\n| method | s an item, ten seeds | × (a) | × (b) | × (c) | share of multiply rate | peak GB | most from (b) |"
    )
    print("| --- " * 8 + "|")
    for name, result in results.items():
        cells = [
            name,
            f"{ten_seeds(name):.3g}",
            *(f"{ten_seeds(other) / ten_seeds(name):.1f}" for other in BASELINES),
            f"{result.flops / result.whole / rates[result.precision]:.0%}",
            f"{result.peak_bytes / 1e9:.1f}",
            f"{np.abs(result.deficits - exact).max():.0e}",
        ]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
