"""A corpus that comes through the dashboard: kept on disk, previewed, then imported, the last two as jobs."""

import json
import re
import secrets
import shutil
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext

from iwproject import jobs
from iwproject.actions import Actor
from iwproject.errors import Refusal
from stimuli import corpora, reading
from stimuli.models import Corpus
from stimuli.science.articles import Filters, select

MAX_BYTES = 200 * 2**20
KEEP_SECONDS = 24 * 3600
SHOWN = 3


def keep(files: Iterable[UploadedFile]) -> str:
    """Store the files and return the upload's name. Uploads that were never imported go after a day."""
    for old in settings.UPLOADS_DIR.glob("corpus-*"):
        if old.stat().st_mtime < time.time() - KEEP_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    upload = f"corpus-{secrets.token_hex(16)}"
    storage = FileSystemStorage(settings.UPLOADS_DIR / upload / "files")
    for file in files:
        storage.save(re.sub(r'[<>:"|?*]', "_", str(file.name)), file, max_length=80)
    return upload


def source(upload: str) -> Path:
    folder = settings.UPLOADS_DIR / upload / "files"
    if not folder.is_dir():
        raise Refusal("This upload is gone; upload the files again.")
    files = list(folder.iterdir())
    return files[0] if len(files) == 1 else folder


def make_preview(upload: str, language: str, text_column: str = "") -> None:
    files = source(upload)
    shown: dict[str, Any] = {"language": language, "text_column": text_column, "columns": reading.columns(files)}
    try:
        unread: list[str] = []
        articles = list(reading.read(files, text_column, unread.append))
        kept, dropped = select(jobs.progress(articles, gettext("articles"), len(articles)), language, Filters())
        forecast = Corpus(
            language=language, filters=asdict(Filters()), dropped=dropped, unread=corpora.printable(unread)
        )
        shown |= {"read": len(articles), "kept": len(kept), "dropped": corpora.summary(forecast)}
        sample = (kept or [article for article in articles if article.text])[:SHOWN]
        shown["articles"] = [vars(article) | {"text": article.text[:400]} for article in sample]
    except Refusal as refusal:
        shown["problem"] = refusal.told(gettext)
    (settings.UPLOADS_DIR / upload / "preview.json").write_text(json.dumps(shown | {"name": files.stem[:90]}))


def preview(upload: str) -> dict[str, Any]:
    file = settings.UPLOADS_DIR / upload / "preview.json"
    if not file.is_file():
        raise Refusal("This upload is gone; upload the files again.")
    return json.loads(file.read_text())


def import_upload(actor: Actor, upload: str, name: str, language: str, text_column: str, **filters: Any) -> Corpus:
    corpus = corpora.import_corpus(actor, name, source(upload), language, Filters(**filters), text_column)
    shutil.rmtree(settings.UPLOADS_DIR / upload)
    return corpus
