"""The children of `serve`: keeping them alive, and the loop that each runs."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from django.db import close_old_connections

logger = logging.getLogger(__name__)
IDLE_SECONDS = 0.5


def supervise(command: str) -> None:
    """Keep `iwlab COMMAND` running for as long as this process lives."""

    def restart_for_ever() -> None:
        while True:
            with subprocess.Popen([sys.executable, "-m", "iwproject", command], stdin=subprocess.PIPE) as child:
                status = child.wait()
            time.sleep(2)
            if status:
                logger.warning("%s ended with status %s; starting it again.", command, status)

    threading.Thread(target=restart_for_ever, daemon=True).start()


def follow_parent() -> None:
    """Leave the processor to participants, and exit when the parent does.

    The parent holds our standard input open, so even `kill -9` closes it.
    """

    def exit_at_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=exit_at_end_of_input, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)


def repeat(step: Callable[[], object], pause: float = IDLE_SECONDS) -> NoReturn:
    """Call `step` for ever, pausing whenever it found nothing to do. A lost database is waited out."""
    while True:
        try:
            close_old_connections()
            busy = step()
        except Exception:
            logger.exception("%s failed; trying again shortly.", step.__name__)
            time.sleep(5)
        else:
            time.sleep(0 if busy else pause)
