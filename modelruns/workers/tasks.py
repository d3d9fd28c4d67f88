"""A Celery worker process, and the one message that it answers.

The message names no shard. It only says "take a turn", and the database says what is most urgent. So a lost or
doubled message does no harm, and a small run never queues behind a large one's messages.
"""

import os
from typing import NoReturn

from django.db import close_old_connections

from iwproject.celery import TAKE_TURN, app
from iwproject.errors import Refusal
from modelruns.science.errors import TooBig
from modelruns.workers import hosts, upkeep
from modelruns.workers.lifecycle import ThisWorker


class Process:
    """What `consume` has made of this process."""

    worker: ThisWorker
    share: hosts.Share


@app.task(name=TAKE_TURN)
def take_turn() -> None:
    close_old_connections()
    try:
        hosts.check_version()
        run = Process.worker.take_turn()
    except TooBig:
        _exit(hosts.SPREAD)
    except Refusal:
        _exit(0)
    if run:
        run.refresh_from_db()
        if Process.share == hosts.Share.SPREAD and not run.is_active:
            _exit(0)
        upkeep.revive()


def _while_idle() -> None:
    if Process.worker.is_spent:
        _exit(0)
    upkeep.revive()


def _exit(status: int) -> NoReturn:
    """The parent decides what to start next. Celery would catch anything gentler."""
    Process.worker.leave()
    os._exit(status)


def consume(share: hosts.Share) -> None:
    """Work until told to stop. Tasks run in this very process, since CUDA does not survive a fork."""
    with ThisWorker(on_idle=_while_idle, can_spread=share == hosts.Share.ONE_OF_MANY) as worker:
        Process.worker = worker
        Process.share = share
        print(f"Worker {worker.row} scores on {worker.scorer.device}.", flush=True)
        worker.join()
        upkeep.revive()
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", "--pool=solo", "--concurrency=1", "--loglevel=WARNING", *alone])
