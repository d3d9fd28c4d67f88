"""What the pages of one study share: who may open them, and their tabs."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import reverse
from django.utils.translation import gettext as _

from humanstudy import access
from humanstudy.access import OWNER, PAYERS, READERS
from humanstudy.models import Study
from humanstudy.wording.translating import is_needed
from iwproject import dashboard

View = Callable[..., HttpResponse]
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ROWS_PER_PAGE = 100


class Tab(NamedTuple):
    name: str
    label: str
    url: str


def for_roles(*roles: str, post_only: bool = False) -> Callable[[View], View]:
    """Admit only users with one of these roles in the study, and pass the study to the view."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, pk: int, **arguments: Any) -> HttpResponse:
            study = access.study_for(request.user, pk, roles)
            if post_only and request.method != "POST":
                return HttpResponseNotAllowed(["POST"])
            return view(request, study, **arguments)

        return checked

    return decorate


def url(study: Study, name: str, *arguments: object) -> str:
    return reverse(f"admin:humanstudy_{name}", args=[study.pk, *arguments])


def _tabs_for(study: Study, roles: set[str]) -> list[Tab]:
    tabs = [Tab("overview", _("Overview"), study.get_absolute_url())]
    if OWNER in roles:
        tabs.append(Tab("design", _("Design"), url(study, "settings", "design")))
        tabs.append(Tab("question", _("Question"), url(study, "settings", "question")))
        tabs.append(Tab("texts", _("Texts"), url(study, "settings", "texts")))
        if is_needed(study.language):
            tabs.append(Tab("translation", _("Translation"), url(study, "translation")))
        tabs.append(Tab("pay", _("Pay"), url(study, "settings", "pay")))
        tabs.append(Tab("recruitment", _("Recruitment"), url(study, "settings", "recruitment")))
    if roles.intersection(READERS):
        tabs.append(Tab("people", _("Participants"), url(study, "people")))
        tabs.append(Tab("coding", _("Coding"), url(study, "coding")))
    if roles.intersection(PAYERS) and not study.simulated_from:
        tabs.append(Tab("payments", _("Payments"), url(study, "payments")))
    tabs.append(Tab("team", _("Team and log"), url(study, "team")))
    return tabs


def _context(request: HttpRequest, study: Study, tab: str) -> dict[str, Any]:
    roles = access.roles_of(request.user, study)
    return {"study": study, "roles": roles, "tab": tab, "tabs": _tabs_for(study, roles)}


def page(request: HttpRequest, study: Study, tab: str, template: str, **context: Any) -> HttpResponse:
    context |= _context(request, study, tab)
    return dashboard.page(request, f"humanstudy/dashboard/{template}.html", study.name, **context)


def form_page(
    request: HttpRequest, study: Study, tab: str, form: Any, act: View, template: str = "form", **context: Any
) -> HttpResponse:
    context |= _context(request, study, tab) | {"frame": "iwproject/form.html"}
    template = f"humanstudy/dashboard/{template}.html"
    return dashboard.form_page(request, form, act, title=study.name, template=template, **context)


def download(content: bytes, name: str, content_type: str = XLSX) -> HttpResponse:
    """The name is not escaped, so it must never come from a user."""
    disposition = f'attachment; filename="{name}"'
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
