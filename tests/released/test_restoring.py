"""Every release's backup restores on a new site, on a started one and over data, on both databases."""

import json
import zipfile
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from humanstudy.models import Participant, Trial
from iwproject.storage import schema
from modelruns.workers.database_role import create_worker_role
from tests import servers
from tests.dashboard import command

BACKUPS = sorted(Path(__file__).parent.glob("*/backup.zip"))


def stored_answers(backup):
    with zipfile.ZipFile(backup) as archive:
        column = json.loads(archive.read("manifest.json"))["tables"]["humanstudy_trial"]["columns"].index("answer")
        return [json.loads(line)[column] for line in archive.read("tables/humanstudy_trial.jsonl").splitlines()]


def restore_everywhere():
    """Runs inside the site. One process does it all, since starting one takes as long as a restore."""

    def restored(*arguments):
        command("restore", *arguments)
        call_command("migrate", check_unapplied=True)
        return list(Trial.objects.order_by("pk").values_list("answer", flat=True))

    found = {}
    for backup in BACKUPS:
        with schema.one_transaction(), schema.rebuilding():
            pass
        assert connection.introspection.table_names() == []
        new = restored(backup)
        call_command("flush", interactive=False)
        started = restored(backup)
        Trial.objects.filter(participant=Participant.objects.first()).update(answer="later")
        if connection.vendor == "postgresql":
            create_worker_role("restored_host")
        found[backup.parent.name] = [new, started, restored(backup, "--replace")]
    print(json.dumps(found))


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_released_backup_restores_on_any_site(request, tmp_path, database):
    environment = {}
    if database == "PostgreSQL":
        environment["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    lab = servers.Lab(tmp_path, **environment)

    found = json.loads(lab.python(f"from {__name__} import restore_everywhere; restore_everywhere()"))

    assert "0.2.0" in found
    assert found == {backup.parent.name: [stored_answers(backup)] * 3 for backup in BACKUPS}
    if database == "PostgreSQL":
        may = "has_table_privilege('restored_host', '{}', '{}')".format
        rights = [may("stimuli_item", "SELECT"), may("modelruns_shard", "UPDATE"), may("humanstudy_trial", "SELECT")]
        assert lab.rows(f"SELECT {', '.join(rights)}") == [(True, True, False)]
