"""What iwlab needs from its machine: a private data folder, a secret, a sound public address, enough sockets."""

import re
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from iwproject.errors import Refusal

_ORIGIN = re.compile(r"https?://([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(:\d{1,5})?")


def private_folder(path: str | Path) -> Path:
    """Made if it is missing, and closed to other users. A folder for everybody, such as /tmp, is left as it is."""
    folder = Path(path).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    if mode & 0o077 and not mode & stat.S_ISVTX:
        with suppress(PermissionError):
            folder.chmod(0o700)
    return folder


def secret_key(folder: Path) -> str:
    """Made at first use. The lock keeps two commands that start together from making one each."""
    file = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        if not (file.exists() and file.stat().st_size):
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text()


def public_url(setting: str, name: str = "IWLAB_PUBLIC_URL") -> str:
    """As a browser writes it in `Origin`, which the CSRF check compares letter by letter."""
    url = setting.strip().rstrip("/").lower()
    if url and not _ORIGIN.fullmatch(url):
        raise Refusal("Set {name} to an address without a path, such as https://study.example.edu.", name=name)
    return url.removesuffix(":443" if url.startswith("https") else ":80")


def allow_open_files(count: int) -> None:
    """macOS starts a process with 256, and Linux with 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < count else count, hard))
