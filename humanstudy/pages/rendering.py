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
        if person := context.get("person"):
            context["link"] = links.absolute(person.path, request)
            context["part"] = (part := ledger.part(person)) and money.written(part, study.currency)
        page = render_to_string(f"humanstudy/participant/{name}.html", {"request": request, "study": study, **context})
    return HttpResponse(page, status=status, headers={"Content-Language": study.locale})


def prose(study: Study, markdown: str) -> str:
    return texts.html(texts.filled(study, markdown))
