"""Times one step of scoring in the iwlab of the current folder, which may be 0.2.0. For benchmarks.sooner."""

import json
import sys
import time
from importlib import import_module

from modelruns.science import grid, loading
from stimuli.science import articles, drawing
from stimuli.science.design import PRESETS, Design
from stimuli.science.prompts import item_prompts


def main(step: str, name: str, corpus: str, language: str, count: str) -> None:
    design = PRESETS["human"] if step == "people" else Design(items=10)
    with open(corpus, encoding="utf-8") as lines:  # noqa: PTH123
        texts = [json.loads(line)["text"] for line in lines][::6]
    drawn = drawing.draw((articles.Article(articles.tidy(text, language)) for text in texts), language, design)
    stride = len(drawn.items) // int(count)
    items = drawn.items[stride // 2 :: stride][: int(count)]
    model = loading.load(name, precision="float32")
    is_new = hasattr(grid, "_Lot")

    def build(item):
        model.budget = 32_768  # The budget that a GPU has.
        prepared = grid._prepare(model, item.span, design, drawn.pool, 10)
        return grid._Lot.of(model, [prepared]) if is_new else prepared

    def score(item):
        return grid.deficits(model, [item.span], design, drawn.pool, 10)

    def people(item):
        prompts = {(one.condition, one.window): one.text for one in item_prompts(item.span, design, 0, drawn.pool)}
        return scorer.score(prompts, item.target, design, 500)

    if step == "people" and is_new:
        scorer = import_module("modelruns.science.units").UnitScorer(
            model, import_module("stimuli.languages").LANGUAGES[language]
        )
    elif step == "people":
        scorer = import_module("modelruns.science.frozen").Respondent(model, language)
    import_module("modelruns.science.devices").keep_freed_memory()
    steps = {"build": build, "score": score, "people": people}
    timed_step = steps[step]
    started = time.process_time()
    for item in items:
        timed_step(item)
    print((time.process_time() - started) / len(items))


if __name__ == "__main__":
    main(*sys.argv[1:])
