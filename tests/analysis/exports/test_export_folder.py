"""What an export does to the folder that it is written to."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from analysis import jobs
from analysis.exports import contents
from analysis.exports.folder import Export
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns import runs
from modelruns.models import Run
from stimuli.items import sets
from tests.dashboard import command, do_jobs

KILLED_EXPORT = """
import os, signal, sys
from pathlib import Path
import django
django.setup()
from analysis.exports.folder import Export

folder, renames_left = Path(sys.argv[1]), int(sys.argv[2])

def kill_before_a_rename(event, arguments):
    global renames_left
    if event == "os.rename" and Path(arguments[1]).is_relative_to(folder):
        renames_left -= 1
        if renames_left == 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_before_a_rename)
with Export(folder, "killed", []) as export:
    export.write("first.csv", b"planted answer")
    export.write("data/second.csv", b"planted answer")
    if renames_left == 0:
        os.kill(os.getpid(), signal.SIGKILL)
"""


def write(folder, files):
    with Export(folder, "test", []) as export:
        for name, content in files.items():
            export.write(name, content)


def contents_of(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def with_answers(folder):
    return {name for name, content in contents_of(folder).items() if b"planted answer" in content}


def test_the_researchers_own_items_are_not_overwritten(new_stimuli, tmp_path):
    stimuli = new_stimuli("en", items=3)
    (tmp_path / "items.csv").write_bytes(b"mine")
    with pytest.raises(Refusal, match=r"items\.csv"):
        command("export", "--stimuli", stimuli.name, "--out", tmp_path)
    assert contents_of(tmp_path) == {"items.csv": b"mine"}


def test_a_reanalysis_overwrites_nothing_of_the_researchers(new_stimuli, tmp_path):
    command("export", "--stimuli", new_stimuli("en", items=3).name, "--out", tmp_path / "export")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/tables.xlsx").write_bytes(b"mine")
    with pytest.raises(Refusal, match=r"tables\.xlsx"):
        command("reanalyse", tmp_path / "export", "--out", tmp_path / "paper")
    assert contents_of(tmp_path / "paper") == {"tables.xlsx": b"mine"}


@pytest.mark.parametrize("second", [{"analysis.R": b"new"}, {}])
def test_an_edited_file_is_neither_replaced_nor_removed(tmp_path, second):
    write(tmp_path, {"analysis.R": b"old", "other.txt": b"old"})
    (tmp_path / "analysis.R").write_bytes(b"edited")
    before = contents_of(tmp_path)
    with pytest.raises(Refusal, match=r"analysis\.R"):
        write(tmp_path, second)
    assert contents_of(tmp_path) == before

    (tmp_path / "analysis.R").rename(tmp_path / "mine.R")
    write(tmp_path, {"analysis.R": b"new"})
    after = contents_of(tmp_path)
    assert (after["mine.R"], after["analysis.R"], "other.txt" in after) == (b"edited", b"new", False)


@pytest.mark.parametrize("content", [b'{"name": "my app"}', b"[1]", b"notes", b'{"iwlab": "0.3.0", "files": 3}'])
def test_a_manifest_of_something_else_is_kept(tmp_path, content):
    (tmp_path / "manifest.json").write_bytes(content)
    with pytest.raises(Refusal, match=r"manifest\.json"):
        write(tmp_path, {})
    assert contents_of(tmp_path) == {"manifest.json": content}


def test_a_note_in_the_manifest_is_kept(tmp_path):
    write(tmp_path, {})
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"note": "as submitted"}))
    with pytest.raises(Refusal, match=r"manifest\.json"):
        write(tmp_path, {})


def test_a_file_in_the_place_of_a_folder_and_a_link_are_left_alone(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "figures").write_bytes(b"mine")
    (out / "report.html").symlink_to(tmp_path / "elsewhere.html")
    with pytest.raises(Refusal, match=r"figures, report\.html"):
        write(out, {"figures/a.svg": b"", "report.html": b""})
    assert contents_of(tmp_path) == {"out/figures": b"mine"}


def test_a_failed_export_leaves_the_earlier_one_whole(tmp_path):
    write(tmp_path, {"a.txt": b"old"})
    before = contents_of(tmp_path)
    with pytest.raises(TypeError):
        write(tmp_path, {"a.txt": b"new", "b.txt": None})
    assert contents_of(tmp_path) == before


@pytest.mark.parametrize("renames", [0, 3])
def test_a_killed_export_leaves_no_answers_that_the_next_does_not_remove(tmp_path, renames):
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_EXPORT, tmp_path, str(renames)], cwd=Path(__file__).parents[3], check=False
    )
    assert killed.returncode == -signal.SIGKILL
    assert len(with_answers(tmp_path)) == (2 if renames else 0)
    write(tmp_path, {})
    assert with_answers(tmp_path) == set()


@pytest.mark.parametrize("change", ["delete", "strike"])
def test_a_set_that_goes_or_changes_during_its_export_is_not_exported(new_stimuli, tmp_path, monkeypatch, change):
    stimuli, describe = new_stimuli("en", items=3), contents._described

    def describe_then_change(exported):
        described = describe(exported)
        if change == "delete":
            sets.delete_stimuli(SHELL, stimuli)
        else:
            sets.strike(SHELL, stimuli, [stimuli.items.first().article_id])
        return described

    monkeypatch.setattr(contents, "_described", describe_then_change)
    with pytest.raises(Refusal, match="deleted or changed"):
        command("export", "--stimuli", stimuli.name, "--out", tmp_path)
    assert contents_of(tmp_path) == {}


@pytest.mark.django_db(transaction=True)
def test_a_run_that_goes_during_or_before_its_export_fails_the_job(new_stimuli, tiny, admin_user, monkeypatch):
    stimuli = new_stimuli("en", "exp1", items=2, distances=(2,), windows=(1, 2), span=12)
    command("run_model", stimuli.name, "--model", tiny["en"], "--seeds=1", "--wait")
    run, describe = Run.objects.get(), contents._described
    during = jobs.export.enqueue(admin_user, kind="stimuli", pks=[stimuli.pk])
    before = jobs.export.enqueue(admin_user, kind="runs", pks=[run.pk])

    def delete_then_describe(exported):
        runs.delete_run(SHELL, run)
        return describe(exported)

    monkeypatch.setattr(contents, "_described", delete_then_describe)
    do_jobs()
    for job in (during, before):
        job.refresh_from_db()
        assert (job.state, "deleted or changed" in job.message) == ("failed", True)
