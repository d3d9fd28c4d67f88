"""The production recipe's real programs, started from the files in deploy/ with only ports and folders changed."""

import os
import re
import shlex
import ssl
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPSConnection
from pathlib import Path
from types import SimpleNamespace

from tests import servers

DEPLOY = servers.ROOT / "deploy"


def command_of(service):
    """The arguments with which a systemd unit runs `iwlab`."""
    return shlex.split(re.search(r"^ExecStart=\S+/iwlab (.*)", (DEPLOY / service).read_text(), re.M)[1])


def _relocate(file, changes):
    text = file.read_text()
    for shipped, ours in changes.items():
        assert shipped in text, f"{file.name} no longer has {shipped}"
        text = text.replace(shipped, str(ours))
    file.write_text(text)
    return text


def _configure(folder):
    """As `deploy/install --gpu-hosts` fills the templates."""
    for template in (DEPLOY / "templates").iterdir():
        text = template.read_text().replace("{host}", "localhost")
        for name in ("database", "redis"):
            text = text.replace(f"{{{name}_password}}", f"secret{name}")
        (folder / template.name).write_text(text)
    with (folder / "iwlab.env").open("a") as settings:
        settings.write((folder / "gpu-hosts.env").read_text())


@contextmanager
def _caddy(folder, plain_port, tls_port, site_port):
    """Gives a client's context that trusts the certificate which Caddy makes for localhost."""
    ports = f"admin off\nhttp_port {plain_port}\nhttps_port {tls_port}\ndefault_bind 127.0.0.1"
    _relocate(folder / "Caddyfile", {"admin off": ports, "127.0.0.1:8000": f"127.0.0.1:{site_port}"})
    environment = os.environ | dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder))
    with (
        (folder / "caddy.log").open("w") as log,
        subprocess.Popen(["caddy", "run", "--config", folder / "Caddyfile"], env=environment, stderr=log) as caddy,
    ):
        try:
            servers.eventually(lambda: any(folder.glob("caddy/certificates/**/*.json")) or caddy.poll() is not None)
            assert caddy.poll() is None, (folder / "caddy.log").read_text()
            yield ssl.create_default_context(cafile=folder / "caddy/pki/authorities/local/root.crt")
        finally:
            caddy.kill()


@contextmanager
def running():
    """Everything but the worker."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="iwlab-production-")))
        _configure(folder)

        postgres = stack.enter_context(closing(servers.Postgres("postgres", auth="scram-sha-256")))
        administrator = ["-h", postgres.folder, "-p", str(postgres.port), "-U", "postgres"]
        psql = [postgres.bin / "psql", *administrator, "-qv", "ON_ERROR_STOP=1", "-f", folder / "database.sql"]
        subprocess.run(psql, check=True)
        redis = servers.Redis(folder / "redis.conf")
        stack.callback(redis.stop)

        plain_port, tls_port = servers.free_port(), servers.free_port()
        changes = {
            "https://localhost": f"https://localhost:{tls_port}",
            "/var/lib/iwlab": folder / "site" / "data",
            ":5432/": f":{postgres.port}/",
            ":6379/": f":{redis.port}/",
        }
        environment = dict(line.split("=", 1) for line in _relocate(folder / "iwlab.env", changes).splitlines())
        lab = stack.enter_context(closing(servers.Lab(folder / "site", **environment)))
        site = lab.start(*(lab.port if word == "8000" else word for word in command_of("iwlab.service")))
        tls = stack.enter_context(_caddy(folder, plain_port, tls_port, lab.port))
        servers.eventually(lambda: "Dashboard:" in lab.log.read_text() or site.poll() is not None)
        assert site.poll() is None, lab.log.read_text()

        yield SimpleNamespace(
            lab=lab,
            folder=folder,
            postgres=postgres,
            redis=redis,
            tls=tls,
            url=environment["IWLAB_PUBLIC_URL"],
            plain_url=f"http://127.0.0.1:{plain_port}",
            connect=lambda: HTTPSConnection("localhost", tls_port, timeout=60, context=tls),
        )
