from datetime import timedelta

import numpy as np
import pytest
from django.db import IntegrityError
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from iwproject.actions import SHELL
from modelruns import results, runs
from modelruns.models import Run, Worker
from modelruns.progress import progress
from modelruns.science.predictions import ItemScore
from modelruns.workers import shards, upkeep
from modelruns.workers.lifecycle import ThisWorker


def store(shard):
    """Each item's deficits are its number."""
    numbers = range(shard.first, shard.last + 1)
    shards.store(shard, [ItemScore(np.full((3, 3, 1), n, np.float32), f"{n:x}", 1, 0) for n in numbers], {})


def go_silent(worker):
    Worker.objects.filter(pk=worker.pk).update(seen_at=timezone.now() - timedelta(minutes=5))
    upkeep.tend()


def test_a_worker_gets_one_item_until_it_is_timed_and_then_half_a_minute(new_grid, new_worker):
    run, worker = runs.start_run(SHELL, new_grid(items=40), "lab/model", seeds=1), new_worker()
    assert shards.claim(worker, {}).size == 1
    assert progress(run) is None
    assert shards.claim(worker, {run.pk: 0.2}).size == 6
    assert shards.claim(new_worker(), {run.pk: 0.8}).size == 33 // 4
    run.refresh_from_db()
    assert (progress(run).prompts_a_second, progress(run).seconds_left) == (10, 40)


def test_small_runs_and_sets_for_people_go_first(new_grid, new_stimuli, new_worker):
    large, worker = runs.start_run(SHELL, new_grid(), "lab/model"), new_worker()
    assert shards.claim(worker, {}).run == large
    small = runs.start_run(SHELL, new_grid(items=1), "lab/model", seeds=1)
    people = runs.start_run(SHELL, new_stimuli("en", items=2), "lab/model")
    assert [shards.claim(worker, {}).run for _ in range(4)] == [people, people, small, large]


def test_a_silent_workers_shard_goes_to_another(new_grid, new_worker):
    runs.start_run(SHELL, new_grid(items=1), "lab/model", seeds=1)
    silent, other = new_worker(), new_worker()
    shard = shards.claim(silent, {})
    upkeep.tend()
    assert shards.claim(other, {}) is None
    go_silent(silent)
    assert shards.claim(other, {}) == shard


def test_a_silent_worker_on_this_host_is_not_taken_for_dead(db):
    with ThisWorker() as worker:
        worker.join()
        go_silent(worker.row)
        assert Worker.objects.count() == 1


def test_a_shard_that_keeps_killing_its_worker_fails_the_run(new_grid, new_worker):
    run = runs.start_run(SHELL, new_grid(), "lab/model", seeds=1)
    store(shards.claim(new_worker(), {}))
    for _ in range(shards.MAX_ATTEMPTS):
        worker = new_worker()
        assert shards.claim(worker, {}).first == 2
        go_silent(worker)
    assert shards.claim(new_worker(), {}) is None
    run.refresh_from_db()
    assert run.state == "failed"
    assert run.refusal_text.startswith("A worker died 4 times while scoring from item 2")
    runs.resume(SHELL, run)
    assert shards.claim(new_worker(), {}).first == 2


def test_every_item_is_stored_once_whatever_happens(new_grid, new_worker):
    stimuli = new_grid(items=12)

    @given(st.lists(st.tuples(st.sampled_from(["claim", "claim", "store", "lose"]), st.integers(0, 9)), max_size=15))
    def check(events):
        Run.objects.all().delete()
        Worker.objects.all().delete()
        run, claimed = runs.start_run(SHELL, stimuli, "lab/model", seeds=1), []
        for event, number in events:
            if event == "claim":
                claimed += filter(None, [shards.claim(new_worker(), {run.pk: number})])
            elif claimed:
                shard = claimed[number % len(claimed)]
                store(shard) if event == "store" else go_silent(shard.worker)
        for shard in claimed:
            store(shard)
        runs.cancel(SHELL, run)
        runs.resume(SHELL, run)
        while shard := shards.claim(new_worker(), {run.pk: 5}):
            store(shard)
        run.refresh_from_db()
        assert (run.state, run.items_done) == ("done", 12)
        assert list(results.item_deficits(run).values[:, 0, 0, 0]) == list(range(1, 13))

    check()


def test_the_database_refuses_an_item_counted_twice(new_grid):
    runs.start_run(SHELL, new_grid(), "lab/model")
    with pytest.raises(IntegrityError, match="no_item_scored_twice"):
        Run.objects.update(items_done=4)
