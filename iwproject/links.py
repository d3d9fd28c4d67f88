"""Whole addresses, for links that leave the site: in a terminal, an invitation or a QR code."""

from django.conf import settings
from django.http import HttpRequest

DEFAULT_PORT = 8000


def remember_port(port: int) -> None:
    """Let commands in other processes print links that reach this server."""
    (settings.DATA_DIR / "port").write_text(str(port))


def absolute(path: str, request: HttpRequest | None = None) -> str:
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    if request:
        return request.build_absolute_uri(path)
    port_file = settings.DATA_DIR / "port"
    return f"http://127.0.0.1:{port_file.read_text() if port_file.exists() else DEFAULT_PORT}{path}"
