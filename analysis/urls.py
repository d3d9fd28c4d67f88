from collections.abc import Callable

from django.contrib import admin
from django.http import HttpResponseBase
from django.urls import path

from analysis.views import asking, exports, items, plans, runs, studies

app_name = "analysis"
PAGES: list[tuple[str, Callable[..., HttpResponseBase], str]] = [
    ("study/<int:pk>/", studies.results, "study"),
    ("study/<int:pk>/item/<int:number>/", items.item, "item"),
    ("study/<int:pk>/preregistration/", studies.preregistration, "preregistration"),
    ("study/<int:pk>/ask/", asking.ask_model, "ask_model"),
    ("study/<int:pk>/simulate/", studies.simulate, "simulate"),
    ("study/<int:pk>/export/", exports.study, "export_study"),
    ("study/<int:pk>/prompts/", exports.lists, "export_lists"),
    ("stimuli/<int:pk>/export/", exports.stimuli, "export_stimuli"),
    ("runs/", runs.compare, "compare"),
    ("runs/export/", exports.runs, "export_runs"),
    ("runs/<int:pk>/<slug:condition>/<int:distance>/<int:window>/", runs.cell, "cell"),
    ("download/<slug:key>/", exports.download, "download"),
    ("plan/", plans.ask, "new_plan"),
    ("plan/<slug:key>/", plans.show, "plan"),
]
urlpatterns = [path(route, admin.site.admin_view(view), name=name) for route, view, name in PAGES]
