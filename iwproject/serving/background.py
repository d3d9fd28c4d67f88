"""The children of `serve`: keeping them alive, and the loop that each runs."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import psutil
from django.db import InterfaceError, OperationalError, close_old_connections

logger = logging.getLogger(__name__)
IDLE_SECONDS = 0.5
RESTART_SECONDS = 2
RETRY_SECONDS = 5
# A child lowers its priority and follows its parent before anything else, since starting the command takes seconds.
CHILD = """
import runpy
from iwproject.serving import background
background.follow_parent()
runpy.run_module("iwproject", run_name="__main__")
"""


def python(*arguments: str, **variables: str) -> dict[str, Any]:
    """What `subprocess` needs to start a Python that finds modules where we do, and not in the current folder."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables
    return {"args": [sys.executable, "-P", *arguments], "env": environment}


@contextmanager
def supervised(*commands: str) -> Iterator[None]:
    """Keep each `iwlab COMMAND` running until the block ends."""
    stopping = threading.Event()
    keepers = [threading.Thread(target=_keep, args=(command, stopping), daemon=True) for command in commands]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep(command: str, stopping: threading.Event) -> None:
    while not stopping.is_set():
        with subprocess.Popen(**python("-c", CHILD, command, "--skip-checks"), stdin=subprocess.PIPE) as child:
            while child.poll() is None:
                if stopping.wait(IDLE_SECONDS):
                    child.kill()
                    return
        if not stopping.wait(RESTART_SECONDS) and child.returncode:
            logger.warning("%s ended with status %s; starting it again.", command, child.returncode)


@cache
def follow_parent() -> None:
    """Leave the processor to participants, and exit when the parent does.

    The parent holds our standard input open, so even `kill -9` closes it.
    """
    # On Windows, a library that touches standard input as it loads would wait for our read to end.
    parent = os.dup(0)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)

    def exit_at_end_of_input() -> None:
        os.read(parent, 1)
        os._exit(0)

    threading.Thread(target=exit_at_end_of_input, daemon=True).start()
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def repeat(step: Callable[[], object], pause: float = IDLE_SECONDS) -> NoReturn:
    """Call `step` for ever, pausing whenever it found nothing to do. A lost database is waited out."""
    while True:
        try:
            close_old_connections()
            busy = step()
        except (OperationalError, InterfaceError) as error:
            logger.warning("The database cannot be used (%s); trying again shortly.", str(error).partition("\n")[0])
            time.sleep(max(pause, RETRY_SECONDS))
        except Exception:
            logger.exception("Background work failed; trying again shortly.")
            time.sleep(max(pause, RETRY_SECONDS))
        else:
            time.sleep(0 if busy else pause)
