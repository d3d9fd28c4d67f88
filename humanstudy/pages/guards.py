"""What stands between the public and the participant pages."""

import logging
from collections.abc import Callable

from csp.utils import build_policy
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.shortcuts import render
from django.urls import ResolverMatch, is_valid_path

from iwproject.serving import throttling

MAX_BODY_BYTES = 64 * 1024
RETRY_SECONDS = 3
# A lecture hall behind one address gets in; a script that takes slots without end does not.
ENROLMENTS_PER_ADDRESS = 300
THROTTLE_SECONDS = 600
METHODS = ("GET", "HEAD", "POST")
# A personal link stays out of caches, other sites' logs and search engines.
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}

logger = logging.getLogger(__name__)


def shortcut(onward: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware that serves the participants' pages before sessions, accounts and CSRF tokens are looked at.

    These pages identify people by their link and not by a cookie, so they need no protection against CSRF.
    """
    headers = HEADERS | {"Content-Security-Policy": build_policy()}

    def middleware(request: HttpRequest) -> HttpResponse:
        match = is_valid_path(request.path_info, "humanstudy.urls")
        if not match:
            return onward(request)
        response = _guarded(request, match)
        for name, value in headers.items():
            response[name] = value
        return response

    return middleware


def _guarded(request: HttpRequest, match: ResolverMatch) -> HttpResponse:
    """Refuse oversized bodies, and ask the participant to try again if the database is unavailable."""
    length = request.META.get("CONTENT_LENGTH") or "0"
    if request.method not in METHODS:
        return HttpResponseNotAllowed(METHODS)
    if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
        return HttpResponse(status=413)
    try:
        return match.func(request, **match.kwargs)
    except Http404:
        return render(request, "humanstudy/participant/unknown.html", status=404)
    except (OperationalError, InterfaceError) as error:
        logger.warning("A participant was asked to wait: %s", str(error).partition("\n")[0])
        return _please_wait(request)


def _please_wait(request: HttpRequest) -> HttpResponse:
    """The page carries what was sent, so that its button sends it again."""
    response: HttpResponse
    if request.content_type == "application/json":
        response = JsonResponse({"wait": RETRY_SECONDS}, status=503)
    else:
        sent = [(name, value) for name, values in request.POST.lists() for value in values]
        response = render(request, "humanstudy/participant/wait.html", {"sent": sent}, status=503)
    response["Retry-After"] = RETRY_SECONDS
    return response


def may_enrol(request: HttpRequest) -> bool:
    return throttling.allows(request, "enrol", ENROLMENTS_PER_ADDRESS, THROTTLE_SECONDS)
