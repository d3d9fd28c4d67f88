"""The database's tables as a whole: which migrations made them, and changing them all in one transaction."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from iwproject import __version__
from iwproject.errors import Refusal

Migrations = Collection[tuple[str, str]]

# Each row is a table's name, and a statement that gives back its owner or one right on it.
_POSTGRESQL_RIGHTS = """
    WITH own AS (SELECT * FROM pg_class WHERE relname = ANY(%s) AND pg_table_is_visible(oid))
    SELECT relname, format('ALTER TABLE %%I OWNER TO %%s', relname, relowner::regrole) FROM own
    UNION ALL
    SELECT relname, format('GRANT %%s ON %%I TO %%s', privilege_type, relname, grantee::regrole)
    FROM own, aclexplode(relacl) WHERE grantee NOT IN (0, relowner)
"""


def applied(loader: MigrationLoader) -> Migrations:
    migrations = sorted(loader.applied_migrations)
    if any(app in loader.migrated_apps and (app, name) not in loader.disk_migrations for app, name in migrations):
        raise Refusal("The database is from a newer iwlab than {version}; install that version.", version=__version__)
    return [key for key in migrations if key in loader.graph.nodes]


def tables(loader: MigrationLoader, migrations: Migrations) -> dict[str, Any]:
    """Each table's model, as these migrations leave it."""
    models = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def _stored_tables() -> list[str]:
    """The names of the site's tables in the database, whichever version made them. Others' tables are left out."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [table for table in connection.introspection.table_names() if table.startswith(prefixes)]


@contextmanager
def one_transaction() -> Iterator[None]:
    """Run migrations so that all or none take effect.

    Django by itself commits many migrations before it records them, and fails on one that it then runs again.
    """
    with connection.constraint_checks_disabled(), transaction.atomic():
        defer_constraints(False)
        yield


def defer_constraints(deferred: bool) -> None:
    """PostgreSQL cannot alter a table while checks of its rows are deferred."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED" if deferred else "SET CONSTRAINTS ALL IMMEDIATE")


def record_interrupted_migration() -> None:
    """Record a migration that iwlab 0.3.0 or earlier had committed, but not yet recorded, when it was killed."""
    loader = MigrationLoader(connection)
    done = set(applied(loader))
    waiting = [key for key, node in loader.graph.node_map.items() if key not in done and node.parents <= done]
    if not waiting:
        return
    with connection.cursor() as cursor:
        stored = {
            (table, column.name)
            for table in _stored_tables()
            if table != MigrationRecorder.Migration._meta.db_table
            for column in connection.introspection.get_table_description(cursor, table)
        }
    if stored == _columns(loader, done):
        return
    for key in waiting:
        if stored == _columns(loader, done | {key}):
            MigrationRecorder(connection).record_applied(*key)
            return


def _columns(loader: MigrationLoader, migrations: Migrations) -> set[tuple[str, str]]:
    models = tables(loader, migrations)
    return {(table, field.column) for table, model in models.items() for field in model._meta.concrete_fields}


def migrate_forwards(wanted: Migrations) -> None:
    """Apply those of these migrations that the database lacks."""
    executor = MigrationExecutor(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [(step, backwards) for step, backwards in pending if (step.app_label, step.name) in wanted]
    if plan:
        executor.migrate(None, plan)


@contextmanager
def rebuilding() -> Iterator[None]:
    """Within `one_transaction`: drop the site's tables, for the block to create them again.

    On PostgreSQL they then get back their owner and rights, without which GPU hosts would be locked out.
    """
    dropped = _stored_tables()
    rights = []
    names = [connection.ops.quote_name(table) for table in dropped]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for name in names:
                cursor.execute(f"DROP TABLE {name}")
        elif names:
            cursor.execute(_POSTGRESQL_RIGHTS, [dropped])
            rights = cursor.fetchall()
            # Without CASCADE, which would silently drop views that the lab has made.
            cursor.execute(f"DROP TABLE {', '.join(names)}")
        yield
        created = _stored_tables()
        for table, statement in rights:
            if table in created:
                cursor.execute(statement)
