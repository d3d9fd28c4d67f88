"""What the dashboard pages of every app share."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst
from django.utils.translation import gettext

from iwproject.errors import Refusal

# What a page with figures adds to the content security policy: plotly.js styles its drawings inline, and saves a
# picture through a blob.
PLOTLY_POLICY: dict[str, Any] = {"style-src": ["'self'", "'unsafe-inline'"], "img-src": ["blob:"]}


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
    template: str = "iwproject/form.html",
    initial: dict[str, Any] | None = None,
    **context: Any,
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
        form = form_class(initial=initial or request.GET.dict())
    return page(request, template, title, form=form, button=button, **context)


def given_numbers(data: QueryDict, name: str) -> list[int]:
    """The whole numbers sent under `name`, except any that are too large for a database."""
    return [int(value) for value in data.getlist(name) if value.isdecimal() and len(value) < 18]


def given_number(data: QueryDict, name: str, default: int = 0) -> int:
    numbers = given_numbers(data, name)
    return numbers[0] if numbers else default


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the project's own functions change."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only the displayed filters: `?studies=7` would reveal what somebody else's study uses."""
        return lookup.partition("__")[0] in self.list_filter and super().lookup_allowed(lookup, value, request)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        raise Http404


class PagedAdmin(ReadOnlyAdmin):
    """The admin's list of rows. A subclass may define the views `add_page` and `object_page`, and `remove`."""

    ordering = ["-pk"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return hasattr(self, "add_page")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        add_page = self._method_or_404("add_page")
        return add_page(request)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        object_page = self._method_or_404("object_page")
        return object_page(request, self._row(request, object_id))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        remove = self._method_or_404("remove")
        row = self._row(request, object_id)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        remove(request.user, row)
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")

    def _method_or_404(self, name: str) -> Callable[..., Any]:
        if not hasattr(self, name):
            raise Http404
        return getattr(self, name)

    def _row(self, request: HttpRequest, object_id: str) -> Any:
        row = self.get_object(request, object_id)
        if row is None:
            raise Http404
        return row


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
