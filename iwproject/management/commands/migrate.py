from typing import Any

from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from iwproject.storage import backups, locks, schema, scrubbing


class Command(migrate.Command):
    help = "Create the database's tables, or back them up and bring them up to date. `serve` and `demo` do this too."

    def get_check_kwargs(self, options: dict[str, Any]) -> Any:
        """Skip the URL checks, which would import every view."""
        return {"databases": [options["database"]], "tags": ["models", "database"]}

    def handle(self, *args: Any, **options: Any) -> None:
        with locks.lock("tables"):
            only_looks = options["plan"] or options["check_unapplied"]
            if not only_looks:
                schema.record_interrupted_migration()
            loader = MigrationLoader(connection)
            applied = schema.applied(loader)
            may_change_tables = options["app_label"] or len(applied) < len(loader.graph.nodes)
            if only_looks or not may_change_tables:
                super().handle(*args, **options)
                return
            if applied:
                backup = backups.back_up_automatically("before-migration")
                self.stdout.write(f"The database is backed up in {backup}.")
                scrubbing.request()
            with schema.one_transaction():
                super().handle(*args, **options)
