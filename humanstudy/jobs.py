"""Importing corrections as a job; `imports.uploads` has the jobs for answers."""

from collections.abc import Callable

from django.core.files.uploadedfile import UploadedFile

from humanstudy import recruiters
from humanstudy.access import action
from humanstudy.coding import correction_files
from humanstudy.imports import uploads
from humanstudy.models import Study
from iwproject.actions import Actor
from iwproject.errors import Refusal
from iwproject.jobs import Made, task
from iwproject.models import Job

recruiters.by_name()  # Their modules define tasks too.


@action(*correction_files.import_corrections.roles, locks=False)
def import_corrections(actor: Actor, study: Study, file: UploadedFile, encoding: str = "") -> Job:
    upload = uploads.keep(file, correction_files.MAX_BYTES)
    return _import_corrections.enqueue(actor, study_id=study.pk, upload=upload, name=file.name, encoding=encoding)


@task("import_corrections", "Importing corrections")
def _import_corrections(actor: Actor, study_id: int, upload: str, name: str, encoding: str = "") -> Made:
    return _read_upload(correction_files.import_corrections, actor, study_id, upload, name, encoding)


def _read_upload(read: Callable[..., object], actor: Actor, study_id: int, upload: str, *arguments: object) -> Made:
    """Give the upload's bytes to an action, and delete it whether the action takes or refuses it."""
    study, data = uploads.opened(study_id, upload)
    try:
        outcome = read(actor, study, data, *arguments)
    except Refusal:
        uploads.discard(upload)
        raise
    uploads.discard(upload)
    return Made("study", study_id, str(outcome))
