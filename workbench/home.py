"""The dashboard's first page: the path from texts to results, and each study's next step."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from humanstudy import access, monitoring
from humanstudy.models import INCLUDED, Participant, Study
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
    studies = access.studies_for(request.user)
    shown = list(studies.select_related("stimuli").order_by("-pk")[:SHOWN])
    included = dict(Participant.objects.filter(INCLUDED, study__in=shown).values_list("study").annotate(Count("pk")))
    scored = set(
        Run.objects.filter(state__in=[*Run.ACTIVE, Run.State.AWAY, Run.State.DONE]).values_list("stimuli", flat=True)
    )
    analysed = set(access.studies_for(request.user, access.READERS).values_list("pk", flat=True))
    pending = Job.objects.filter(state__in=Job.PENDING)
    simulating = {job.arguments["study"] for job in pending.filter(task="simulate")}
    rows = []
    for study in shown:
        count = included.get(study.pk, 0)
        step = _next_step(study, count, study.stimuli_id in scored) if study.pk in analysed else None
        if study.pk in simulating:
            step = Link(_("Being simulated"), study.get_absolute_url())
        rows.append((study, count, step or Link(_("Open its page"), study.get_absolute_url())))

    jobs = Job.objects.filter(
        Q(owner=request.user) | Q(owner=None) if request.user.is_superuser else Q(owner=request.user)
    )
    lately = timezone.now() - timedelta(hours=1)
    later = jobs.filter(task=OuterRef("task"), pk__gt=OuterRef("pk"))
    busy = jobs.filter(state__in=Job.PENDING)
    return page(
        request,
        "iwproject/home.html",
        _("Home"),
        steps=list(_path(studies.count())),
        rows=rows,
        troubles=[(study, text) for study in monitoring.troubled(studies) for text in monitoring.troubles(study)],
        busy=busy,
        backup=backups.latest(),
        failed=jobs.filter(~Exists(later), state=Job.State.FAILED, due_at__gt=lately).order_by("-pk")[:3],
        runs=visible_to(request.user).filter(state__in=Run.ACTIVE).select_related("stimuli")[:SHOWN],
    )


def _path(studies: int) -> Iterator[dict[str, Any]]:
    steps: dict[Any, tuple[str, str, str]] = {
        Corpus: (_("Corpora"), _("Upload the articles that items are drawn from."), _("Add a corpus")),
        StimulusSet: (_("Stimulus sets"), _("Draw items from a corpus, and read them."), _("Make stimuli")),
        Study: (_("Studies"), _("Put the items in front of people, and pay them."), _("Create a study")),
        Run: (_("Model runs"), _("Have language models read the same texts."), _("Run a model")),
    }
    for model, (title, text, button) in steps.items():
        table, count = model._meta.db_table, studies if model is Study else model.objects.count()
        urls = {"all": reverse(f"admin:{table}_changelist"), "add": reverse(f"admin:{table}_add")}
        yield {"count": count, "title": title, "text": text, "button": button} | urls


def _next_step(study: Study, included: int, is_scored: bool) -> Link:
    if study.state == Study.State.DRAFT and not included:
        return Link(_("Check it and open it"), study.get_absolute_url())
    if study.state == Study.State.OPEN and included < study.size:
        return Link(_("Watch it fill") if included else _("Share its link"), study.get_absolute_url())
    if not is_scored:
        return Link(_("Run a model"), f"{reverse('admin:modelruns_run_add')}?stimuli={study.stimuli_id}")
    return Link(_("See the results"), reverse("analysis:study", args=[study.pk]))
