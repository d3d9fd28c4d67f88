"""A backup: every table as it stood at one moment, in a file that either kind of database can restore.

It is a ZIP of `manifest.json` and, for each table, one JSON array a row. Tables and columns are those of the
migrations that the database has applied, so a new model needs nothing here, and an old backup stays readable.
"""

import base64
import json
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from iwproject import __version__, scrubbing
from iwproject.errors import Refusal
from iwproject.models import Entry

FORMAT = 1
BATCH = 200
LIFE = timedelta(days=7)
_AUTOMATIC_NAME = re.compile(r"\d{4}-\d\d-\d\d-\d{6}-\d{6}-|\.iwlab-")
# Whoever holds a session's key is signed in.
LEFT_OUT = {"django_session"}
# An installation fills these by itself, so they do not make it anybody's data.
AUTOMATIC = {"django_content_type", "auth_permission", "modelruns_site", "modelruns_worker"}

Migrations = Collection[tuple[str, str]]


def applied(loader: MigrationLoader) -> Migrations:
    migrations = sorted(loader.applied_migrations)
    if any(app in loader.migrated_apps and (app, name) not in loader.disk_migrations for app, name in migrations):
        raise Refusal("The database is from a newer iwlab than {version}; install that version.", version=__version__)
    return [key for key in migrations if key in loader.graph.nodes]


def _tables(loader: MigrationLoader, migrations: Migrations) -> dict[str, Any]:
    """Each table's model, as these migrations leave it."""
    models = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def back_up(file: Path) -> None:
    """Write a new file that only its owner can read, whole or not at all."""
    if file.exists():
        raise Refusal("{file} exists already; choose another name.", file=file)
    if not file.parent.is_dir():
        raise Refusal("There is no folder {folder}.", folder=file.parent)
    with tempfile.TemporaryDirectory(prefix=".iwlab-", dir=file.parent) as folder:
        partial = Path(folder, "backup")
        partial.touch(mode=0o600)
        with partial.open("wb") as stream:
            _write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        partial.rename(file)


def back_up_automatically(occasion: str) -> Path:
    """Into the data folder, from which `prune` removes it."""
    settings.BACKUPS_DIR.mkdir(exist_ok=True)
    file = settings.BACKUPS_DIR / f"{timezone.now():%Y-%m-%d-%H%M%S-%f}-{occasion}.zip"
    back_up(file)
    prune()
    return file


def tend() -> None:
    """One a day, once there is anything to keep."""
    last = latest()
    if (not last or last < timezone.now() - timedelta(days=1)) and Entry.objects.exists():
        back_up_automatically("daily")
    prune()


def latest() -> datetime | None:
    times = [file.stat().st_mtime for file in settings.BACKUPS_DIR.glob("*.zip") if _AUTOMATIC_NAME.match(file.name)]
    return datetime.fromtimestamp(max(times), UTC) if times else None


def prune() -> None:
    """An automatic backup holds the answers of whoever has withdrawn since. So may what a killed one left."""
    for old in settings.BACKUPS_DIR.glob("*"):
        if _AUTOMATIC_NAME.match(old.name) and old.stat().st_mtime < (timezone.now() - LIFE).timestamp():
            (shutil.rmtree if old.is_dir() else os.remove)(old)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite would keep every participant waiting for the write lock."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write(stream: IO[bytes]) -> None:
    with _snapshot(), ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        loader = MigrationLoader(connection)
        if not (migrations := applied(loader)):
            raise Refusal("The database is empty; check IWLAB_DATA_DIR and DATABASE_URL.")
        tables: dict[str, Any] = {}
        for table, model in _tables(loader, migrations).items():
            if table in LEFT_OUT:
                continue
            columns, count = [field.attname for field in model._meta.concrete_fields], 0
            with archive.open(f"tables/{table}.jsonl", "w", force_zip64=True) as lines:
                for row in model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH):
                    lines.write(json.dumps(row, default=_as_text).encode() + b"\n")
                    count += 1
            tables[table] = {"columns": columns, "rows": count}
        about = {"format": FORMAT, "iwlab": __version__, "taken": timezone.now().isoformat()}
        archive.writestr("manifest.json", json.dumps(about | {"migrations": migrations, "tables": tables}, indent=1))


