"""Group commit for SQLite, which has one writer at a time and waits for the disk after each.

Writes that arrive during one commit share the next, so a slow disk makes a crowd wait once and not once each.
benchmarks/slow_disk.py measures the crowd with and without this.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import Error as DatabaseError
from django.db import connection, transaction

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Write:
    """A function to run in a transaction. Its result or error counts only once the write `is_done`."""

    function: Callable[[], Any]
    result: Any = None
    error: BaseException | None = None
    is_done: bool = False

    def attempt(self) -> None:
        """Run it in a savepoint, so that its own error undoes no other write of the batch."""
        try:
            with transaction.atomic():
                self.result = self.function()
        except Exception as error:
            # An error of the database itself may have undone the other writes too, so the whole batch fails.
            if isinstance(error, DatabaseError) or transaction.get_rollback():
                raise
            self.error = error

    def outcome(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.result


class Queue:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.waiting: list[Write] = []
        self.is_committing = False

    def commit(self, function: Callable[[], T]) -> T:
        """Wait until `function` is committed. A thread that finds no commit under way commits all waiting writes."""
        own = Write(function)
        with self.changed:
            self.waiting.append(own)
            self.changed.wait_for(lambda: own.is_done or not self.is_committing)
            if own.is_done:
                return own.outcome()
            batch = self.waiting
            self.waiting = []
            self.is_committing = True
        try:
            with transaction.atomic():
                for write in batch:
                    write.attempt()
        except BaseException as error:
            for write in batch:
                write.error = error
        with self.changed:
            for write in batch:
                write.is_done = True
            self.is_committing = False
            self.changed.notify_all()
        return own.outcome()


_queue = Queue()


def atomic(function: Callable[P, T]) -> Callable[P, T]:
    """Like `transaction.atomic`: it returns once committed. But `function` may run in another request's thread."""

    @wraps(function)
    def committed(*args: P.args, **kwargs: P.kwargs) -> T:
        if connection.vendor == "sqlite" and transaction.get_autocommit():
            return _queue.commit(partial(function, *args, **kwargs))
        with transaction.atomic():
            return function(*args, **kwargs)

    return committed
