"""The API's addresses, with its schema and the page that shows it."""

from django.contrib import admin
from django.urls import path
from django.views.generic import RedirectView, TemplateView
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.authentication import SessionAuthentication
from rest_framework.permissions import IsAdminUser

from iwproject.api import payments, people, results, routing, runs, site, stimuli, studies  # noqa: F401
from iwproject.api.tokens import BearerAuthentication

schema = SpectacularJSONAPIView.as_view(
    authentication_classes=[BearerAuthentication, SessionAuthentication], permission_classes=[IsAdminUser]
)

app_name = "api"
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api:docs")),
    path("docs/", admin.site.admin_view(TemplateView.as_view(template_name="api/docs.html")), name="docs"),
    path("schema/", schema, name="schema"),
    *routing.urls(),
]