def _as_text(value: Any) -> str:
    """In the form that the field's `to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def holds_data() -> bool:
    loader = MigrationLoader(connection)
    tables = _tables(loader, applied(loader))
    return any(tables[table]._base_manager.exists() for table in tables.keys() - AUTOMATIC - LEFT_OUT)


@contextmanager
def _opened(file: Path) -> Iterator[tuple[ZipFile, dict[str, Any]]]:
    try:
        with ZipFile(file) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            manifest["migrations"] = {tuple(key) for key in manifest["migrations"]}
            if manifest["format"] > FORMAT or manifest["migrations"] - MigrationLoader(None).graph.nodes.keys():
                raise Refusal(
                    "{file} is from iwlab {version}; install that version.", file=file, version=manifest["iwlab"]
                )
            yield archive, manifest
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, ValidationError) as error:
        raise Refusal("{file} is damaged or is no backup of iwlab; nothing was changed.", file=file) from error
    except (DataError, IntegrityError) as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(
            "The database does not take {file} ({cause}); nothing was changed.", file=file, cause=cause
        ) from error


def restore(file: Path, afterwards: Callable[[datetime], None], *, replace: bool = False) -> Path | None:
    """Make the database hold what the backup does, in one transaction. Returns the backup of what it replaced.

    `afterwards` is called in that transaction, with the backup's time.
    """
    with _opened(file) as (archive, manifest):
        replaced = None
        if holds_data():
            if not replace:
                raise Refusal(
                    "This site holds data or accounts already; add --replace to back them up and replace them."
                )
            replaced = back_up_automatically("before-restore")
        with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
            loader = MigrationLoader(connection)
            _empty(_tables(loader, applied(loader)))
            _migrate_to(manifest["migrations"])
            tables = _tables(loader, manifest["migrations"])
            # A migration may have added rows.
            _empty(tables)
            if connection.vendor == "postgresql":
                cursor.execute("SET CONSTRAINTS ALL DEFERRED")
            for table in tables.keys() - LEFT_OUT:
                with archive.open(f"tables/{table}.jsonl") as lines:
                    _insert(tables[table], manifest["tables"][table]["columns"], lines)
                if tables[table]._base_manager.count() != manifest["tables"][table]["rows"]:
                    raise EOFError(table)
            connection.check_constraints()
            connection.ops.execute_sql_flush(connection.ops.sequence_reset_sql(no_style(), list(tables.values())))
            if connection.vendor == "postgresql":
                # A table cannot be altered while checks of its rows are put off.
                cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
            _migrate_to(loader.graph.nodes)
            afterwards(datetime.fromisoformat(manifest["taken"]))
            scrubbing.request()
    emit_post_migrate_signal(0, False, connection.alias)
    return replaced


def _empty(tables: Collection[str]) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables)))


def _migrate_to(wanted: Migrations) -> None:
    for backwards in (True, False):
        executor = MigrationExecutor(connection)
        every = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
        done = set(executor.loader.applied_migrations)
        due = done - set(wanted) if backwards else set(wanted) - done
        if plan := [(step, backwards) for step, _ in every if (step.app_label, step.name) in due]:
            executor.migrate(None, plan[::-1] if backwards else plan)


def _insert(model: Any, columns: list[str], lines: IO[bytes]) -> None:
    """In SQL, since saving through the ORM would renew every `created_at`."""
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields, quote = [by_name[column] for column in columns], connection.ops.quote_name
    names, slots = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        rows = (
            [
                f.get_db_prep_save(f.to_python(value), cursor.db)
                for f, value in zip(fields, json.loads(line), strict=True)
            ]
            for line in lines
        )
        while batch := list(islice(rows, BATCH)):
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({slots})", batch)
