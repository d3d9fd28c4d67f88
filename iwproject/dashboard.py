"""What the dashboard pages of every app share."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext

from iwproject.errors import Refusal


def page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    """Render a page inside the dashboard's frame."""
    return TemplateResponse(request, template, admin.site.each_context(request) | {"title": title} | context)


def form_page(
    request: HttpRequest,
    form_class: Callable[..., Any],
    act: Callable[..., HttpResponse],
    *,
    title: str,
    button: str,
    intro: str = "",
) -> HttpResponse:
    """Show a form and pass its cleaned fields to `act`. A refusal comes back on the form, as it was filled in."""
    if request.method == "POST":
        form = form_class(request.POST, request.FILES)
        if form.is_valid():
            try:
                return act(**form.cleaned_data)
            except Refusal as refusal:
                form.add_error(None, refusal.told(gettext))
    else:
        form = form_class(initial=request.GET.dict())
    return page(request, "iwproject/form.html", title, form=form, button=button, intro=intro)


def log(request: HttpRequest, subject: Model, action: str) -> None:
    """Record who changed or exported what. `action` holds no personal data."""
    LogEntry.objects.log_actions(request.user.pk, [subject], CHANGE, action)  # type: ignore[arg-type]


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the project's own functions change."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RefusalMiddleware(MiddlewareMixin):
    """Show a refusal from a dashboard button as a message on the page that had the button."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not (isinstance(exception, Refusal) and request.path.startswith("/admin/")):
            return None
        messages.error(request, exception.told(gettext))
        origin = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(origin, request.get_host()):
            return redirect(origin)
        return redirect("admin:index")
