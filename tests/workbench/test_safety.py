"""Defaults, sign-ins, logs, the health page and interrupted jobs."""

import logging
import shutil
import stat
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.contrib.auth.models import User
from django.db import IntegrityError, OperationalError
from django.utils import timezone

from iwproject import environment, jobs
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from iwproject.models import Job
from iwproject.serving import masking
from iwproject.storage import locks
from tests import servers


def test_the_data_folder_is_closed_to_others_and_has_a_secret_of_its_own(tmp_path):
    (tmp_path / "made by hand").mkdir(mode=0o755)
    folders = [environment.private_folder(tmp_path / name) for name in ("made by hand", "new/data")]
    (folders[0] / "secret-key").touch(mode=0o600)
    keys = [environment.secret_key(folder) for folder in folders * 2]
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700, 0o700]
    assert keys[0] == keys[2] != keys[1] == keys[3]
    assert min(map(len, keys)) >= 50


def test_a_folder_for_everybody_is_not_taken_from_them(tmp_path):
    tmp_path.chmod(0o1777)
    assert stat.S_IMODE(environment.private_folder(tmp_path).stat().st_mode) == 0o1777


def test_the_public_address_is_written_as_browsers_do_or_refused():
    assert environment.public_url(" https://Study.Example.edu:443/ ") == "https://study.example.edu"
    assert environment.public_url("http://lab-pc:8080") == "http://lab-pc:8080"
    for bad in ("study.example.edu", "https://example.edu/study", "https://a@example.edu", "https://*", "https://.edu"):
        with pytest.raises(Refusal, match="IWLAB_PUBLIC_URL"):
            environment.public_url(bad)


def test_debugging_is_refused_on_a_public_site(tmp_path):
    result = servers.Lab(tmp_path, IWLAB_PUBLIC_URL="https://localhost", IWLAB_DEBUG="1").attempt("check")
    assert (result.returncode, result.stderr.count("\n"), "IWLAB_DEBUG" in result.stderr) == (1, 1, True)


def test_guessing_rests_one_account_for_a_while_and_not_its_neighbour(db, client, settings):
    settings.AXES_ENABLED = True
    for name in ("ann", "bo"):
        User.objects.create_user(name, password="right", is_staff=True)

    def sign_in(name, password):
        return client.post("/admin/login/", {"username": name, "password": password}).status_code

    assert [sign_in("ann", "wrong") for _ in range(10)] == [200] * 9 + [429]
    assert sign_in("bo", "right") == 302
    for minutes, status in ((14, 429), (16, 302)):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            assert sign_in("ann", "right") == status


def logged(logger, message, error=None):
    about = error and (type(error), error, error.__traceback__)
    return masking.Formatter().format(logging.LogRecord(logger, logging.ERROR, "", 0, message, None, about))


def test_a_log_line_masks_links_queries_and_passwords():
    line = logged("django", "/p/a_T-9/answer/ /s/K3y/?PROLIFIC_PID=5f&x=1 redis://:hunter2@127.0.0.1/0")
    assert line.endswith("/p/…/answer/ /s/…/?… redis://…@127.0.0.1/0")


def test_a_traceback_says_where_but_not_with_whose_data(db):
    name = "张" + "三"
    with pytest.raises(IntegrityError) as caught:
        raise IntegrityError(f"Key (name)=({name})") from ValueError(name)
    line = logged("django.request", "Internal Server Error", caught.value)
    assert name not in line
    assert all(part in line for part in ("IntegrityError", "ValueError", __file__))
    assert "disk is full" in logged("iwproject.jobs", "Failed", OperationalError("disk is full"))
    assert "shapes differ" in logged("modelruns.workers.lifecycle", "Failed", RuntimeError("shapes differ"))


@pytest.mark.parametrize("logger", ["django.request", "modelruns.workers.lifecycle"])
def test_a_traceback_keeps_a_source_path_that_looks_like_a_participants_link(logger):
    source = "/home/p/iwlab/s/views.py"
    with pytest.raises(FileNotFoundError) as caught:
        exec(compile("raise FileNotFoundError('/p/a_T-9/')", source, "exec"))
    line = logged(logger, "Internal Server Error: /p/a_T-9/", caught.value)
    assert f'File "{source}", line 1' in line
    assert line.endswith("FileNotFoundError: /p/…/")
    assert "a_T-9" not in line


def test_health_tells_of_the_job_runner_and_the_disk(db, client, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**12))
    alone = client.get("/health/")
    assert (alone.status_code, alone.json()) == (200, {"database": True, "disk": True, "jobs": False})
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**6))
    with locks.lock("jobs"):
        full = client.get("/health/")
    assert (full.status_code, full.json()) == (503, {"database": True, "disk": False, "jobs": True})


@jobs.task("lose_the_database", "A job")
def lose_the_database(actor, times):
    if Job.objects.get().attempts <= times:
        raise OperationalError("the connection is lost")


@pytest.mark.parametrize(("times", "outcome"), [(jobs.MAX_ATTEMPTS - 1, "done"), (jobs.MAX_ATTEMPTS, "failed")])
def test_a_job_that_loses_the_database_runs_again_but_not_for_ever(db, times, outcome):
    lose_the_database.enqueue(SHELL, times=times)
    for _ in range(times):
        with pytest.raises(OperationalError):
            jobs.run_next()
        jobs.recover()
    jobs.run_next()
    assert Job.objects.get().state == outcome
