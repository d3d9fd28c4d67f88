"""The same study in oTree, a page per trial. oTree gets an environment of its own in the user's cache folder."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from urllib.parse import urlencode, urlsplit

import httpx
import platformdirs
import psutil

from tests import crowd, servers
from tests.texts import SHARED

APP = SHARED / "peers" / "otree"
VERSION = "6.0.15"


class Person(crowd.Visitor):
    def take_part(self, entry):
        path, _ = self.timed("page", entry)
        path, _ = self.timed("page", path, "consent=y")
        while "/Trial/" in path:
            answered = path
            path, _ = self.timed("answer", path, urlencode({"answer": self.make_up_answer()}))
            assert path != answered, "oTree refused an answer"
        assert "/Done/" in path, path
        self.connection.close()


def installed():
    """The folder of oTree's programs."""
    environment = platformdirs.user_cache_path("iwlab") / f"otree-{VERSION}"
    if not (environment / "bin" / "otree").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        packages = [f"otree=={VERSION}", "psycopg2-binary"]
        subprocess.run([environment / "bin" / "pip", "install", "--quiet", *packages], check=True, stdout=sys.stderr)
    return environment / "bin"


@contextmanager
def serving(folder, **environment):
    """Yields the server's process, its port, and a function that makes a session and gives its entry path."""
    programs, port, key = installed(), servers.free_port(), secrets.token_hex()
    shutil.copytree(APP, folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    (folder / "_static").mkdir()
    environment = os.environ | environment | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    environment |= {
        "OTREE_PRODUCTION": "1",
        "OTREE_AUTH_LEVEL": "STUDY",
        "OTREE_ADMIN_PASSWORD": key,
        "OTREE_REST_KEY": key,
    }

    def new_session(size):
        reply = httpx.post(
            f"http://127.0.0.1:{port}/api/sessions",
            content=json.dumps({"session_config_name": "cloze", "num_participants": size}),
            headers={"otree-rest-key": key},
            trust_env=False,
            timeout=300,
        )
        return urlsplit(reply.raise_for_status().json()["session_wide_url"]).path

    with (folder / "log").open("w") as log:
        command = [programs / "otree", "prodserver", f"127.0.0.1:{port}"]
        server = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        servers.eventually(lambda: servers.listens(port) or server.poll() is not None)
        assert server.poll() is None, (folder / "log").read_text()
        yield server, port, new_session
    finally:
        # Its timeout worker would outlive it.
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()
