"""Kinds of run: adding one, and finding the kind of what 0.3.0 stored."""

import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns import results, runs
from modelruns.cluster import commands, file_formats, run_files
from modelruns.kinds import RUN_KINDS, RunKind
from modelruns.models import Run
from modelruns.science.predictions import Prediction
from modelruns.workers import waiting
from tests import servers
from tests.released import stored

INTACT = ("normal", None)
RELEASED = stored.folder("0.3.0")


class FullStops(RunKind):
    name = "full-stops"
    label = "The probability that each item's sentence ends with its target"

    def texts(self, work, place):
        return work.items[place].texts[:1]

    def score(self, scorer, work, places):
        for place in places:
            texts, ending = self.texts(work, place), work.items[place].target + "."
            (surprisal,) = next(scorer.given_texts(work.language).surprisals([(texts[0], [ending])]))
            prediction = Prediction([ending], np.ones(1), False, 1 - np.exp(-surprisal))
            yield scorer.without_deficits(texts, {INTACT: prediction})

    def predicted_cells(self, work, place):
        return [INTACT]


@pytest.fixture
def new_run(new_stimuli, tiny, monkeypatch):
    monkeypatch.setitem(RUN_KINDS, FullStops.name, FullStops())
    stimuli = new_stimuli("en", items=3)

    def make():
        run = Run(stimuli=stimuli, kind_name=FullStops.name, model=tiny["en"], asked_precision="float32")
        runs.queue(run)
        return run

    return make


@pytest.mark.django_db(transaction=True)
def test_one_class_is_scored_on_the_site_and_on_a_cluster(new_run, admin_client, tmp_path):
    here = new_run()
    waiting.wait(here)
    expected = {key: (said.units, said.left_out) for key, said in results.predictions(here).items()}
    targets = {(item.number, *INTACT): [item.target + "."] for item in here.stimuli.items.all()}
    assert {key: units for key, (units, _) in expected.items()} == targets
    assert admin_client.get(here.get_absolute_url()).status_code == 200
    runs.delete_run(SHELL, here)

    away = new_run()
    (tmp_path / "run.iwrun").write_bytes(run_files.pack(SHELL, away))
    commands.score([str(tmp_path / "run.iwrun"), "--out", str(tmp_path / "scores")])
    assert run_files.import_scores(SHELL, tmp_path / "scores") == [away]
    assert {key: (said.units, said.left_out) for key, said in results.predictions(away).items()} == expected


def test_a_file_of_a_kind_that_this_version_lacks_is_refused(tmp_path):
    work = file_formats.read_run(RELEASED / "run.iwrun")
    newer = replace(work, request=replace(work.request, kind="telepathy"))
    (tmp_path / "run.iwrun").write_bytes(file_formats.run_file(newer))
    with pytest.raises(Refusal, match="in a newer format"):
        file_formats.read_run(tmp_path / "run.iwrun")


def test_a_folder_that_was_scored_with_0_3_0_is_not_scored_again(tmp_path, capsys):
    """The run's model is not on this machine, so scoring anything would be refused."""
    with zipfile.ZipFile(RELEASED / "scores.zip") as archive:
        archive.extractall(tmp_path)
    commands.score([str(RELEASED / "run.iwrun"), "--out", str(tmp_path)])
    assert "Part 1/1 is scored: 18 items" in capsys.readouterr().out
    assert [file.name for file in tmp_path.glob("*.*")] == ["5fa832efc307-1-18.iwscores"]


def test_stored_runs_get_their_kinds_and_keep_their_errors(tmp_path):
    lab = servers.Lab(tmp_path)
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data" / "iwlab.sqlite3", isolation_level=None)) as database:
        database.executescript(stored.unzipped("0.3.0", "database.sql").decode())
        database.execute("UPDATE modelruns_run SET error = 'No {room}.', refusal = NULL WHERE id = 1")
        refusal = json.dumps(["{model} is too big.", {"model": "It"}])
        database.execute("UPDATE modelruns_run SET error = 'Other words.', refusal = ? WHERE id = 2", [refusal])
    lab.run("migrate")

    kinds = lab.rows(
        "SELECT DISTINCT kind_name, for_people, until > 0, words IS NOT NULL "
        "FROM modelruns_run JOIN stimuli_stimulusset ON stimuli_id = stimuli_stimulusset.id"
    )
    assert sorted(kinds) == [("answers", 1, 0, 0), ("grid", 0, 0, 0), ("margin", 0, 1, 0), ("words", 1, 0, 1)]
    told = lab.python("print([run.refusal_text for run in Run.objects.order_by('pk')[:3]])")
    assert told == "['No {room}.', 'It is too big.', '']"
