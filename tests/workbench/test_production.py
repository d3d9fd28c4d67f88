"""One study's life behind Caddy with TLS, on PostgreSQL and Redis, with a worker in a GPU host's role."""

import json
import os
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from types import SimpleNamespace

import httpx
import psycopg
import pytest

from tests import crowd, servers, tiny_models
from tests.servers import eventually
from tests.workbench import production
from tests.workbench.outages import ride_out


@pytest.fixture(scope="module")
def site():
    with production.running() as site:
        site.entry, site.other_entry = site.lab.python(
            "from tests.stock import open_study\n"
            "for name in ('study', 'other'): print(open_study(name, items=10, size=10).entry_path)"
        ).split()
        yield site


@pytest.fixture(scope="module")
def researcher(site):
    with crowd.Researcher(site.url, verify=site.tls) as client:
        assert client.sign_in().status_code == 302
        yield client


@pytest.fixture(scope="module")
def role(site):
    """The DATABASE_URL of a GPU host."""
    administrator = f"postgres://postgres@/iwlab?host={site.postgres.folder}&port={site.postgres.port}"
    printed = servers.Lab(site.folder / "administrator", DATABASE_URL=administrator).run("create_worker_role", "gpu1")
    return printed.strip().removeprefix("DATABASE_URL=")


@pytest.fixture(scope="module")
def finished(site, researcher, role):
    """People take part while Redis is down, and a run that was started meanwhile is scored once it is back."""
    model = tiny_models.chinese(site.folder / "site" / "data" / "models" / "tiny")
    broker = site.lab.environment["CELERY_BROKER_URL"]
    people = [crowd.Person(site.connect(), seed) for seed in range(10)]
    with closing(servers.Lab(site.folder / "gpu", DATABASE_URL=role, CELERY_BROKER_URL=broker)) as host:
        worker = host.start(*production.command_of("iwlab-worker.service"))
        eventually(lambda: site.lab.rows("SELECT 1 FROM modelruns_worker") or worker.poll() is not None)
        assert worker.poll() is None, host.log.read_text()

        site.redis.stop()
        assert researcher.submit("/admin/modelruns/run/add/", stimuli=1, model=model.name).status_code == 302
        with crowd.Crowd(people, site.entry):
            eventually(lambda: "The broker cannot be reached" in site.lab.log.read_text())
        site.redis.start()
        eventually(lambda: site.lab.rows("SELECT 1 FROM modelruns_run WHERE state IN ('done', 'failed')"))
    return SimpleNamespace(people=people, export=researcher.export(1))


def test_a_study_runs_through_all_the_programs_and_redis_may_be_down(site, finished):
    answers, codes = crowd.told(finished.people)
    assert (len(answers), len(codes)) == (100, 10)
    assert crowd.stored(site.lab, finished.people) == (answers, codes)
    assert not any(person.troubles for person in finished.people)
    assert site.lab.rows("SELECT state, items_done, refusal FROM modelruns_run") == [("done", 10, None)]
    assert len(finished.export.read("responses.csv").splitlines()) == 1 + 100
    assert b"\ntiny," in finished.export.read("deficits.csv")


