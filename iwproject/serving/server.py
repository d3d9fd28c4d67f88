"""The web server: waitress, taught to hold a crowd and to refuse a large body before reading it."""

import copy
import gc
import io
import select
import socket
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.db import Error as DatabaseError
from django.db import close_old_connections
from rest_framework.exceptions import APIException
from rest_framework.views import APIView
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from iwproject.environment import allow_open_files
from iwproject.errors import Refusal
from iwproject.serving import links

# What waitress keeps in memory, so that no stranger's request reaches the disk.
MAX_PUBLIC_BYTES = 512 * 2**10
MAX_UPLOAD_BYTES = 250 * 2**20
THREADS = 8
KEPT_CONNECTIONS = 50
# Objects made between two collections. Python's 700 are fewer than one request makes.
GARBAGE = 20_000
# Windows has only `select`, which takes 512 sockets.
MAX_CONNECTIONS = 2000 if hasattr(select, "poll") else 500


def _is_researcher(headers: dict[str, str]) -> bool:
    """Whether the headers carry a researcher's session or API token."""
    environ = {f"HTTP_{name}": value for name, value in headers.items()}
    request = WSGIRequest(environ | {"REQUEST_METHOD": "GET", "wsgi.input": io.BytesIO()})
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    with suppress(DatabaseError, APIException):
        close_old_connections()
        request.user = auth.get_user(request)
        return request.user.is_staff or APIView().initialize_request(request).user.is_staff
    return False


class Parser(HTTPRequestParser):
    adj: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        may_be_large = self.chunked or self.content_length >= MAX_PUBLIC_BYTES
        if may_be_large and self.path.startswith(("/admin/", "/api/")) and _is_researcher(self.headers):
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = MAX_UPLOAD_BYTES


class Channel(HTTPChannel):
    parser_class = Parser

    def service(self) -> None:
        """Waitress looks at every open connection several times a request, so a crowd may not keep its own open."""
        if len(self.server.active_channels) > KEPT_CONNECTIONS:
            self.requests[0].headers["CONNECTION"] = "close"
        super().service()


class Application(WSGIHandler):
    def __call__(self, environ: Any, start_response: Any) -> Any:
        """Neither Django nor waitress leaves the body out after HEAD, where it would pass for the next reply."""
        response = super().__call__(environ, start_response)
        if environ["REQUEST_METHOD"] != "HEAD":
            return response
        response.close()
        return []


class ForParticipants(Application):
    """No dashboard and no API. It takes any host name, since none of these pages makes a link from it."""

    def __call__(self, environ: Any, start_response: Any) -> Any:
        if not environ["PATH_INFO"].startswith((*links.PARTICIPANTS, "/static/", "/health/")):
            start_response("404 Not Found", [("Content-Length", "0")])
            return []
        return super().__call__(environ | {"HTTP_HOST": "localhost"}, start_response)


class Site:
    """The whole site on loopback, and perhaps the participants' pages at a `shared` address.

    An `http://` address is this machine's own. Anything else is a tunnel's, which is to lead to the next port.
    """

    def __init__(self, port: int, shared: str = "") -> None:
        self._sockets: dict[int, Any] = {}
        self._servers = [self._listen(Application(), "127.0.0.1", port, is_proxied=bool(settings.PUBLIC_URL))]
        self.port = int(self._servers[0].effective_port)
        if (address := urlsplit(shared)).scheme == "http":
            self._servers.append(self._listen(ForParticipants(), str(address.hostname), address.port or 80, False))
        elif shared:
            self._servers.append(self._listen(ForParticipants(), "127.0.0.1", self.port + 1, is_proxied=True))
        allow_open_files(2 * MAX_CONNECTIONS)
        # A full collection would walk all that has been imported while everybody waits.
        gc.freeze()
        gc.set_threshold(GARBAGE)

    def _listen(self, application: Application, host: str, port: int, is_proxied: bool) -> Any:
        try:
            # Waitress's own socket would share a port that is in use on Windows.
            bound = socket.create_server((host, port))
        except (OSError, OverflowError) as error:
            raise Refusal(
                "Port {port} cannot be used ({cause}); choose another with --port.", port=port, cause=error
            ) from error
        proxy = {"trusted_proxy": "127.0.0.1", "trusted_proxy_headers": "x-forwarded-proto x-forwarded-for"}
        server = create_server(
            application,
            self._sockets,
            sockets=[bound],
            threads=THREADS,
            connection_limit=MAX_CONNECTIONS,
            asyncore_use_poll=True,
            max_request_body_size=MAX_PUBLIC_BYTES,
            **(proxy if is_proxied else {}),
        )
        server.channel_class = Channel
        return server

    def run(self) -> None:
        """Until it is interrupted. The requests in hand are then answered."""
        self._servers[0].run()
        for server in self._servers[1:]:
            server.task_dispatcher.shutdown()


def address_in_the_room(port: int) -> str:
    """This machine's, on the network of its default route. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))
        except OSError as error:
            raise Refusal("Name this computer's address, as in --share http://192.168.1.20:8001.") from error
        return f"http://{probe.getsockname()[0]}:{port}"
