"""What stands between the public and the participant pages."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt

from iwproject import throttling

MAX_BODY_BYTES = 64 * 1024
RETRY_SECONDS = 3
# A lecture hall behind one address gets in; a script that takes slots without end does not.
ENROLMENTS_PER_ADDRESS = 300
THROTTLE_SECONDS = 600
METHODS = ("GET", "HEAD", "POST")
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}

logger = logging.getLogger(__name__)


def public(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Refuse oversized bodies, ask for patience when the database is away, and keep the link out of caches.

    There is no CSRF token: no cookie says who is asking, so another site has nothing to borrow.
    """

    @csrf_exempt
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or "0"
        if request.method not in METHODS:
            return HttpResponseNotAllowed(METHODS)
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            return HttpResponse(status=413)
        try:
            response = view(request, **arguments)
        except Http404:
            response = render(request, "humanstudy/participant/unknown.html", status=404)
        except (OperationalError, InterfaceError) as error:
            logger.warning("A participant was asked to wait: %s", str(error).partition("\n")[0])
            response = _please_wait(request)
        for name, value in HEADERS.items():
            response[name] = value
        return response

    return guarded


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
