"""Removing every trace of deleted rows from the SQLite file and its journal.

`secure_delete` is not enough: when SQLite moves rows between pages, it leaves copies behind.
"""

import secrets
import time

from django.conf import settings
from django.db import connection

# Writing the file anew keeps everybody waiting. Up to this size that takes under a second.
SMALL_BYTES = 50 * 2**20
LATEST_SECONDS = 3600


def request() -> None:
    """Call this in the transaction that erases: the note then outlasts a crash, and `scrub` waits for the commit."""
    if connection.vendor == "sqlite":
        settings.SCRUB_DIR.mkdir(exist_ok=True)
        (settings.SCRUB_DIR / secrets.token_hex(8)).touch()


def scrub(*, is_quiet: bool) -> None:
    """Write the file anew if that was requested. A large one waits for a quiet moment, but not for ever."""
    requests = list(settings.SCRUB_DIR.glob("*"))
    if not requests or connection.vendor != "sqlite":
        return
    is_late = min(note.stat().st_mtime for note in requests) < time.time() - LATEST_SECONDS
    is_small = _pragma("page_count") * _pragma("page_size") <= SMALL_BYTES
    if (is_quiet or is_small or is_late) and _empty_journal():
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        if _empty_journal():
            for note in requests:
                note.unlink()


def _empty_journal() -> bool:
    """Move the journal into the database file, and say whether that succeeded.

    It cannot succeed while somebody reads an older state, as a backup does. It then gives up quickly, since every
    writer waits for as long as it tries.
    """
    usual_timeout = _pragma("busy_timeout")
    _pragma("busy_timeout = 200")
    try:
        was_blocked = _pragma("wal_checkpoint(TRUNCATE)")
        return not was_blocked
    finally:
        _pragma(f"busy_timeout = {usual_timeout}")


def _pragma(statement: str) -> int:
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {statement}").fetchone()[0]
