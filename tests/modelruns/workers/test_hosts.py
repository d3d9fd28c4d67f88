"""Workers as real processes, with real PostgreSQL and Redis."""

import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import psycopg
import pytest

from modelruns.science import grid
from modelruns.science.loading import load
from modelruns.science.predictions import unpack_deficits
from modelruns.workers import hosts
from modelruns.workers.hosts import Crew, Share
from stimuli.science import drawing
from stimuli.science.design import Design
from tests import servers, texts
from tests.servers import eventually


def add_grid(lab, items):
    """Returns the set's design."""
    code = f"""
from stimuli.corpora.storage import create_corpus
from stimuli.science.articles import Filters
from stimuli.items.sets import make_stimuli
from tests.texts import made_up
corpus = create_corpus(SHELL, "made-up", made_up("en", {items + 2}), "en", Filters())
make_stimuli(SHELL, "grid", corpus, "exp1", items={items}, distances=(5,))
"""
    lab.python(code)
    return Design(items=items, distances=(5,))


def restricted(url):
    """The same database, as a role that can touch only what a GPU host needs."""
    role = f"host_{url.rpartition('/')[2]}"
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(f"CREATE ROLE {role} LOGIN; GRANT SELECT ON django_migrations TO {role}")
        for (table,) in database.execute("SELECT tablename FROM pg_tables").fetchall():
            if table.startswith(("stimuli_", "modelruns_")):
                rights = "SELECT" if table.startswith("stimuli_") else "SELECT, INSERT, UPDATE, DELETE"
                database.execute(f"GRANT {rights} ON {table} TO {role}")
    return url.replace("//iwlab@", f"//{role}@")


def test_a_run_survives_a_killed_worker_and_a_restart_of_redis(new_lab, postgres, redis, english):
    url = postgres.new_database()
    lab = new_lab(DATABASE_URL=url, CELERY_BROKER_URL=redis.url)
    design = add_grid(lab, 24)
    lab.run("run_model", "grid", "--model", english, "--seeds", 3, "--precision", "float32")
    # One shard is finished beforehand. A worker that knows its speed could take all the rest, and leave the other idle.
    lab.python("from modelruns.workers.lifecycle import ThisWorker\nwith ThisWorker() as worker: worker.take_turn()")
    lab.environment["DATABASE_URL"] = restricted(url)

    with psycopg.connect(url, autocommit=True) as database, psycopg.connect(url) as gate:

        def rows(query):
            return database.execute(query).fetchall()

        def finished():
            return set(rows("SELECT first, last, finished_at FROM modelruns_shard WHERE finished_at IS NOT NULL"))

        # While the items cannot be read, a worker stands still in the middle of its shard.
        gate.execute("LOCK TABLE stimuli_item")
        victim, survivor = lab.start("worker"), lab.start("worker")
        held = "SELECT first, pid FROM modelruns_shard JOIN modelruns_worker w ON w.id = worker_id"
        eventually(lambda: len(rows(held)) == 2)
        before, (child,) = finished(), psutil.Process(victim.pid).children()
        assert [(first, last) for first, last, _ in before] == [(1, 1)]
        (lost,) = (first for first, pid in rows(held) if pid == child.pid)
        victim.kill()
        with suppress(psutil.NoSuchProcess):
            child.kill()
        redis.stop()
        gate.rollback()
        eventually(lambda: "The broker cannot be reached" in lab.log.read_text())
        redis.start()

        eventually(lambda: rows("SELECT state FROM modelruns_run") != [("running",)])
        assert rows("SELECT state FROM modelruns_run") == [("done",)], lab.log.read_text()
        assert before < finished()
        assert lab.log.read_text().count("scores on") == 2, "the survivor did not reconnect, but was replaced"
        assert rows(f"SELECT attempts FROM modelruns_shard WHERE first = {lost}") == [(2,)]
        stored = [unpack_deficits(result) for (result,) in rows("SELECT result FROM modelruns_shard ORDER BY first")]
        survivor.terminate()
        assert survivor.wait() == 0
        assert rows("SELECT * FROM modelruns_worker") == []

    drawn = drawing.draw(texts.made_up("en", 26), "en", design)
    pool = lab.python("print(*StimulusSet.objects.get().pool.words)").split()
    undisturbed = grid.deficits(
        load(english, precision="float32"), [item.span for item in drawn.items], design, pool, 3
    )
    assert np.array_equal(np.concatenate(stored), undisturbed)


