"""What a lab stored with 0.2.0 opens whole."""

import json
import re

import pytest

from tests.released import stored


@pytest.fixture(scope="module", params=["database", "backup", "backup on PostgreSQL"])
def lab(request, tmp_path_factory):
    return stored.opened("0.2.0", request, tmp_path_factory)


@pytest.fixture(scope="module")
def expected():
    """But for the ids that **Erase identifiers** missed in 0.2.0."""
    return json.loads(re.sub(r"erasedsubmission\d", "…", stored.unzipped("0.2.0", "expected.json").decode()))


def test_people_answers_ledgers_and_the_log_are_as_they_were(lab, expected):
    stored.assert_same_rows(expected["api"], lab.found["api"])


def test_the_export_has_the_same_answers_and_results(lab, expected):
    stored.assert_same_tables(expected["export"], lab.found["export"])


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
