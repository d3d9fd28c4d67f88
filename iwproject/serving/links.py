"""Absolute addresses, for links that leave the site: in a terminal, an invitation or a QR code."""

import json
import time
from contextlib import suppress

import httpx
from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

DEFAULT_PORT = 8000
PARTICIPANTS = ("/s/", "/p/")
CHECK_SECONDS = 60


def remember(port: int, shared: str) -> None:
    """Let other processes print links that reach this server. `shared` is an address for participants alone."""
    (settings.DATA_DIR / "port").write_text(str(port))
    (settings.DATA_DIR / "shared").write_text(shared)
    (settings.DATA_DIR / "link-check").unlink(missing_ok=True)


def _noted(name: str) -> str:
    with suppress(FileNotFoundError):
        return (settings.DATA_DIR / name).read_text()
    return ""


def public() -> str:
    """Where participants on other devices reach the site, if they can."""
    return settings.PUBLIC_URL or _noted("shared")


def absolute(path: str, request: HttpRequest | None = None) -> str:
    address = public() if path.startswith(PARTICIPANTS) else settings.PUBLIC_URL
    if address:
        return address + path
    if request:
        return request.build_absolute_uri(path)
    port = _noted("port") or DEFAULT_PORT
    return f"http://127.0.0.1:{port}{path}"


def site_mark() -> str:
    """Tells this site from whatever else may answer at an address."""
    return salted_hmac("site", "", algorithm="sha256").hexdigest()[:16]


def check() -> None:
    """Check that the public address leads to this site, unless that was just done."""
    file = settings.DATA_DIR / "link-check"
    if not public() or (file.exists() and file.stat().st_mtime > time.time() - CHECK_SECONDS):
        return
    try:
        reply = httpx.get(f"{public()}/health/", timeout=10, trust_env=False)
        fault = "" if reply.headers.get("Site") == site_mark() else f"HTTP {reply.status_code}"
    except httpx.HTTPError as error:
        fault = f"{type(error).__name__}: {error}"[:200]
    file.with_suffix(".new").write_text(json.dumps(fault))
    file.with_suffix(".new").replace(file)


def fault() -> str | None:
    """Why the public address did not lead here: "" if it did, and None until it has been asked."""
    return json.loads(_noted("link-check") or "null")
