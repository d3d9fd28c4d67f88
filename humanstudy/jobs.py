"""Importing answers and corrections as jobs. An uploaded file must not stay, since a withdrawal would not reach it."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from humanstudy import recruiters
from humanstudy.access import action
from humanstudy.coding import correction_files
from humanstudy.imports import imported_answers
from humanstudy.models import Study
from iwproject.actions import Actor
from iwproject.errors import Refusal
from iwproject.jobs import Made, task
from iwproject.models import Job

recruiters.by_name()  # Their modules define tasks too.


@action(*imported_answers.import_responses.roles, locks=False)
def import_responses(actor: Actor, study: Study, file: UploadedFile, encoding: str = "") -> Job:
    upload = _kept(file, imported_answers.MAX_BYTES)
    return _import.enqueue(actor, study_id=study.pk, upload=upload, name=file.name, encoding=encoding)


@task("import_responses", "Importing answers")
def _import(actor: Actor, study_id: int, upload: str, name: str, encoding: str = "") -> Made:
    return _read_upload(imported_answers.import_responses, actor, study_id, upload, name, encoding)


@action(*correction_files.import_corrections.roles, locks=False)
def import_corrections(actor: Actor, study: Study, file: UploadedFile, encoding: str = "") -> Job:
    upload = _kept(file, correction_files.MAX_BYTES)
    return _import_corrections.enqueue(actor, study_id=study.pk, upload=upload, name=file.name, encoding=encoding)


@task("import_corrections", "Importing corrections")
def _import_corrections(actor: Actor, study_id: int, upload: str, name: str, encoding: str = "") -> Made:
    return _read_upload(correction_files.import_corrections, actor, study_id, upload, name, encoding)


def _kept(file: UploadedFile, most_bytes: int) -> str:
    """Store the file for a job and return its name. One byte too many is enough for the job to refuse it."""
    upload = f"responses-{secrets.token_hex(16)}"
    settings.UPLOADS_DIR.mkdir(exist_ok=True)
    (settings.UPLOADS_DIR / upload).write_bytes(file.read(most_bytes + 1))
    return upload


def _read_upload(read: Callable[..., object], actor: Actor, study_id: int, upload: str, *arguments: object) -> Made:
    """Give the upload's bytes to an action, and delete it whether the action takes or refuses it."""
    study, path = Study.objects.filter(pk=study_id).first(), settings.UPLOADS_DIR / upload
    try:
        if not (study and path.exists()):
            raise Refusal("The study or the upload is gone, so nothing was imported.")
        outcome = read(actor, study, path.read_bytes(), *arguments)
    except Refusal:
        path.unlink(missing_ok=True)
        raise
    path.unlink()
    return Made("study", study_id, str(outcome))


def discard_uploads() -> None:
    """Those that no job will read, as after a crash. A new one has a moment to get its job."""
    for path in settings.UPLOADS_DIR.glob("responses-*"):
        awaited = Job.objects.filter(state__in=Job.PENDING, arguments__upload=path.name)
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - 60 and not awaited.exists():
                path.unlink()
