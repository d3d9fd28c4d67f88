"""The planner's pages."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from analysis import jobs, planner
from analysis.figures import plans
from analysis.forms import PlanForm
from analysis.views.shared import on_screen, plotting
from humanstudy.models import Study
from iwproject.dashboard import form_page, given_number, page
from modelruns.forms import last_model
from stimuli.models import StimulusSet


def ask(request: HttpRequest) -> HttpResponse:
    if not StimulusSet.objects.filter(for_people=True).exists():
        messages.warning(request, _("A study needs stimuli made for people, so make those first."))
        return redirect("admin:stimuli_stimulusset_add")

    def start(stimuli: StimulusSet, **choices: Any) -> HttpResponse:
        planner.check_spans(choices["spans"])
        return redirect(jobs.plan.enqueue(request.user, stimuli=stimuli.pk, **choices))

    intro = _("How many people and items does a study need? The planner simulates thousands of studies to find out.")
    stimuli = given_number(request.GET, "stimuli")
    initial = {"stimuli": stimuli, "model": last_model(stimuli)}
    return form_page(request, PlanForm, start, initial=initial, title=_("Plan a study"), button=_("Plan"), intro=intro)


@plotting
def show(request: HttpRequest, key: str) -> HttpResponse:
    plan = planner.stored(key)
    if plan is None:
        raise Http404
    options, statistic = plan["options"], plan["statistic"]
    if option := dict(enumerate(options)).get(given_number(request.POST, "option", -1)):
        name = Study.unused_name(
            StimulusSet.unused_name(f"{plan['stimuli']} {option['items']}×{option['participants']}")
        )
        return redirect(jobs.draw_planned.enqueue(request.user, stimuli=plan["stimuli"], option=option, name=name))

    rows = [option | {"number": number} for number, option in enumerate(options)]
    leading = [row["design"] for row in planner.frontier(rows, statistic)][::-1]
    leading = list(dict.fromkeys(leading))[:3]
    return page(
        request,
        "analysis/plan.html",
        _("Plan for “{name}”").format(name=plan["stimuli"]),
        plan=plan,
        best=next((row for row in rows if row["recommended"]), None),
        rows=planner.frontier(rows, statistic),
        figures=on_screen(
            plans.figures([o for o in options if o["design"] in leading], statistic, plan["currency"])
            if options
            else []
        ),
    )
