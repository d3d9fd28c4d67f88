"""Exports that the dashboard asked for: made by a job, zipped, and kept for a short while."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.shortcuts import get_object_or_404
from filelock import Timeout

from humanstudy import access
from humanstudy.models import Study
from humanstudy.participation import progress
from iwproject.actions import Actor
from iwproject.errors import Refusal
from iwproject.models import Job
from iwproject.storage import locks

# An archive may hold the answers of somebody who then withdraws, so none stays for long.
KEEP_SECONDS = 3600


def archive(key: str) -> Path:
    return settings.EXPORTS_DIR / f"{key}.zip"


def make(name: str, export: Callable[[Path], None], study: Study | None = None) -> str:
    """Zip what `export` writes into a folder, and return the archive's key. `study` is whose answers it has."""
    key = f"{name}-{secrets.token_hex(16)}"
    settings.EXPORTS_DIR.mkdir(exist_ok=True)
    with locks.lock("export"), tempfile.TemporaryDirectory(dir=settings.EXPORTS_DIR) as work:

        def zipped() -> Path:
            export(folder := Path(work, "files"))
            return Path(shutil.make_archive(str(folder), "zip", folder))

        if study:
            progress.unless_withdrawn(study, zipped, lambda file: file.rename(archive(key)))
        else:
            zipped().rename(archive(key))
    return key


def fetch(actor: Actor, key: str) -> Path:
    """For whoever asked for it, if they still may."""
    job = get_object_or_404(Job, owner=actor, made=f"export/{key}")
    if job.arguments["kind"] in ("study", "lists"):
        access.study_for(actor, job.arguments["pks"][0], access.READERS)
    if not archive(key).exists():
        raise Refusal("An export is kept for an hour, and this one is gone; export again.")
    return archive(key)


def tend() -> None:
    """Remove old archives and, unless an export is running, the folder of one that was killed."""
    for old in settings.EXPORTS_DIR.glob("*.zip"):
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - KEEP_SECONDS:
                old.unlink()
    with suppress(Timeout), locks.lock("export").acquire(timeout=0):
        for folder in settings.EXPORTS_DIR.glob("*/"):
            shutil.rmtree(folder)
