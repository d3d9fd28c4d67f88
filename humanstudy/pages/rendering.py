"""Rendering a page in its study's language."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from humanstudy import ledger, money, texts
from humanstudy.models import Study
from humanstudy.translating import spoken
from iwproject import links


def show(request: HttpRequest, study: Study, name: str, status: int = 200, **context: Any) -> HttpResponse:
    if person := context.get("person"):
        context["link"] = links.absolute(person.path, request)
        context["part"] = (part := ledger.part(person)) and money.written(part, study.currency)
    with spoken(study):
        response = render(request, f"humanstudy/participant/{name}.html", {"study": study, **context}, status=status)
    response["Content-Language"] = study.locale
    return response


def prose(study: Study, markdown: str) -> str:
    return texts.html(texts.filled(study, markdown))
