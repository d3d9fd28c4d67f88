"""Every address of the site."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from iwproject.health import health
from iwproject.home import home

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", admin.site.admin_view(home)),
    path("admin/results/", include("analysis.urls")),
    path("admin/", admin.site.urls),
    path("api/", include("iwproject.api.urls")),
    path("health/", health),
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include("humanstudy.urls")),
]
