"""The production recipe's real programs, started from the files in deploy/ with only ports and folders changed."""

import os
import re
import shlex
import shutil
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


def _certify(folder):
    """A certificate for localhost, and a client's context that trusts it."""
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost"
    files = "-addext subjectAltName=DNS:localhost -keyout privkey.pem -out fullchain.pem"
    subprocess.run(["openssl", *options.split(), *files.split()], cwd=folder, check=True, capture_output=True)
    return ssl.create_default_context(cafile=folder / "fullchain.pem")


@contextmanager
def _nginx(folder, plain_port, tls_port, site_port):
    spools = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    changes = {
        "listen 80": f"listen 127.0.0.1:{plain_port}",
        "listen 443": f"listen 127.0.0.1:{tls_port}",
        "127.0.0.1:8000": f"127.0.0.1:{site_port}",
        "http {": "http {" + spools,
    } | dict.fromkeys(["/etc/letsencrypt/live/localhost", "/var/log/nginx", "/run"], folder)
    _relocate(folder / "nginx.conf", changes)
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    with subprocess.Popen([program, "-c", folder / "nginx.conf", "-e", "stderr", "-g", "daemon off;"]) as nginx:
        try:
            servers.eventually(lambda: servers.listens(tls_port) or nginx.poll() is not None)
            assert nginx.poll() is None
            yield
        finally:
            nginx.terminate()


@contextmanager
def running():
    """Everything but the worker."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="iwlab-production-")))
        # nginx's workers are another user's.
        folder.chmod(0o711)
        subprocess.run([DEPLOY / "configure", "localhost", folder], check=True)

        postgres = stack.enter_context(closing(servers.Postgres("postgres", auth="scram-sha-256")))
        administrator = ["-h", postgres.folder, "-p", str(postgres.port), "-U", "postgres"]
        psql = [postgres.bin / "psql", *administrator, "-qv", "ON_ERROR_STOP=1", "-f", folder / "database.sql"]
        subprocess.run(psql, check=True)
        redis = servers.Redis(folder / "redis.conf")
        stack.callback(redis.stop)

        plain_port, tls_port, tls = servers.free_port(), servers.free_port(), _certify(folder)
        changes = {
            "https://localhost": f"https://localhost:{tls_port}",
            "/var/lib/iwlab": folder / "site" / "data",
            ":5432/": f":{postgres.port}/",
            ":6379/": f":{redis.port}/",
        }
        environment = dict(line.split("=", 1) for line in _relocate(folder / "iwlab.env", changes).splitlines())
        lab = stack.enter_context(closing(servers.Lab(folder / "site", **environment)))
        site = lab.start(*(lab.port if word == "8000" else word for word in command_of("iwlab.service")))
        stack.enter_context(_nginx(folder, plain_port, tls_port, lab.port))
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
