"""Simulations, results, plans and exports."""

from typing import Any

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import BooleanField

from analysis import downloads, planning, runs, simulation, studies
from analysis.views.runs import MAX_RUNS
from analysis.views.shared import computing
from humanstudy import simulated
from humanstudy.access import ANALYST, OWNER
from iwproject import jobs
from iwproject.api.routing import FILE, JOB, JSON, route
from iwproject.api.runs import get_run
from iwproject.api.shapes import ModelChoice, number
from iwproject.api.stimuli import get_stimuli
from iwproject.api.studies import study_for
from iwproject.dashboard import log
from iwproject.errors import Refusal
from iwproject.models import Job
from modelruns.models import Run


class Simulation(ModelChoice):
    seed = number(0, default=0)


class Plan(ModelChoice):
    stimuli = number()
    statistic = serializers.ChoiceField(["step", "drop"], default="step")
    participants = number(required=False)
    control = BooleanField(default=False, help_text="Also try a design with a control distance.")


class AnalysisOptions(serializers.Serializer):
    without_flagged = BooleanField(default=False)
    normal_apart = BooleanField(default=False)
    fold_traditional = BooleanField(default=False)


class RunChoice(serializers.Serializer):
    runs = serializers.ListField(child=number(), allow_empty=False, max_length=MAX_RUNS, help_text="Their ids.")


def _export(request: Request, kind: str, pks: list[int], detail: bool, **options: bool) -> Job:
    arguments = {"kind": kind, "pks": pks, "detail": detail, **options}
    return jobs.enqueue(downloads.export_in_background, _("Exporting"), request.user, **arguments)


def _finished(request: Request, pks: list[int]) -> list[Run]:
    chosen = [get_run(request, pk) for pk in pks]
    for run in chosen:
        if run.state != Run.State.DONE:
            raise Refusal("The run of {model} has not finished.", model=run.source)
    return runs.with_controls(chosen)


@route("POST studies/<int:pk>/simulate/", JOB, takes=Simulation)
def simulate_study(request: Request, pk: int, model: str, seed: int) -> Job:
    """For owners: a model plays all participants, and the study is marked as simulated for good."""
    simulated.check_fillable(study := study_for(request, pk, OWNER))
    log(request, study, f"Simulated from {model}")
    title = _("Simulating “{name}”").format(name=study)
    return jobs.enqueue(simulation.simulate_in_background, title, request.user, study=pk, model=model, seed=seed)


@route("GET studies/<int:pk>/results/", {200: JSON} | JOB)
def get_study_results(request: Request, pk: int) -> dict[str, Any] | Job:
    """For owners and analysts: the tables of the results page. If they are stale, ask again once the job is done."""
    study = study_for(request, pk, OWNER, ANALYST)
    content, is_current = studies.stored(study, studies.Options())
    if not (content and is_current):
        return computing(request, studies.compute_in_background, study=pk)
    shown = {name: content[name] for name in ("participants", "answers", "items", "is_complete", "tables")}
    return shown | {"notice": studies.notice(study, content["is_complete"])}


@route("POST studies/<int:pk>/export/", JOB, takes=AnalysisOptions)
def export_study(request: Request, pk: int, **options: bool) -> Job:
    """For owners and analysts: a ZIP file of answers, tables and figures."""
    log(request, study_for(request, pk, OWNER, ANALYST), "Exported the answers and results")
    return _export(request, "study", [pk], True, **options)


@route("POST stimuli/<int:pk>/export/", JOB)
def export_stimuli(request: Request, pk: int) -> Job:
    log(request, stimuli := get_stimuli(request, pk), "Exported")
    return _export(request, "stimuli", [pk], stimuli.for_people)


@route("POST runs/compare/", {200: JSON} | JOB, takes=RunChoice)
def compare_runs(request: Request, **choice: list[int]) -> Any:
    """The tables of finished runs. If they have yet to be computed, ask again once the job is done."""
    picked = _finished(request, choice["runs"])
    return runs.stored(picked) or computing(request, runs.compute_in_background, runs=[run.pk for run in picked])


@route("POST runs/export/", JOB, takes=RunChoice)
def export_runs(request: Request, **choice: list[int]) -> Job:
    picked = _finished(request, choice["runs"])
    for run in picked:
        log(request, run, "Exported")
    return _export(request, "runs", [run.pk for run in picked], False)


@route("GET exports/<slug:key>/", FILE)
def download_export(request: Request, key: str) -> FileResponse:
    """For whoever asked for it, within an hour."""
    job = get_object_or_404(Job, owner=request.user, result_url=reverse("analysis:download", args=[key]))
    if job.arguments["kind"] == "study":
        study_for(request, job.arguments["pks"][0], OWNER, ANALYST)
    if not downloads.archive(key).exists():
        raise Refusal("An export is kept for an hour, and this one is gone; export again.")
    return FileResponse(downloads.archive(key).open("rb"), as_attachment=True)


@route("POST plans/", JOB, takes=Plan)
def plan_study(request: Request, stimuli: int, **choices: Any) -> Job:
    """Power and cost of a study on a set for people, with a model standing in for them."""
    choices["stimuli"] = get_stimuli(request, stimuli).pk
    return jobs.enqueue(planning.plan_in_background, _("Simulating studies"), request.user, **choices)


@route("GET plans/<slug:key>/", JSON)
def get_plan(request: Request, key: str) -> dict[str, Any]:
    if plan := planning.stored(key):
        return plan
    raise Http404
