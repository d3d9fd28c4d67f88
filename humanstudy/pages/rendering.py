"""Rendering a page in its study's language."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from humanstudy.models import Study
from humanstudy.payments import ledger, money
from humanstudy.wording import texts
from humanstudy.wording.translating import spoken
from iwproject.serving import links


def show(request: HttpRequest, study: Study, name: str, status: int = 200, **context: Any) -> HttpResponse:
    with spoken(study):
        person = context.get("person")
        if person:
            context["link"] = links.absolute(person.path, request)
            part = ledger.part(person)
            context["part"] = money.written(part, study.currency) if part else ""
        page = render_to_string(f"humanstudy/participant/{name}.html", {"request": request, "study": study, **context})
    return HttpResponse(page, status=status, headers={"Content-Language": study.locale})


def prose(study: Study, markdown: str) -> str:
    return texts.html(texts.filled(study, markdown))
