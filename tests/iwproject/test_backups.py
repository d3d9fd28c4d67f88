import json
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from humanstudy import ledger, payouts, restoring
from humanstudy.models import Participant, Trial
from iwproject import backups
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns.runs import start_run
from tests import stock
from tests.humanstudy.people import finisher, join, work

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def kept(settings, tmp_path):
    """Where automatic backups go."""
    settings.BACKUPS_DIR = tmp_path / "backups"
    return settings.BACKUPS_DIR


@pytest.fixture
def study():
    study = stock.open_study("研究 '\"\\", items=10, size=10)
    finisher(study)
    start_run(SHELL, study.stimuli, "some/model").shards.update(result=bytes(range(256)), facts={"b": 0.1, "a": None})
    return study


@pytest.fixture
def file(study, tmp_path):
    backups.back_up(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def everything():
    """But for the mark that a restore leaves on a ledger."""
    rows = {model: model._base_manager.order_by("pk").values() for model in apps.get_models(True)}
    return {model: [row | {"restored_from": None} for row in own] for model, own in rows.items()}


def rewrite(file, name, change):
    with zipfile.ZipFile(file) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for member, content in (members | {name: change(members[name])}).items():
            archive.writestr(member, content)


def test_an_empty_site_gets_back_every_row_exactly_and_can_go_on(study, file, kept):
    before = everything()
    call_command("flush", interactive=False)
    assert backups.restore(file, restoring.hold_ledgers) is None
    assert everything() == before
    assert finisher(study).number == 2
    assert not kept.exists()


def test_a_restored_site_gives_out_no_payout_sheet_until_its_ledger_is_checked(study, tmp_path):
    ledger.approve(SHELL, study, ledger.entries(study))
    batch = payouts.make_sheet(SHELL, study)
    finisher(study)
    ledger.approve(SHELL, study, ledger.entries(study))
    backups.back_up(tmp_path / "backup.zip")
    backups.restore(tmp_path / "backup.zip", restoring.hold_ledgers, replace=True)
    study.refresh_from_db()
    for give_out in (lambda: payouts.sheet(SHELL, study, batch), lambda: payouts.make_sheet(SHELL, study)):
        with pytest.raises(Refusal, match="restored from a backup"):
            give_out()
    restoring.release(SHELL, study)
    assert payouts.sheet(SHELL, study, payouts.make_sheet(SHELL, study))


def test_a_backup_has_every_table_but_the_sessions_and_is_private(file):
    with zipfile.ZipFile(file) as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
    assert set(connection.introspection.table_names()) - set(tables) == {"django_migrations", "django_session"}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_answers_go_on_during_a_backup_and_none_is_half_in_it(study, tmp_path, monkeypatch):
    person, as_text = join(study), backups._as_text

    def answer():
        work(person, 1)
        connection.close()

    def answer_after_the_participant_is_read(value):
        if value == person.consented_at:
            with ThreadPoolExecutor(1) as thread:
                thread.submit(answer).result()
        return as_text(value)

    monkeypatch.setattr(backups, "_as_text", answer_after_the_participant_is_read)
    backups.back_up(tmp_path / "backup.zip")
    monkeypatch.undo()
    assert person.trials.exclude(answer="").count() == 1
    backups.restore(tmp_path / "backup.zip", restoring.hold_ledgers, replace=True)
    assert (Participant.objects.get(pk=person.pk).answered, person.trials.exclude(answer="").count()) == (0, 0)


def test_nothing_is_overwritten_unasked_and_a_replacement_can_be_undone(study, file):
    finisher(study)
    later, content = everything(), file.read_bytes()
    with pytest.raises(Refusal, match="exists already"):
        backups.back_up(file)
    with pytest.raises(Refusal, match="--replace"):
        backups.restore(file, restoring.hold_ledgers)
    assert (everything(), file.read_bytes()) == (later, content)

    replaced = backups.restore(file, restoring.hold_ledgers, replace=True)
    assert Participant.objects.count() == 1
    backups.restore(replaced, restoring.hold_ledgers, replace=True)
    assert everything() == later


def test_a_failed_backup_leaves_no_file(study, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(backups.os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        backups.back_up(tmp_path / "backup.zip")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "change", "complaint"),
    [
        ("manifest.json", lambda text: b"[]", "damaged"),
        ("manifest.json", lambda text: text.replace(b'"format": 1', b'"format": 2'), "install that version"),
        ("manifest.json", lambda text: text.replace(b"0001_initial", b"0099_later"), "install that version"),
        ("tables/humanstudy_trial.jsonl", lambda text: text[:-9], "damaged"),
        ("tables/humanstudy_trial.jsonl", lambda text: text.partition(b"\n")[2], "damaged"),
        ("tables/humanstudy_study.jsonl", lambda text: b"[99," + text.partition(b",")[2], "does not take"),
        (None, lambda whole: whole[: len(whole) // 2], "damaged"),
    ],
)
def test_a_bad_backup_changes_nothing(study, file, name, change, complaint):
    if name:
        rewrite(file, name, change)
    else:
        file.write_bytes(change(file.read_bytes()))
    finisher(study)
    before = everything()
    with pytest.raises(Refusal, match=complaint):
        backups.restore(file, restoring.hold_ledgers, replace=True)
    assert everything() == before


def test_a_migration_is_preceded_by_a_backup_that_a_later_version_restores(study, kept):
    """`serve` and `demo` migrate through this command."""
    before, migrations = everything(), set(MigrationRecorder(connection).applied_migrations())
    call_command("migrate", verbosity=0)
    assert not kept.exists()
    call_command("migrate", "axes", "0001", verbosity=0, stdout=StringIO())
    call_command("migrate", verbosity=0, stdout=(printed := StringIO()))
    _, old = sorted(kept.iterdir())
    assert str(old) in printed.getvalue()

    Trial.objects.update(answer="")
    User.objects.all().delete()
    backups.restore(old, restoring.hold_ledgers, replace=True)
    assert (everything(), set(MigrationRecorder(connection).applied_migrations())) == (before, migrations)


def test_a_database_from_a_newer_version_is_left_alone():
    recorder = MigrationRecorder(connection)
    recorder.record_applied("humanstudy", "0099_later")
    try:
        with pytest.raises(Refusal, match="newer iwlab"):
            call_command("migrate")
    finally:
        recorder.record_unapplied("humanstudy", "0099_later")
