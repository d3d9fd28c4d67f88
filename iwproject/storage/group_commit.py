"""Group commit for SQLite, which has one writer at a time and waits for the disk after each.

Writes that arrive during one commit share the next, so a slow disk makes a crowd wait once and not once each.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import Error as DatabaseError
from django.db import connection, transaction

P = ParamSpec("P")
T = TypeVar("T")
Write = tuple[Callable[[], Any], Future]


class Queue:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.waiting: list[Write] = []
        self.is_committing = False

    def commit(self, write: Callable[[], T]) -> T:
        """Whoever finds nobody committing does it for all who wait."""
        outcome: Future[T] = Future()
        with self.changed:
            self.waiting.append((write, outcome))
            self.changed.wait_for(lambda: outcome.done() or not self.is_committing)
            if outcome.done():
                return outcome.result()
            batch, self.waiting, self.is_committing = self.waiting, [], True
        try:
            with transaction.atomic():
                replies = [_attempt(*entry) for entry in batch]
        except BaseException as error:
            replies = [partial(waiter.set_exception, error) for _, waiter in batch]
        with self.changed:
            for reply in replies:
                reply()
            self.is_committing = False
            self.changed.notify_all()
        return outcome.result()


def _attempt(write: Callable[[], Any], outcome: Future) -> Callable[[], None]:
    """What to tell the writer after the commit. The database's own error may have undone the others, so fails all."""
    try:
        with transaction.atomic():
            return partial(outcome.set_result, write())
    except Exception as error:
        if isinstance(error, DatabaseError) or connection.needs_rollback:
            raise
        return partial(outcome.set_exception, error)


_queue = Queue()


def atomic(function: Callable[P, T]) -> Callable[P, T]:
    """Like `transaction.atomic`: it returns once committed. But `function` may run in another request's thread."""

    @wraps(function)
    def committed(*args: P.args, **kwargs: P.kwargs) -> T:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            return _queue.commit(partial(function, *args, **kwargs))
        with transaction.atomic():
            return function(*args, **kwargs)

    return committed
