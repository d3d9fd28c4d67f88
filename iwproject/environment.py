"""What iwlab needs from its machine: a private data folder, a secret, a valid public address, enough sockets."""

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
    """Create the folder if needed, and close it to other users. A shared folder, such as /tmp, is left as it is."""
    folder = Path(path).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    is_open_to_others = mode & (stat.S_IRWXG | stat.S_IRWXO)
    is_shared = mode & stat.S_ISVTX
    if is_open_to_others and not is_shared:
        with suppress(PermissionError):
            folder.chmod(0o700)
    return folder


def secret_key(folder: Path) -> str:
    """Return the key, which is created at first use. The lock stops two commands from each creating one."""
    file = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        if not (file.exists() and file.stat().st_size):
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text()


def public_url(setting: str, name: str = "IWLAB_PUBLIC_URL") -> str:
    """The address as a browser writes it in `Origin`, which the CSRF check compares exactly."""
    url = setting.strip().rstrip("/").lower()
    if url and not _ORIGIN.fullmatch(url):
        raise Refusal("Set {name} to an address without a path, such as https://study.example.edu.", name=name)
    default_port = ":443" if url.startswith("https") else ":80"
    return url.removesuffix(default_port)


def allow_open_files(count: int) -> None:
    """Raise the limit on open files, which starts at 256 on macOS and at 1,024 on Linux."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if hard != resource.RLIM_INFINITY:
            count = min(count, hard)
        if soft != resource.RLIM_INFINITY and soft < count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))
