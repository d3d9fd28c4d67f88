"""The Django admin, arranged as the researcher's dashboard."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.apps import AdminConfig
from django.http import HttpRequest

APP_ORDER = ["stimuli", "humanstudy", "modelruns", "analysis", "iwproject", "auth"]


class Dashboard(admin.AdminSite):
    site_header = site_title = "iwlab"
    index_title = "Home"
    site_url = None

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return sorted(super().get_app_list(request, app_label), key=lambda app: APP_ORDER.index(app["app_label"]))


class DashboardConfig(AdminConfig):
    default_site = "iwproject.site.Dashboard"
