"""Asking for an export, and fetching it."""

from dataclasses import asdict

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from analysis import downloads
from analysis.views.runs import chosen
from analysis.views.shared import study_for
from analysis.views.studies import options_of
from iwproject import jobs
from iwproject.dashboard import log, page
from iwproject.errors import Refusal
from iwproject.models import Job
from stimuli.models import StimulusSet


def _start(request: HttpRequest, kind: str, pks: list[int], detail: bool, **options: bool) -> HttpResponse:
    arguments = {"kind": kind, "pks": pks, "detail": detail, **options}
    return redirect(jobs.enqueue(downloads.export_in_background, _("Exporting"), request.user, **arguments))


@require_POST
def study(request: HttpRequest, pk: int) -> HttpResponse:
    log(request, study_for(request, pk), "Exported the answers and results")
    return _start(request, "study", [pk], True, **asdict(options_of(request)))


@require_POST
def stimuli(request: HttpRequest, pk: int) -> HttpResponse:
    stimuli = get_object_or_404(StimulusSet, pk=pk)
    log(request, stimuli, "Exported")
    # A full grid's prompts take gigabytes; `iwlab export --detail` writes them.
    return _start(request, "stimuli", [pk], stimuli.for_people)


@require_POST
def runs(request: HttpRequest) -> HttpResponse:
    picked = chosen(request)
    if not picked:
        raise Refusal("Tick the runs to export first.")
    for run in picked:
        log(request, run, "Exported")
    return _start(request, "runs", [run.pk for run in picked], False)


def download(request: HttpRequest, key: str) -> HttpResponseBase:
    job = get_object_or_404(Job, owner=request.user, result_url=reverse("analysis:download", args=[key]))
    if job.arguments["kind"] == "study":
        study_for(request, job.arguments["pks"][0])
    file = downloads.archive(key)
    if not file.exists():
        raise Refusal("An export is kept for an hour, and this one is gone; export again.")
    if "file" in request.GET:
        return FileResponse(file.open("rb"), as_attachment=True, filename=f"iwlab-{key.rpartition('-')[0]}.zip")
    return page(request, "analysis/download.html", _("The export is ready"), size=file.stat().st_size)
