"""Slow work other than scoring: queued by a request, done by the child of `serve`.

A job is a module-level function with JSON arguments. It may return the dashboard address of what it made.
It runs again if its process dies or the database goes away, so it writes in one transaction.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from django.db import InterfaceError, OperationalError
from django.db.models import F
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from tqdm import tqdm

from iwproject.errors import Refusal
from iwproject.models import Job

T = TypeVar("T")
MAX_ATTEMPTS = 3
RETRY_AFTER = timedelta(seconds=3)

logger = logging.getLogger(__name__)
_current: ContextVar[Job | None] = ContextVar("job", default=None)


class Done(NamedTuple):
    """The address of what a job made, and what its owner should know."""

    url: str
    message: str = ""


class NotYet(Exception):
    """Raised by a job that waits for something else; the message says for what."""


def enqueue(function: Callable[..., object], title: str, owner: Any = None, /, **arguments: Any) -> Job:
    """Queue a call, unless the same call is queued or running already. Only its `owner` sees it."""
    return _same(function, owner, arguments, state__in=Job.PENDING) or Job.objects.create(
        function=_path(function), title=title, arguments=arguments, language=translation.get_language(), owner=owner
    )


def recent_failure(function: Callable[..., object], owner: Any, /, **arguments: Any) -> Job | None:
    return _same(function, owner, arguments, state=Job.State.FAILED, due_at__gt=timezone.now() - timedelta(minutes=1))


def _path(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def _same(function: Callable[..., object], owner: Any, arguments: dict[str, Any], **where: Any) -> Job | None:
    candidates = Job.objects.filter(function=_path(function), owner=owner, **where)
    return next((job for job in candidates if job.arguments == arguments), None)


def run_next() -> bool:
    """Do the job that has waited longest, and say whether there was one."""
    waiting = Job.objects.filter(state=Job.State.WAITING)
    job = waiting.filter(due_at__lte=timezone.now()).order_by("due_at").first()
    if not job or not waiting.filter(pk=job.pk).update(state=Job.State.RUNNING, attempts=F("attempts") + 1):
        return False
    token = _current.set(job)
    try:
        with translation.override(job.language):
            outcome = _perform(job)
    finally:
        _current.reset(token)
    Job.objects.filter(pk=job.pk).update(attempts=0, **{"due_at": timezone.now()} | outcome)
    return True


def _perform(job: Job) -> dict[str, Any]:
    try:
        made = import_string(job.function)(**job.arguments)
    except NotYet as reason:
        return {"state": Job.State.WAITING, "message": str(reason), "due_at": timezone.now() + RETRY_AFTER}
    except Refusal as refusal:
        return {"state": Job.State.FAILED, "message": refusal.told(translation.gettext)}
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("Job %s failed", job.pk)
        return {
            "state": Job.State.FAILED,
            "message": f"{type(error).__name__}; the server's log has the details.",
        }
    done = made if isinstance(made, Done) else Done(made or "")
    return {"state": Job.State.DONE, "message": done.message, "result_url": done.url}


def recover() -> None:
    """Queue again what was interrupted, but give up on a job that always is. Only the runner may, between jobs."""
    running = Job.objects.filter(state=Job.State.RUNNING)
    if running.exists():
        running.filter(attempts__gte=MAX_ATTEMPTS).update(
            state=Job.State.FAILED, message="It was interrupted each time; memory or disk space may have run out."
        )
        running.update(state=Job.State.WAITING)


def current() -> Job | None:
    """The job that is calling, or None in a command."""
    return _current.get()


def progress(things: Iterable[T], unit: str, total: int | None = None) -> Iterator[T]:
    """Count `things` off on the running job's page or, in a command, on the terminal."""
    job = _current.get()
    if job is None:
        yield from tqdm(things, total=total, unit=f" {unit}", disable=None, leave=False)
        return
    shown = time.monotonic()
    for done, thing in enumerate(things):
        if time.monotonic() - shown > 1:
            shown = time.monotonic()
            count = f"{done:,} of {total:,}" if total else f"{done:,}"
            Job.objects.filter(pk=job.pk).update(message=f"{count} {unit}")
        yield thing
