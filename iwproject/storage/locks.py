"""File locks that show which processes use this data folder. A lock is released when its process ends or is killed."""

from contextlib import suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


def lock(name: str) -> FileLock:
    return FileLock(settings.DATA_DIR / "locks" / name)


def is_held(pattern: str) -> bool:
    """Whether any lock whose name matches this glob pattern is held."""
    return not all(is_free(file) for file in (settings.DATA_DIR / "locks").glob(pattern))


def is_free(file: Path) -> bool:
    with suppress(Timeout), FileLock(file, timeout=0):
        return True
    return False
