"""The API's addresses, with its schema and the page that shows it."""

from django.contrib import admin
from django.urls import path
from django.views.generic import RedirectView, TemplateView
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.authentication import SessionAuthentication
from rest_framework.permissions import IsAdminUser
from rest_framework.routers import SimpleRouter

from workbench.api import (
    coding,
    corrections,
    payments,
    payouts,
    people,
    results,
    runs,
    site,
    stimuli,
    studies,
    transfers,
)
from workbench.api.tokens import BearerAuthentication

schema = SpectacularJSONAPIView.as_view(
    authentication_classes=[BearerAuthentication, SessionAuthentication], permission_classes=[IsAdminUser]
)

router = SimpleRouter(use_regex_path=False)
router.register("corpora", stimuli.Corpora, "corpus")
router.register("stimuli", stimuli.Stimuli, "stimuli")
router.register("runs", runs.Runs, "run")
router.register("studies", studies.Studies, "study")
router.register("studies", results.StudyResults, "study_results")
router.register("studies/<int:pk>/members", studies.Members, "member")
router.register("studies/<int:pk>/participants", people.Participants, "participant")
router.register("studies/<int:pk>/responses", people.Responses, "response")
router.register("studies/<int:pk>/invitations", people.Invitations, "invitation")
router.register("studies/<int:pk>/payments", payments.Payments, "payment")
router.register("studies/<int:pk>/transfers", transfers.Transfers, "transfer")
router.register("studies/<int:pk>/sheets", payouts.Sheets, "sheet")
router.register("studies/<int:pk>/payees", payouts.Payees, "payee")
router.register("studies/<int:pk>/corrections", corrections.Corrections, "correction")
router.register("studies/<int:pk>/categories", coding.Categories, "category")
router.register("studies/<int:pk>/codes", coding.Codes, "code")
router.register("studies/<int:pk>/coders", coding.Coders, "coder")
router.register("plans", results.Plans, "plan")
router.register("exports", results.Exports, "export")
router.register("jobs", site.Jobs, "job")
router.register("log", site.Log, "log")

app_name = "api"
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api:docs")),
    path("docs/", admin.site.admin_view(TemplateView.as_view(template_name="api/docs.html")), name="docs"),
    path("schema/", schema, name="schema"),
    *router.urls,
]
