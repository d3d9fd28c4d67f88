"""Importing answers as a job. The uploaded file must not stay, since a withdrawal would not reach it."""

import secrets
import time
from contextlib import suppress

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from humanstudy import recruiters
from humanstudy.access import action
from humanstudy.imports import imported_answers
from humanstudy.models import Study
from iwproject.actions import Actor
from iwproject.errors import Refusal
from iwproject.jobs import Made, task
from iwproject.models import Job

recruiters.by_name()  # Their modules define tasks too.


@action(*imported_answers.import_responses.roles, locks=False)
def import_responses(actor: Actor, study: Study, file: UploadedFile, encoding: str = "") -> Job:
    upload = f"responses-{secrets.token_hex(16)}"
    settings.UPLOADS_DIR.mkdir(exist_ok=True)
    (settings.UPLOADS_DIR / upload).write_bytes(file.read(imported_answers.MAX_BYTES + 1))
    return _import.enqueue(actor, study_id=study.pk, upload=upload, name=file.name, encoding=encoding)


@task("import_responses", "Importing answers")
def _import(actor: Actor, study_id: int, upload: str, name: str, encoding: str = "") -> Made:
    study, path = Study.objects.filter(pk=study_id).first(), settings.UPLOADS_DIR / upload
    try:
        if not (study and path.exists()):
            raise Refusal("The study or the upload is gone, so nothing was imported.")
        outcome = imported_answers.import_responses(actor, study, path.read_bytes(), name, encoding)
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
