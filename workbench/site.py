"""The Django admin, arranged as the researcher's dashboard."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.apps import AdminConfig
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import include, path, reverse
from django.utils.translation import gettext_lazy as _

from iwproject.serving import throttling

NAVIGATION = [
    {
        "admin:stimuli_corpus_changelist": _("Corpora"),
        "admin:stimuli_stimulusset_changelist": _("Stimulus sets"),
        "admin:humanstudy_study_changelist": _("Studies"),
        "admin:modelruns_run_changelist": _("Model runs"),
    },
    {"analysis:new_plan": _("Plan"), "analysis:compare": _("Compare")},
    {
        "admin:modelruns_worker_changelist": _("Workers"),
        "admin:iwproject_job_changelist": _("Background jobs"),
        "admin:iwproject_logline_changelist": _("Log"),
        "token": _("API token"),
    },
]
FOR_ADMINISTRATORS = {"admin:iwproject_researcher_changelist": _("Researchers")}
SIGN_INS_A_MINUTE = 30
# Nothing uses these two, and they look rows up without asking whose study they belong to.
UNUSED = ("autocomplete", "view_on_site")
# Pages whose address is not the one that Django derives from their model's name.
ADDRESSES = {"iwproject/logline/": "iwproject/entry/"}


class Dashboard(admin.AdminSite):
    site_header = site_title = "iwlab"
    site_url = None

    def get_urls(self) -> list[Any]:
        urls: list[Any] = []
        for url in super().get_urls():
            if address := ADDRESSES.get(str(url.pattern)):
                urls.append(path(address, include(url.url_patterns)))  # type: ignore[union-attr]
            elif getattr(url, "name", None) not in UNUSED:
                urls.append(url)
        return urls

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        groups = list(NAVIGATION)
        if request.user.is_superuser:
            groups.append(FOR_ADMINISTRATORS)
        navigation = [{text: reverse(name) for name, text in group.items()} for group in groups]
        urls = [url for group in navigation for url in group.values()]
        here = next((url for url in urls if request.path.startswith(url)), None)
        return super().each_context(request) | {"navigation": navigation, "here": here}

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Sign-ins are limited, because checking a password is slow and must not hold up participants."""
        if request.method == "POST" and not throttling.allows(request, "sign-in", SIGN_INS_A_MINUTE, 60):
            return HttpResponse(_("Too many sign-ins from your network; wait a minute."), status=429)
        return super().login(request, extra_context)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")


class DashboardConfig(AdminConfig):
    default_site = "workbench.site.Dashboard"
