"""`iwlab worker` on a GPU host: checking its set-up, and keeping one process on each GPU."""

import logging
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from urllib.parse import urlsplit

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection
from django.db.migrations.loader import MigrationLoader
from kombu.exceptions import OperationalError
from redis import RedisError

from iwproject import __version__
from iwproject.celery import app
from iwproject.errors import Refusal
from iwproject.serving import background
from modelruns.models import Site

# The exit status by which a process asks for all the host's GPUs.
SPREAD = 75
PAUSE_SECONDS = 1.0
APPS_OF_A_WORKER = ("stimuli", "modelruns")
COUNTING = """
import torch
from modelruns.science.devices import Refusal, check_usable, kind
try:
    check_usable()
    print(torch.cuda.device_count() if kind() == "cuda" else 0)
except Refusal as refusal:
    print(refusal)
"""

logger = logging.getLogger(__name__)


class Share(StrEnum):
    """Which of its host's GPUs a process has."""

    ONLY = "only"
    ONE_OF_MANY = "one-of-many"
    SPREAD = "spread"


def check() -> None:
    """Say what is wrong before any time goes into importing torch."""
    if not settings.CELERY_BROKER_URL:
        raise Refusal("Set CELERY_BROKER_URL to the site's Redis; without a broker, `iwlab serve` scores runs itself.")
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        raise Refusal("The database cannot be reached ({cause}); check DATABASE_URL.", cause=_line(error)) from error

    migrations = MigrationLoader(connection)
    applied = {migration for migration in migrations.applied_migrations if migration[0] in APPS_OF_A_WORKER}
    known = {migration for migration in migrations.graph.nodes if migration[0] in APPS_OF_A_WORKER}
    if connection.vendor == "sqlite" and not (applied and _is_here(urlsplit(settings.CELERY_BROKER_URL).hostname)):
        raise Refusal(
            "This worker would use a SQLite file of its own, which is not the site's database; "
            "set DATABASE_URL to the site's PostgreSQL."
        )
    if not applied:
        raise Refusal("The database is empty; check DATABASE_URL, or start the site first.")
    check_version()
    if applied != known:
        raise Refusal("The database's tables are of another version of iwlab; install the site's version here.")

    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except (OperationalError, RedisError, OSError, KeyError, ValueError) as error:
        raise Refusal("The broker cannot be reached ({cause}); check CELERY_BROKER_URL.", cause=_line(error)) from error


def check_version() -> None:
    site = Site.objects.exclude(version=__version__).first()
    if site:
        raise Refusal(
            "The site runs iwlab {theirs} and this worker {ours}; install the same version on both.",
            theirs=site.version,
            ours=__version__,
        )


def _line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


def _is_here(host: str | None) -> bool:
    return host in (None, "localhost", "127.0.0.1", "::1", socket.gethostname().lower())


def gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. Another process counts them, so that this one stays small."""
    counting = subprocess.run(**background.python("-c", COUNTING), stdout=subprocess.PIPE, text=True, check=True)
    said = counting.stdout.splitlines()[-1]
    if not said.isdecimal():
        raise Refusal(said)
    count = int(said)
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed:
        return allowed.split(",")[:count]
    return [str(index) for index in range(count)]


def _start(share: Share, visible: str) -> subprocess.Popen[bytes]:
    command = background.python("-m", "iwproject", "worker", "--share", share, CUDA_VISIBLE_DEVICES=visible)
    return subprocess.Popen(**command, stdin=subprocess.PIPE)


class Crew:
    """One process for each GPU or, while a model needs them all, a single process."""

    def __init__(self, gpus: list[str], start: Callable[[Share, str], subprocess.Popen[bytes]] = _start) -> None:
        self.gpus = gpus or [""]
        self.start = start
        self.share = self._usual = Share.ONE_OF_MANY if len(gpus) > 1 else Share.ONLY
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def tend(self) -> None:
        """Replace the processes that have ended."""
        for visible, process in list(self.processes.items()):
            status = process.poll()
            if status is None:
                continue
            self.processes.pop(visible).communicate()
            if status == SPREAD:
                self.stop()
                self.share = Share.SPREAD
                break
            if status:
                logger.warning("A worker process ended with status %s; starting another.", status)
            else:
                self.share = self._usual
                with suppress(DatabaseError):
                    close_old_connections()
                    check_version()
        wanted = [",".join(self.gpus)] if self.share == Share.SPREAD else self.gpus
        for visible in wanted:
            if visible not in self.processes:
                self.processes[visible] = self.start(self.share, visible)

    def stop(self) -> None:
        """Each process first finishes its shard."""
        for process in self.processes.values():
            process.terminate()
        while self.processes:
            process = self.processes.popitem()[1]
            process.wait()
            process.communicate()


def run() -> None:
    check()
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    crew = Crew(gpus())
    try:
        crew.tend()
        while not stopping.wait(PAUSE_SECONDS):
            crew.tend()
    finally:
        crew.stop()
