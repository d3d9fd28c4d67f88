"""The dashboard's first page: the path from texts to results, and each study's next step."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from humanstudy import access, monitoring
from humanstudy.admin import coder_pages
from humanstudy.models import INCLUDED, Participant, Study
from iwproject.actions import Actor
from iwproject.dashboard import page
from iwproject.models import Job
from iwproject.storage import backups
from modelruns.models import Run
from modelruns.runs import visible_to
from stimuli.models import Corpus, StimulusSet

SHOWN = 30


class Link(NamedTuple):
    text: str
    url: str


def home(request: HttpRequest) -> HttpResponse:
    to_code = coder_pages.studies_to_code(request.user)
    if access.only_codes(request.user):
        return page(request, "humanstudy/coder/home.html", _("Home"), to_code=to_code)
    studies = access.studies_for(request.user)
    own_jobs = _own_jobs(request.user)
    return page(
        request,
        "iwproject/home.html",
        _("Home"),
        to_code=to_code,
        steps=_steps(studies.count()),
        rows=_study_rows(request.user, studies),
        troubles=[(study, text) for study in monitoring.troubled(studies) for text in monitoring.troubles(study)],
        busy=own_jobs.filter(state__in=Job.PENDING),
        backup=backups.latest(),
        failed=_recent_failures(own_jobs),
        runs=visible_to(request.user).filter(state__in=Run.ACTIVE).select_related("stimuli")[:SHOWN],
    )


def _own_jobs(user: Actor) -> QuerySet[Job]:
    """A researcher's jobs. Those that a command started count as an administrator's."""
    if user.is_superuser:
        return Job.objects.filter(Q(owner=user) | Q(owner=None))
    return Job.objects.filter(owner=user)


def _recent_failures(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """The last three jobs that failed within the hour, unless the same task has been started again since."""
    an_hour_ago = timezone.now() - timedelta(hours=1)
    later = jobs.filter(task=OuterRef("task"), pk__gt=OuterRef("pk"))
    return jobs.filter(~Exists(later), state=Job.State.FAILED, due_at__gt=an_hour_ago).order_by("-pk")[:3]


def _study_rows(user: Actor, studies: QuerySet[Study]) -> list[tuple[Study, int, Link]]:
    """The newest studies, each with its number of included people and a link to its next step."""
    shown = list(studies.select_related("stimuli").order_by("-pk")[:SHOWN])
    included = dict(Participant.objects.filter(INCLUDED, study__in=shown).values_list("study").annotate(Count("pk")))
    live_runs = Run.objects.filter(state__in=[*Run.ACTIVE, Run.State.AWAY, Run.State.DONE])
    scored_sets = set(live_runs.values_list("stimuli", flat=True))
    readable = set(access.studies_for(user, access.READERS).values_list("pk", flat=True))
    simulations = Job.objects.filter(state__in=Job.PENDING, task="simulate")
    being_simulated = {job.arguments["study"] for job in simulations}
    rows = []
    for study in shown:
        count = included.get(study.pk, 0)
        if study.pk in being_simulated:
            step = Link(_("Being simulated"), study.get_absolute_url())
        elif study.pk in readable:
            step = _next_step(study, count, study.stimuli_id in scored_sets)
        else:
            step = Link(_("Open its page"), study.get_absolute_url())
        rows.append((study, count, step))
    return rows


def _steps(study_count: int) -> list[dict[str, Any]]:
    """The four steps from texts to results, with how many things each has and its links."""
    texts: dict[Any, tuple[str, str, str]] = {
        Corpus: (_("Corpora"), _("Upload the articles that items are drawn from."), _("Add a corpus")),
        StimulusSet: (_("Stimulus sets"), _("Draw items from a corpus, and read them."), _("Make stimuli")),
        Study: (_("Studies"), _("Put the items in front of people, and pay them."), _("Create a study")),
        Run: (_("Model runs"), _("Have language models read the same texts."), _("Run a model")),
    }
    steps = []
    for model, (title, text, button) in texts.items():
        view_prefix = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        step = {
            "count": study_count if model is Study else model.objects.count(),
            "title": title,
            "text": text,
            "button": button,
            "all": reverse(f"{view_prefix}_changelist"),
            "add": reverse(f"{view_prefix}_add"),
        }
        steps.append(step)
    return steps


def _next_step(study: Study, included: int, is_scored: bool) -> Link:
    if study.state == Study.State.DRAFT and not included:
        return Link(_("Check it and open it"), study.get_absolute_url())
    if study.state == Study.State.OPEN and included < study.size:
        return Link(_("Watch it fill") if included else _("Share its link"), study.get_absolute_url())
    if not is_scored:
        return Link(_("Run a model"), f"{reverse('admin:modelruns_run_add')}?stimuli={study.stimuli_id}")
    return Link(_("See the results"), reverse("analysis:study", args=[study.pk]))
