"""Exports that the dashboard asked for: made by a job, zipped, and kept for a short while."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.urls import reverse
from filelock import Timeout

from analysis import exporting, studies
from analysis import runs as run_results
from humanstudy import progress
from humanstudy.models import Study
from iwproject import locks
from modelruns.models import Run
from stimuli.models import StimulusSet

# An archive may hold the answers of somebody who then withdraws, so none stays for long.
KEEP_SECONDS = 3600


def archive(key: str) -> Path:
    return settings.EXPORTS_DIR / f"{key}.zip"


def export_in_background(kind: str, pks: list[int], detail: bool, **options: bool) -> str:
    key = f"{kind}-{pks[0]}-{secrets.token_hex(16)}"
    settings.EXPORTS_DIR.mkdir(exist_ok=True)
    with locks.lock("export"), tempfile.TemporaryDirectory(dir=settings.EXPORTS_DIR) as work:
        folder = Path(work, "files")

        def zipped(export: Callable[[], None]) -> Path:
            export()
            return Path(shutil.make_archive(str(folder), "zip", folder))

        def publish(file: Path) -> None:
            file.rename(archive(key))

        if kind == "study":
            study = Study.objects.get(pk=pks[0])
            export = partial(exporting.export_study, study, folder, detail=detail, options=studies.Options(**options))
            progress.unless_withdrawn(study, partial(zipped, export), publish)
        elif kind == "stimuli":
            publish(
                zipped(partial(exporting.export_stimuli, StimulusSet.objects.get(pk=pks[0]), folder, detail=detail))
            )
        else:
            runs = run_results.with_controls(Run.objects.filter(pk__in=pks))
            publish(zipped(partial(exporting.export_runs, runs, folder)))
    return reverse("analysis:download", args=[key])


def tend() -> None:
    """Remove old archives and, unless an export is running, the folder of one that was killed."""
    for old in settings.EXPORTS_DIR.glob("*.zip"):
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - KEEP_SECONDS:
                old.unlink()
    with suppress(Timeout), locks.lock("export").acquire(timeout=0):
        for folder in settings.EXPORTS_DIR.glob("*/"):
            shutil.rmtree(folder)
