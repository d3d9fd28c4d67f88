"""Handing out shards and taking them back. The database alone knows who is doing what.

Each change first locks its run's row, so that changes to one run happen in turn on either database.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Greatest, Now

from iwproject.errors import Refusal
from modelruns import results
from modelruns.models import Run, Shard, Worker
from modelruns.science.predictions import ItemScore, joint_digest, pack

MAX_ATTEMPTS = 4
SHARD_SECONDS = 30


def free() -> QuerySet[Shard]:
    return Shard.objects.filter(finished_at=None, worker=None, run__state__in=Run.ACTIVE)


def _lock(run_id: int) -> None:
    Run.objects.select_for_update().filter(pk=run_id).first()


def _urgency(run: Run) -> tuple[int, int, int]:
    """Among the runs whose kind comes first, workers take the one that has least left to do."""
    prompts_left = (run.expected_items - run.items_done) * run.prompts_per_item
    return run.kind.queue_order, prompts_left, run.pk


def claim(worker: Worker, speeds: Mapping[int, float], only: Run | None = None) -> Shard | None:
    """Cut the next shard for a worker, given the items a second that it manages in each run; one item if unknown."""
    runs = Run.objects.filter(pk__in=free().values("run")).select_related("stimuli")
    if only:
        runs = runs.filter(pk=only.pk)
    for run in sorted(runs, key=_urgency):
        with transaction.atomic():
            _lock(run.pk)
            shard = free().filter(run=run).order_by("first").first()
            if shard is None:
                continue
            if shard.attempts >= MAX_ATTEMPTS:
                fail(run, _workers_died(shard))
                continue
            shard.run = run
            shard.speed = speeds.get(run.pk)
            last = shard.first + _portion(shard) - 1
            if last < shard.last:
                run.shards.create(first=last + 1, last=shard.last, attempts=shard.attempts)
                shard.last = last
            shard.worker = worker
            shard.attempts += 1
            shard.save()
            Run.objects.filter(pk=run.pk).update(state=Run.State.RUNNING)
            return shard
    return None


def _portion(shard: Shard) -> int:
    """Half a minute's items, and fewer towards the end so that the workers finish together."""
    speed = shard.speed or 0
    half_of_own_share = shard.size / max(1, 2 * Worker.objects.count())
    # Even at the end, a worker takes at least a second's items.
    items = min(speed * SHARD_SECONDS, max(speed, half_of_own_share))
    most = shard.run.kind.most_items_at_once or shard.size
    return max(1, int(min(items, most)))


def _workers_died(shard: Shard) -> Refusal:
    return Refusal(
        "A worker died {times} times while scoring from item {item}, most likely for lack of memory; "
        "its log may say more.",
        times=shard.attempts,
        item=shard.first,
    )


def store(shard: Shard, scores: Sequence[ItemScore], facts: dict[str, Any]) -> None:
    """Keep a shard's result. It is dropped if another worker was quicker, or has cut the shard since."""
    facts = facts | {"counts": shard.run.kind.counts(shard.run, shard.first, scores)}
    columns = {
        "result": pack(scores),
        "digest": joint_digest([score.digest for score in scores]),
        "facts": facts | {name: sum(getattr(s, name) for s in scores) for name in ("tokens", "unknown_tokens")},
    }
    with transaction.atomic():
        _lock(shard.run_id)
        unchanged = Shard.objects.filter(pk=shard.pk, last=shard.last, finished_at=None)
        if unchanged.update(finished_at=Now(), worker=None, journal=None, **columns):
            run = Run.objects.filter(pk=shard.run_id)
            run.update(items_done=F("items_done") + shard.size)
            if not shard.run.kind.has_stages:
                _finish(run)
    if shard.run.kind.has_stages:
        advance(shard.run)


def _finish(run: QuerySet[Run]) -> None:
    run.filter(items_done=F("items")).update(state=Run.State.DONE, finished_at=Now(), refusal=None)


def advance(run: Run) -> None:
    """If all the items that are planned so far have been scored, begin the run's next stage or finish it."""
    run.refresh_from_db()
    if run.items_done < run.items or run.state == Run.State.DONE:
        return
    stage = run.kind.next_stage(run.stimuli.design, run.order.distances, results.scores(run).deficits, run.until)
    with transaction.atomic():
        _lock(run.pk)
        unchanged = Run.objects.filter(pk=run.pk, items=run.items, until=run.until)
        if not stage:
            _finish(unchanged)
        elif unchanged.update(stage=stage, items=stage.last):
            run.shards.create(first=stage.first, last=stage.last)
    run.refresh_from_db()


@transaction.atomic
def adopt(run: Run, first: int, scores: Sequence[ItemScore], facts: dict[str, Any]) -> int:
    """Keep scores that were made elsewhere, for those of their items that have none. Return how many those are."""
    _lock(run.pk)
    last = first + len(scores) - 1
    stored = 0
    overlapping = run.shards.filter(finished_at=None, first__lte=last, last__gte=first).order_by("first")
    # Storing a stage's last items plans the next stage, which the scores may reach into. So the query is repeated.
    while shard := overlapping.first():
        start = max(first, shard.first)
        end = min(last, shard.last)
        Shard.objects.filter(pk=shard.pk).delete()
        if shard.first < start:
            run.shards.create(first=shard.first, last=start - 1)
        if end < shard.last:
            run.shards.create(first=end + 1, last=shard.last)
        store(run.shards.create(first=start, last=end), scores[start - first : end - first + 1], facts)
        stored += end - start + 1
    return stored


def was_imported(run: Run) -> bool:
    """Whether the run's latest scores were made elsewhere. No worker has ever attempted an adopted shard."""
    latest = run.shards.exclude(finished_at=None).order_by("finished_at", "pk").values_list("attempts", flat=True)
    return latest.last() == 0


def give_back(worker: Worker) -> None:
    """Free what a living worker holds. That does not count against the shard."""
    worker.shards.update(worker=None, attempts=Greatest(F("attempts") - 1, 0))


def fail(run: Run, refusal: Refusal) -> None:
    values = {name: value if isinstance(value, int | float) else str(value) for name, value in refusal.values.items()}
    active = Run.objects.filter(pk=run.pk, state__in=Run.ACTIVE)
    active.update(state=Run.State.FAILED, refusal=[refusal.template, values])
