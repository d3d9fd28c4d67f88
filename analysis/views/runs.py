"""Model runs side by side, and the items behind a cell of a heatmap."""

from math import isfinite
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from analysis import jobs, report, runs, target_tables
from analysis.figures import models as figures
from analysis.views.shared import on_screen, plotting
from iwproject.dashboard import given_numbers, page
from iwproject.errors import Refusal
from modelruns import results
from modelruns.models import Run

MAX_RUNS = 30


def chosen(request: HttpRequest) -> list[Run]:
    pks = given_numbers(request.GET, "run")
    if len(pks) > MAX_RUNS:
        raise Refusal("Compare at most {most} runs at a time.", most=MAX_RUNS)
    return runs.finished(pks)


@plotting
def compare(request: HttpRequest) -> HttpResponse:
    picked = chosen(request)
    finished = runs.ordinary().order_by("-stimuli", "model", "untrained")
    shown: dict[str, Any] = {"finished": finished, "picked": picked}
    if picked:
        shown |= results_context(request, picked)
    return page(request, "analysis/compare.html", _("Compare model runs"), **shown)


def results_context(request: HttpRequest, picked: list[Run]) -> dict[str, Any]:
    """The results of these runs, or the `job` that computes them."""
    tables = runs.stored(picked)
    if not tables:
        return {"job": jobs.analyse_runs.ensure(request.user, runs=[run.pk for run in picked])}
    of_targets, of_deficits = on_screen(target_tables.figures(tables)), on_screen(figures.figures(tables))
    drawn = {"figures": of_targets + of_deficits, "target_figures": of_targets, "deficit_figures": of_deficits}
    return report.runs_context(picked, tables, request.GET.dict()) | drawn


def cell(request: HttpRequest, pk: int, condition: str, distance: int, window: int) -> HttpResponse:
    run = get_object_or_404(runs.ordinary(), pk=pk)
    stimuli, design = run.stimuli, run.stimuli.design
    if condition not in design.conditions or window not in design.windows:
        raise Http404
    deficits = results.item_deficits(run)
    own = deficits.values[:, design.conditions.index(condition), design.windows.index(window)].mean(-1).tolist()
    values = {number: value for number, value in zip(deficits.items.tolist(), own, strict=True) if isfinite(value)}
    rows = []
    for item in (item for item in stimuli.critical_items().filter(distance=distance) if item.number in values):
        span = item.span(stimuli.language)
        before = span.text.removesuffix(span.window(window))
        rows.append((values[item.number], item, before, span.window(window)))
    rows.sort(key=lambda row: -row[0])
    title = f"{condition}, w = {window}, d = {distance}"
    return page(request, "analysis/cell.html", title, run=run, rows=rows, window=window)
