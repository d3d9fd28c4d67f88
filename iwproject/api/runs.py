"""Model runs, which all researchers share."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from rest_framework import serializers
from rest_framework.request import Request

from iwproject.api.routing import route
from iwproject.api.shapes import ModelChoice, number
from iwproject.api.stimuli import get_stimuli, remove
from iwproject.dashboard import log
from modelruns import runs
from modelruns.models import Run
from modelruns.science.predictions import PRECISIONS


class RunSerializer(serializers.ModelSerializer):
    error = serializers.SerializerMethodField()

    class Meta:
        model = Run
        fields = [
            *("id", "stimuli", "model", "untrained", "seeds", "precision", "revision"),
            *("state", "error", "items", "items_done", "created_at", "finished_at"),
        ]

    def get_error(self, run: Run) -> str:
        return run.told_error(gettext)


class NewRun(ModelChoice):
    stimuli = number()
    untrained = serializers.BooleanField(default=False, help_text="With random weights, as a control.")
    seeds = number(required=False)
    precision = serializers.ChoiceField(PRECISIONS, default="auto")


@route("GET runs/", RunSerializer(many=True))
def list_runs(request: Request) -> Any:
    return Run.objects.order_by("pk")


@route("POST runs/", {201: RunSerializer}, takes=NewRun)
def start_run(request: Request, stimuli: int, **options: Any) -> Run:
    """A run that does the same work already is given instead of a new one."""
    run = runs.start_run(get_stimuli(request, stimuli), **options)
    log(request, run, "Started")
    return run


@route("GET runs/<int:pk>/", RunSerializer)
def get_run(request: Request, pk: int) -> Run:
    return get_object_or_404(Run, pk=pk)


@route("DELETE runs/<int:pk>/")
def delete_run(request: Request, pk: int) -> None:
    remove(request, get_run(request, pk))


@route("POST runs/<int:pk>/cancel/", RunSerializer)
def cancel_run(request: Request, pk: int) -> Run:
    runs.cancel(run := get_run(request, pk))
    log(request, run, "Cancel")
    return run


@route("POST runs/<int:pk>/resume/", RunSerializer)
def resume_run(request: Request, pk: int) -> Run:
    runs.resume(run := get_run(request, pk))
    log(request, run, "Resume")
    return run
