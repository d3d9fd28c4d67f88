"""Exports that the dashboard asked for: made by a job, zipped, and kept for a short while."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.urls import reverse

from analysis import exporting, studies
from analysis import runs as run_results
from humanstudy.models import Study
from modelruns.models import Run
from stimuli.models import StimulusSet

# An archive may hold the answers of somebody who then withdraws, so none stays for long.
KEEP_SECONDS = 3600


def archive(key: str) -> Path:
    return settings.EXPORTS_DIR / f"{key}.zip"


@contextmanager
def _zipped(key: str) -> Iterator[Path]:
    settings.EXPORTS_DIR.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.EXPORTS_DIR) as folder:
        yield Path(folder)
        shutil.make_archive(str(archive(key).with_suffix("")), "zip", folder)


def export_in_background(kind: str, pks: list[int], detail: bool, **options: bool) -> str:
    key = f"{kind}-{pks[0]}-{secrets.token_hex(16)}"
    with _zipped(key) as folder:
        if kind == "study":
            study = Study.objects.get(pk=pks[0])
            exporting.export_study(study, folder, detail=detail, options=studies.Options(**options))
        elif kind == "stimuli":
            exporting.export_stimuli(StimulusSet.objects.get(pk=pks[0]), folder, detail=detail)
        else:
            exporting.export_runs(run_results.with_controls(Run.objects.filter(pk__in=pks)), folder)
    return reverse("analysis:download", args=[key])


def tend() -> None:
    for old in settings.EXPORTS_DIR.glob("*"):
        age = time.time() - old.stat().st_mtime
        if old.is_file() and age > KEEP_SECONDS:
            old.unlink()
        elif age > 24 * KEEP_SECONDS:  # Left by a job that was killed.
            shutil.rmtree(old)
