from typing import Any

from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from iwproject import backups, locks, scrubbing


class Command(migrate.Command):
    help = "Create the database's tables, or back them up and bring them up to date. `serve` and `demo` do this too."

    def get_check_kwargs(self, options: dict[str, Any]) -> Any:
        """The check of addresses would import every page."""
        return {"databases": [options["database"]], "tags": ["models", "database"]}

    def handle(self, *args: Any, **options: Any) -> None:
        with locks.lock("tables"):
            loader = MigrationLoader(connection)
            applied = backups.applied(loader)
            changes = options["app_label"] or len(applied) < len(loader.graph.nodes)
            if applied and changes and not (options["plan"] or options["check_unapplied"]):
                self.stdout.write(f"The database is backed up in {backups.back_up_automatically('before-migration')}.")
                scrubbing.request()
            super().handle(*args, **options)