def test_the_role_that_scored_can_read_nothing_but_stimuli_and_runs(site, role, finished):
    tables = [name for (name,) in site.lab.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    closed = {table for table in tables if not table.startswith(("stimuli_", "modelruns_", "django_migrations"))}
    assert closed > {"humanstudy_participant", "humanstudy_trial", "humanstudy_earning", "humanstudy_payee"}
    forbidden = [f"SELECT 1 FROM {table}" for table in closed]
    forbidden += ["UPDATE stimuli_prompt SET text = ''", "DELETE FROM modelruns_shard", "SET ROLE iwlab"]
    with psycopg.connect(role, autocommit=True) as database:
        for statement in forbidden:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                database.execute(statement)
        assert database.execute("SELECT 1 FROM pg_stats WHERE tablename LIKE 'humanstudy%'").fetchall() == []


def test_the_site_cannot_make_roles_or_alter_its_own(site):
    assert "may not make roles" in site.lab.attempt("create_worker_role", "gpu2").stderr
    assert "another purpose" in site.lab.attempt("create_worker_role", "iwlab").stderr


def test_a_backup_moves_to_sqlite_and_back_with_identical_exports(site, finished, postgres, tmp_path):
    def tables(file):
        with zipfile.ZipFile(file) as archive:
            # A restore marks each ledger as unchecked.
            return {
                table: [
                    dict(zip(about["columns"], json.loads(line), strict=True), restored_from=None)
                    for line in archive.open(f"tables/{table}.jsonl")
                ]
                for table, about in json.loads(archive.read("manifest.json"))["tables"].items()
            }

    laptop, server = (
        servers.Lab(tmp_path / "laptop"),
        servers.Lab(tmp_path / "server", DATABASE_URL=postgres.new_database()),
    )
    site.lab.run("backup", tmp_path / "0.zip")
    for number, lab in enumerate([laptop, server]):
        lab.run("restore", tmp_path / f"{number}.zip")
        lab.run("backup", tmp_path / f"{number + 1}.zip")
    assert tables(tmp_path / "0.zip") == tables(tmp_path / "1.zip") == tables(tmp_path / "2.zip")
    assert server.rows("SELECT nextval('humanstudy_trial_id_seq') > MAX(id) FROM humanstudy_trial") == [(True,)]

    # Or the results would come from the backup's cache.
    laptop.rows("DELETE FROM analysis_result")
    laptop.run("export", "--study", "study", "--detail", "--out", tmp_path / "export")
    for name in finished.export.namelist():
        if not name.endswith("/"):
            assert (tmp_path / "export" / name).read_bytes() == finished.export.read(name), name


def test_a_restart_of_postgresql_makes_people_wait_and_loses_nothing(site, researcher):
    @contextmanager
    def crashed():
        site.postgres.stop()
        try:
            assert researcher.get("/health/").status_code == 503
            yield
        finally:
            site.postgres.start()

    ride_out(site.lab, site.other_entry, site.connect, crashed)
    assert researcher.get("/health/").json() == {"database": True, "disk": True, "jobs": True}
    site.lab.rows(
        "UPDATE iwproject_job SET state = 'waiting', task = 'analyse_runs', arguments = '{\"runs\": []}' RETURNING 1"
    )
    eventually(lambda: not site.lab.rows("SELECT 1 FROM iwproject_job WHERE state <> 'done'"))


def test_the_public_address_alone_makes_the_site_safe(site, researcher):
    assert "no issues" in site.lab.run("check", "--deploy", "--fail-level", "WARNING")
    page = researcher.get(site.other_entry)
    assert page.headers["Strict-Transport-Security"].startswith("max-age=31536000")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert {cookie.name for cookie in researcher.cookies.jar if cookie.secure} == {"csrftoken", "sessionid"}
    assert researcher.get("/admin/", headers={"Host": "elsewhere.invalid"}).content == b""
    for unencrypted in (site.plain_url, site.lab.url):
        assert httpx.get(f"{unencrypted}/admin/", trust_env=False).headers["Location"].startswith("https://")


def test_the_proxy_lets_only_a_researcher_send_a_large_body(site, researcher):
    upload = "/admin/stimuli/corpus/add/"
    for path in (site.entry, upload):
        with closing(site.connect()) as stranger:
            stranger.request("POST", path, bytes(600_000))
            assert stranger.getresponse().status == 413
    assert researcher.submit(upload, {"files": ("text.txt", b"word " * 10**6)}, language="en").status_code == 302


def test_no_log_holds_a_link_an_answer_an_address_or_a_password(site, finished, role):
    with pytest.raises(psycopg.errors.NotNullViolation):
        site.lab.rows("INSERT INTO humanstudy_payee (name) VALUES ('张三')")
    proxy = (site.folder / "caddy.log").read_text()
    logs = proxy + site.lab.log.read_text() + (site.postgres.folder / "log").read_text()
    urls = [role, *(site.lab.environment[name] for name in ("DATABASE_URL", "CELERY_BROKER_URL"))]
    secrets = [person.token for person in finished.people] + [httpx.URL(url).password for url in urls]
    assert [secret for secret in [*secrets, "张三", *crowd.CHARACTERS] if secret in logs] == []
    assert "certificate obtained" in proxy
    assert "remote_ip" not in proxy


@pytest.mark.skipif(os.geteuid() != 0, reason="runuser is for root")
def test_the_servers_command_runs_with_crons_path(new_lab):
    lab = new_lab()
    (lab.folder / "iwlab.env").write_text(f"IWLAB_DATA_DIR={lab.folder}/data")
    script = (servers.ROOT / "deploy" / "iwlab").read_text()
    places = {
        "/etc/iwlab": lab.folder,
        "/var/lib/iwlab": lab.folder,
        "/opt/iwlab/.venv": sys.prefix,
        "-u iwlab": "-u root",
    }
    for place, here in places.items():
        script = script.replace(place, str(here))
    subprocess.run(["/bin/sh", "-c", script, "iwlab", "backup"], env={"PATH": "/usr/bin:/bin"}, check=True)
    assert len(list(lab.folder.glob("data/backups/*.zip"))) == 1
