"""A worker's life: saying that it is there, taking turns at shards, and being found dead."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection
from django.db.models import Q
from django.db.models.functions import Now
from filelock import FileLock

from iwproject.errors import Refusal
from iwproject.storage import locks
from modelruns.cluster import scorer_input
from modelruns.models import Run, Shard, Worker
from modelruns.science.errors import TooBig
from modelruns.workers import downloads, shards
from modelruns.workers.journal import Journal

if TYPE_CHECKING:
    from modelruns.science.scoring import Scorer

BEAT_SECONDS = 5
SILENCE = timedelta(seconds=45)
IDLE_SECONDS = 60

logger = logging.getLogger(__name__)


def _lock_file(worker_id: uuid.UUID) -> Path:
    return settings.CACHE_DIR / "workers" / f"{worker_id}.lock"


def bury_the_dead() -> None:
    """Forget dead workers, which frees their shards.

    One on this host holds a file lock that dies with it. One elsewhere is dead when it has long been silent.
    """
    for worker_id, silent in Worker.objects.values_list("pk", Q(seen_at__lt=Now() - SILENCE)):  # type: ignore[arg-type]
        file = _lock_file(worker_id)
        is_dead = locks.is_free(file) if file.exists() else silent
        if is_dead:
            Worker.objects.filter(pk=worker_id).delete()
            file.unlink(missing_ok=True)


class ThisWorker:
    """This process as a worker. It imports torch and joins the list of workers when it first has work."""

    def __init__(self, on_idle: Callable[[], None] = lambda: None, can_spread: bool = False) -> None:
        """If it `can_spread`, a model too big for it is raised to the caller instead of failing the run."""
        self.row = Worker(id=uuid.uuid4(), host=socket.gethostname(), pid=os.getpid())
        self._busy = threading.Lock()
        self._on_idle = on_idle
        self._can_spread = can_spread
        self._alive = FileLock(_lock_file(self.row.id), thread_local=False)
        self._left = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._scorer: Scorer | None = None
        self._speeds: dict[int, float] = {}
        self._worked_at: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._left.set()
        if self._heart.is_alive():
            self._heart.join()
        self.leave()

    @property
    def scorer(self) -> "Scorer":
        if self._scorer is None:
            # Imported here, because the web process loads this module and must not load torch.
            from modelruns.science.scoring import Scorer

            self._scorer = Scorer()
            self.row.device = self._scorer.device
        return self._scorer

    @property
    def is_spent(self) -> bool:
        """Whether it has worked and then long been idle. Only a new process gives all its memory back."""
        return self._worked_at is not None and time.monotonic() - self._worked_at > IDLE_SECONDS

    def join(self) -> None:
        if not self._alive.is_locked:
            self._alive.acquire()
            self._heart.start()
        self._report()

    def leave(self) -> None:
        if self._alive.is_locked:
            with suppress(DatabaseError):
                shards.give_back(self.row)
                Worker.objects.filter(pk=self.row.pk).delete()
            self._alive.release()
            _lock_file(self.row.id).unlink(missing_ok=True)

    def _report(self) -> None:
        news = {"host": self.row.host, "pid": self.row.pid, "device": self.row.device, "seen_at": Now()}
        Worker.objects.update_or_create(pk=self.row.pk, defaults=news)

    def _beat(self) -> None:
        while not self._left.wait(BEAT_SECONDS):
            try:
                close_old_connections()
                self._report()
                if self._busy.acquire(blocking=False):
                    try:
                        # It holds a shard while idle only if the database was away when the shard ended.
                        shards.give_back(self.row)
                        self._on_idle()
                    finally:
                        self._busy.release()
            except DatabaseError as error:
                logger.warning("The database cannot be reached (%s); trying again.", str(error).strip())
        connection.close()

    def take_turn(self, only: Run | None = None) -> Run | None:
        """Score the most urgent shard, if there is one, and return its run."""
        with self._busy:
            if not shards.free().exists():
                return None
            self.join()
            shard = shards.claim(self.row, self._speeds, only)
            if shard is None:
                return None
            try:
                self._score(shard)
            except DatabaseError:
                raise
            except Refusal as refusal:
                if self._can_spread and isinstance(refusal, TooBig):
                    raise
                shards.fail(shard.run, refusal)
            except Exception as error:
                logger.exception("Scoring %s failed", shard.run)
                shards.fail(shard.run, self._unexpected(error))
            finally:
                self._worked_at = time.monotonic()
                shards.give_back(self.row)
            return shard.run

    def _score(self, shard: Shard) -> None:
        run = shard.run
        run.refresh_from_db()
        work = scorer_input.work_of(run, shard.first, shard.last)
        with downloads.recorded(run):
            if not work.settled:
                scorer_input.settle(run, self.scorer.prepare(work))
            work = replace(work, settled=scorer_input.settled_of(run))
            self.scorer.prepare(work)
        self.scorer.journal = Journal(shard)
        started = time.perf_counter()
        scores = list(self.scorer.score(work, sorted(work.items)))
        self._speeds[shard.run_id] = shard.size / (time.perf_counter() - started)
        shards.store(shard, scores, self.scorer.facts())
        if run.frees_disk and not shards.free().filter(run__model=run.model).exists():
            downloads.delete(run)

    def _unexpected(self, error: Exception) -> Refusal:
        return Refusal(
            "Scoring failed on {host} ({cause}); the worker's log has the details.",
            host=self.row.host,
            cause=f"{type(error).__name__}: {error}".splitlines()[0][:200],
        )
