"""What a paper-sized run costs apart from its model: planning, storing, the progress page and loading results.

A stand-in scorer returns random deficits. It runs on a throwaway SQLite database: `python -m benchmarks.bookkeeping`.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import django
import numpy as np

MEMORY_LIMIT = 2e9


def peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # macOS reports bytes, and Linux kilobytes.
    return peak if sys.platform == "darwin" else peak * 1024


@contextmanager
def step(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"| {name} | {time.perf_counter() - started:.2f} | {peak_bytes() / 1e6:,.0f} |", flush=True)


def paper_sized_set() -> Any:
    from stimuli.models import Article, Corpus, Item, StimulusSet, WordPool
    from stimuli.science.design import PRESETS

    design = PRESETS["exp1"]
    corpus = Corpus.objects.create(name="stand-in", language="en", filters={}, dropped={})
    article = Article.objects.create(corpus=corpus)
    stimuli = StimulusSet.objects.create(
        name="stand-in", corpus=corpus, language="en", preset="exp1", settings=design.to_json(), for_people=False
    )
    WordPool.objects.create(stimuli=stimuli, words=["word"] * 200_000)
    for before, distance in enumerate(design.distances):
        numbers = range(before * design.items + 1, (before + 1) * design.items + 1)
        common = {"stimuli": stimuli, "article": article, "distance": distance, "words": ["word"] * design.span}
        Item.objects.bulk_create(Item(number=number, **common) for number in numbers)
    return stimuli


def measure(shard_items: int) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from iwproject.actions import SHELL
    from modelruns import results, runs
    from modelruns.science.predictions import ItemScore
    from modelruns.workers import shards, upkeep
    from modelruns.workers.lifecycle import ThisWorker

    call_command("migrate", verbosity=0)
    stimuli = paper_sized_set()
    client = Client(SERVER_NAME="localhost")
    rng = np.random.default_rng(0)
    client.force_login(User.objects.create_superuser("admin"))
    client.get("/admin/modelruns/run/")
    facts = dict.fromkeys(["device", "path", "iwlab", "torch", "transformers"], "stand-in")

    def score_up_to(item: int) -> None:
        while shard := shards.claim(worker.row, {run.pk: (shard_items + 0.5) / shards.SHARD_SECONDS}):
            rows = stimuli.items.filter(number__range=(shard.first, shard.last))
            scores = [ItemScore(rng.random((3, 20, run.seeds), np.float32), "0", 0, 0) for _ in rows]
            shards.store(shard, scores, facts)
            if shard.last >= item:
                return

    def show_page() -> None:
        assert client.get(run.get_absolute_url()).status_code == 200

    print("| step | seconds | peak memory so far, MB |\n| --- | --- | --- |")
    with step("planning"):
        run = runs.start_run(SHELL, stimuli, "stand-in/model")
    with ThisWorker() as worker:
        worker.join()
        with step(f"claiming and storing all but the last of {run.items:,} items, {shard_items} a shard"):
            score_up_to(run.items - 1)
        with step("upkeep"):
            upkeep.tend()
        with step("progress page"):
            show_page()
        score_up_to(run.items)
    with step("finished run's page"):
        show_page()
    with step("loading all deficits"):
        values = results.item_deficits(run).values
    print(f"\n{values.size:,} deficits in {run.shards.count():,} shards.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shard-items", type=int, default=10)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="iwproject.settings", IWLAB_DATA_DIR=folder, DATABASE_URL="", CELERY_BROKER_URL=""
        )
        django.setup()
        measure(parser.parse_args().shard_items)
    if peak_bytes() > MEMORY_LIMIT:
        sys.exit("The peak memory is over 2 GB.")


if __name__ == "__main__":
    main()
