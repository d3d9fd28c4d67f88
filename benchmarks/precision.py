"""How far bfloat16 moves a grid's deficits, the means of its cells and its step. docs/scoring-speed.md has the result.

It runs on any processor, though slowly on one without bfloat16.
"""

import argparse
import json
from dataclasses import replace

import numpy as np

from benchmarks.site import DATA
from modelruns.science import devices, grid, loading, steps
from stimuli.science import articles, drawing
from stimuli.science.design import PRESETS

# The smallest grid that has a step: the boundary lies between these windows at the first distance, and not the second.
DESIGN = replace(PRESETS["exp1"], distances=(4, 10), windows=(3, 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--items", type=int, default=100 if devices.quick_precisions() else 4, help="per distance")
    options = parser.parse_args()
    loading.dedicate_process()
    design = replace(DESIGN, items=options.items)
    lines = (DATA / "corpora/en.jsonl").read_text(encoding="utf-8").splitlines()[::6]
    texts = (articles.Article(articles.tidy(json.loads(line)["text"], "en")) for line in lines)
    drawn = drawing.draw(texts, "en", design)
    spans = [item.span for item in drawn.items]
    distances = np.array([span.distance for span in spans])

    deficits, means, found_steps = {}, {}, {}
    for precision in ("float32", "bfloat16"):
        model = loading.load(options.model, precision=precision)
        values = deficits[precision] = grid.deficits(model, spans, design, drawn.pool, 1)[..., 0]
        means[precision] = np.array([values[distances == distance].mean(0) for distance in design.distances])
        found_steps[precision] = [
            steps.on_grid(values[:, place], design.windows, distances)["step"] for place in range(values.shape[1])
        ]
    print(f"{options.model} on {devices.describe()}, {options.items} items a distance; bfloat16 less float32, in nats:")
    for name, by_precision in {"a deficit": deficits, "a cell's mean": means}.items():
        errors = by_precision["bfloat16"] - by_precision["float32"]
        print(f"  {name}: {errors.mean():+.1e} on average, SD {errors.std():.1e}, {np.abs(errors).max():.1e} at most")
    for condition, exact, narrow in zip(design.conditions, *found_steps.values(), strict=True):
        print(f"  the step under {condition}: {narrow.value - exact.value:+.1e}; standard error {exact.error:.1e}")


if __name__ == "__main__":
    main()
