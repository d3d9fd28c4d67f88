"""What the pages of one study share: who may open them, and their tabs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import reverse
from django.utils.translation import gettext as _

from humanstudy import access
from humanstudy.access import FINANCE, OWNER
from humanstudy.models import Study
from humanstudy.wording.translating import is_needed
from iwproject import dashboard

View = Callable[..., HttpResponse]
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def for_roles(*roles: str, post_only: bool = False) -> Callable[[View], View]:
    """Hand the view its study. A page that is the form of an action names that action's roles."""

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


def _context(request: HttpRequest, study: Study, tab: str) -> dict[str, Any]:
    roles = access.roles_of(request.user, study)
    tabs = [
        ("overview", _("Overview"), study.get_absolute_url(), True),
        ("design", _("Design"), url(study, "settings", "design"), OWNER in roles),
        ("question", _("Question"), url(study, "settings", "question"), OWNER in roles),
        ("texts", _("Texts"), url(study, "settings", "texts"), OWNER in roles),
        ("translation", _("Translation"), url(study, "translation"), OWNER in roles and is_needed(study.language)),
        ("pay", _("Pay"), url(study, "settings", "pay"), OWNER in roles),
        ("recruitment", _("Recruitment"), url(study, "settings", "recruitment"), OWNER in roles),
        ("people", _("Participants"), url(study, "people"), roles - {FINANCE}),
        ("payments", _("Payments"), url(study, "payments"), roles & {OWNER, FINANCE} and not study.simulated_from),
        ("team", _("Team and log"), url(study, "team"), True),
    ]
    return {"study": study, "roles": roles, "tab": tab, "tabs": [row[:3] for row in tabs if row[3]]}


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
    """`name` is ours, never a user's."""
    disposition = f'attachment; filename="{name}"'
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
