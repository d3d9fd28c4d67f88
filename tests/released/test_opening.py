"""What a lab stored with 0.2.0 opens whole. `make.py` says how the site in `0.2.0/` was made."""

import csv
import gzip
import io
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests import servers

STORED = Path(__file__).with_name("0.2.0")


def stored(name):
    return gzip.decompress((STORED / f"{name}.gz").read_bytes())


@pytest.fixture(scope="module", params=["database", "backup", "backup on PostgreSQL"])
def lab(request, tmp_path_factory):
    on_postgres = "PostgreSQL" in request.param
    environment = {"DATABASE_URL": request.getfixturevalue("postgres").new_database()} if on_postgres else {}
    lab = servers.Lab(tmp_path_factory.mktemp("released"), **environment)
    lab.is_restored = request.param != "database"
    if lab.is_restored:
        lab.run("restore", STORED / "backup.zip")
    else:
        (lab.folder / "data").mkdir()
        with closing(sqlite3.connect(lab.folder / "data" / "iwlab.sqlite3")) as database:
            database.executescript(stored("database.sql").decode())
        lab.run("migrate")
    lab.found = json.loads(lab.python("from tests.released.visit import visit; visit()"))
    return lab


@pytest.fixture(scope="module")
def expected():
    """But for the ids that **Erase identifiers** missed in 0.2.0."""
    return json.loads(re.sub(r"erasedsubmission\d", "…", stored("expected.json").decode()))


def test_people_answers_ledgers_and_the_log_are_as_they_were(lab, expected):
    for address, rows in expected["api"].items():
        found = lab.found["api"][address]
        if address == "log":
            found = found[-len(rows) :]
        assert [{name: new[name] for name in old} for old, new in zip(rows, found, strict=True)] == rows, address


def test_the_export_has_the_same_answers_and_results(lab, expected):
    for name, text in expected["export"].items():
        old, new = (list(csv.DictReader(io.StringIO(table))) for table in (text, lab.found["export"][name]))
        for before, now in zip(old, new, strict=True):
            for column, value in before.items():
                assert now[column] == value or float(now[column]) == pytest.approx(float(value), abs=1e-6), name


def test_every_page_opens(lab):
    assert len(lab.found["pages"]) > 50
    assert {address: status for address, status in lab.found["pages"].items() if status != 200} == {}


def test_waiting_jobs_are_done(lab):
    assert lab.found["items"] == {"en people": 10, "zh people": 10, "grid": 6, "unused": 5, "waiting": 4}
    assert lab.found["struck"] == 1


def test_a_waiting_payment_is_made_unless_it_comes_from_a_backup(lab):
    assert lab.found["received"] == ({} if lab.is_restored else {"prolificpid1": 150})


def test_a_payout_sheet_that_was_out_comes_back(lab):
    assert lab.found["sheet"]["paid"] == 8


def test_the_design_file_finds_its_stimuli(lab):
    assert lab.found["design"] == ["en people", 440]