def test_waiting_takes_over_from_a_killed_local_worker_at_once(new_lab, english):
    lab = new_lab()
    add_grid(lab, 2)
    command = ["run_model", "grid", "--model", english, "--seeds", 1]
    lab.run(*command)
    killed = lab.python(
        "import os; from modelruns.workers import lifecycle, shards\n"
        "worker = lifecycle.ThisWorker(); worker.join()\n"
        "print(shards.claim(worker.row, {}), flush=True)\n"
        # Seen in the future, so that silence can never be what gives it away.
        "Worker.objects.update(seen_at='2999-01-01 00:00Z'); os._exit(0)"
    )
    assert killed == "Items 1 to 1"
    assert "has scored 2 items" in lab.run(*command, "--wait")


def test_the_site_scores_runs_itself_and_says_why_one_failed(new_lab, english):
    lab = new_lab(HF_HUB_OFFLINE="1")
    add_grid(lab, 1)
    lab.python(
        "from modelruns.runs import start_run\n"
        f"for model in ('lab/model', {str(english)!r}): start_run(SHELL, StimulusSet.objects.get(), model, seeds=1)"
    )
    lab.serve()
    outcome = lab.python(
        "import time\n"
        "while Run.objects.filter(state__in=Run.ACTIVE).exists(): time.sleep(0.1)\n"
        "for run in Run.objects.order_by('pk'): print(run.state, run.refusal_text)"
    )
    failed, done = outcome.splitlines()
    assert failed.startswith("failed lab/model could not be downloaded from Hugging Face")
    assert done == "done"


def test_a_worker_says_at_once_what_is_wrong(new_lab, postgres, tmp_path):
    nobody = f"127.0.0.1:{servers.free_port()}"
    broker, url = f"redis://:secret@{nobody}", postgres.new_database()

    def complaint(**environment):
        result = servers.Lab(tmp_path / "host", **environment).attempt("worker")
        assert (result.returncode, result.stderr.count("\n"), "secret" in result.stderr) == (1, 1, False), result.stderr
        return result.stderr

    assert "Set CELERY_BROKER_URL" in complaint()
    assert "SQLite" in complaint(CELERY_BROKER_URL=broker)
    assert "database cannot be reached" in complaint(
        CELERY_BROKER_URL=broker, DATABASE_URL=f"postgres://a:secret@{nobody}/b"
    )
    assert "database is empty" in complaint(CELERY_BROKER_URL=broker, DATABASE_URL=url)
    new_lab(DATABASE_URL=url)
    assert "broker cannot be reached" in complaint(CELERY_BROKER_URL=broker, DATABASE_URL=url)
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('modelruns', '9999_new', now())")
        assert "another version" in complaint(CELERY_BROKER_URL=broker, DATABASE_URL=url)
        database.execute("INSERT INTO modelruns_site (version) VALUES ('99.0')")
        assert "The site runs iwlab 99.0" in complaint(CELERY_BROKER_URL=broker, DATABASE_URL=url)


@pytest.fixture
def crew(db, monkeypatch):
    """Two GPUs, and processes that exit with the status that they are told."""
    monkeypatch.setattr(hosts, "close_old_connections", lambda: None)
    command = [sys.executable, "-c", "raise SystemExit(int(input()))"]
    crew = Crew(["0", "1"], lambda share, visible: subprocess.Popen(command, stdin=subprocess.PIPE))
    crew.tend()
    yield crew
    crew.stop()


def end(crew, visible, status):
    process = crew.processes[visible]
    process.stdin.write(b"%d\n" % status)
    process.stdin.flush()
    process.wait()
    crew.tend()


def test_a_dead_process_is_replaced_on_its_own_gpu(crew):
    before = dict(crew.processes)
    end(crew, "1", 9)
    assert {visible: process is before[visible] for visible, process in crew.processes.items()} == {
        "0": True,
        "1": False,
    }


def test_one_process_has_all_gpus_while_a_model_needs_them(crew):
    other = crew.processes["1"]
    end(crew, "0", hosts.SPREAD)
    assert (crew.share, list(crew.processes), other.poll() is None) == (Share.SPREAD, ["0,1"], False)
    end(crew, "0,1", 9)
    assert list(crew.processes) == ["0,1"]
    end(crew, "0,1", 0)
    assert (crew.share, list(crew.processes)) == (Share.ONE_OF_MANY, ["0", "1"])
