"""From plain functions to Django REST Framework's views, each with its entry in the schema."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpResponseBase
from django.urls import URLPattern, path
from django.utils.translation import gettext
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, parsers, renderers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from iwproject.api.shapes import JobSerializer, Problem
from iwproject.errors import Refusal
from iwproject.models import Job

Function = Callable[..., Any]
FILE, JSON = OpenApiTypes.BINARY, OpenApiTypes.OBJECT
JOB = {202: JobSerializer}

_views: dict[str, dict[str, Any]] = defaultdict(dict)


class Renderer(renderers.JSONRenderer):
    # An error may quote its input, and JSON can hold half a character, which UTF-8 cannot.
    ensure_ascii = True


class View(generics.GenericAPIView):
    parser_classes = [parsers.JSONParser]
    renderer_classes = [Renderer]
    metadata_class = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client that asks for a ZIP file gets it, and an error in JSON."""
        return super().perform_content_negotiation(request, force=True)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Refusal):
            return Response({"detail": exc.told(gettext)}, 400)
        if isinstance(exc, exceptions.ValidationError):
            return Response({"detail": gettext("Some fields are wrong."), "errors": exc.detail}, 400)
        if isinstance(exc, RecursionError | RequestDataTooBig):
            exc = exceptions.ParseError()
        return super().handle_exception(exc)


def route(line: str, gives: Any = None, *, takes: Any = None) -> Callable[[Function], Function]:
    """Serve a function at a `line` such as "GET studies/<int:pk>/".

    It is called with the request, the parts of the address and the fields that the serializer `takes` validated.
    What it returns is sent as `gives`: a serializer (paged if it is `many`), `JSON`, `FILE` or None, or one of
    these by status. A job that it returns instead is sent with status 202.
    """
    method, pattern = line.split()
    replies = gives if isinstance(gives, dict) else {200 if gives else 204: gives}
    status, shape = next(iter(replies.items()))
    documented = {((code, "*/*") if kind is FILE else code): kind for code, kind in replies.items()}

    def register(function: Function) -> Function:
        @extend_schema(
            operation_id=function.__name__,
            summary=function.__name__.replace("_", " ").capitalize(),
            description=function.__doc__ or "",
            tags=[pattern.partition("/")[0]],
            request=takes,
            responses=documented | {"4XX": Problem},
        )
        def handle(view: View, request: Request, **arguments: Any) -> HttpResponseBase:
            result = function(request, **arguments, **(_validated(takes, request) if takes else {}))
            context = {"request": request}
            if isinstance(result, HttpResponseBase):
                return result
            if isinstance(result, Job) and 202 in replies:
                return Response(JobSerializer(result, context=context).data, 202)
            if isinstance(shape, serializers.ListSerializer):
                row: Any = type(shape.child)
                return view.get_paginated_response(row(view.paginate_queryset(result), many=True, context=context).data)
            return Response(result if shape in (JSON, None) else shape(result, context=context).data, status)

        _views[pattern][method.lower()] = handle
        _views[pattern].setdefault("route_name", function.__name__)
        if takes and {"file", "files"} & takes._declared_fields.keys():
            _views[pattern]["parser_classes"] = [parsers.MultiPartParser]
        return function

    return register


def _validated(kind: type[serializers.Serializer], request: Request) -> dict[str, Any]:
    given = kind(data=request.data, partial=request.method == "PATCH")
    given.is_valid(raise_exception=True)
    # A misspelt setting would otherwise be passed over, and the study run with the default.
    if unknown := request.data.keys() - given.fields.keys():
        raise Refusal("There is no field {name}.", name=ascii(min(unknown)[:50]))
    return given.validated_data


def urls() -> list[URLPattern]:
    """An address is named after the first function that serves it."""
    return [
        path(pattern, type("View", (View,), members).as_view(), name=members["route_name"])  # type: ignore[attr-defined]
        for pattern, members in _views.items()
    ]
