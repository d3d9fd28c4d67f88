"""A study's participants: reviewing them, inviting them, and bringing in answers from elsewhere."""

import io
import secrets
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from humanstudy import access, enrolment, imported, progress, responses
from humanstudy.access import ANALYST, OWNER
from humanstudy.admin import frame
from humanstudy.admin.forms import InvitationForm, SheetForm
from humanstudy.admin.frame import for_roles
from humanstudy.models import INCLUDED, Participant, Study
from iwproject import jobs, links, sheets
from iwproject.dashboard import log

A_PAGE = 100


def matching(people: QuerySet[Participant], query: str, *, by_identity: bool) -> QuerySet[Participant]:
    """Those with this number or, for a role that may know them, this completion code or recruiter id."""
    if not query:
        return people
    found = Q(number=int(query) if query.isdecimal() and len(query) < 10 else 0)
    if by_identity and query.isprintable():
        found |= Q(code=query.upper()) | Q(recruiter_id__iexact=query)
    return people.filter(found)


@for_roles(OWNER, ANALYST)
def people(request: HttpRequest, study: Study) -> HttpResponse:
    groups = {
        "": (_("everybody"), Q()),
        "flagged": (_("flagged"), ~Q(flags="") & Q(excluded=False)),
        "included": (_("included"), INCLUDED),
        "excluded": (_("excluded"), Q(excluded=True)),
    } | {value: (label, Q(progress=value)) for value, label in Participant.Progress.choices}
    query, is_owner = request.GET.get("q", "").strip(), OWNER in access.roles_of(request.user, study)
    chosen = responses.people(study).filter(groups.get(request.GET.get("show", ""), groups[""])[1])
    chosen = matching(chosen, query, by_identity=is_owner).order_by("number")
    return frame.page(
        request,
        study,
        "people",
        "people",
        shown=Paginator(chosen, A_PAGE).get_page(request.GET.get("page")),
        groups={name: label for name, (label, _rule) in groups.items()},
    )


@for_roles(OWNER, ANALYST)
def person(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    found = get_object_or_404(responses.people(study), number=number)
    if request.method == "POST":
        frame.require(request, study, OWNER)
        _decide(request, study, found)
        return redirect(request.path)
    trials = found.trials.exclude(answer="").select_related("prompt__item").order_by("step")
    link = links.absolute(found.path, request)
    return frame.page(request, study, "people", "person", person=found, trials=trials, link=link)


def _decide(request: HttpRequest, study: Study, person: Participant) -> None:
    match request.POST.get("action"):
        case "exclude":
            progress.exclude(person, " ".join(request.POST.get("reason", "").replace("\0", "").split())[:300])
            log(request, study, f"Excluded participant {person.number}")
        case "reinstate":
            progress.reinstate(person)
            log(request, study, f"Took back the exclusion of participant {person.number}")
        case "withdraw":
            progress.withdraw(person)
            log(request, study, f"Withdrew participant {person.number} on request")
        case _:
            raise Http404


@for_roles(OWNER)
def invitations(request: HttpRequest, study: Study) -> HttpResponse:
    def invite(labels: str) -> HttpResponse:
        enrolment.invite(study, labels.splitlines())
        log(request, study, "Added invitations")
        messages.success(request, _("The links are ready to download."))
        return redirect(request.path)

    if "download" in request.GET:
        reached = dict(study.participants.values_list("token", "progress"))
        rows = [
            (invitation.label, links.absolute(invitation.path, request), reached.get(invitation.token, ""))
            for invitation in study.invitations.order_by("pk")
        ]
        file = io.BytesIO()
        sheets.write_xlsx(file, {"invitations": (["label", "link", "progress"], rows)})
        log(request, study, "Exported the invitation links")
        return frame.download(file.getvalue(), "invitations.xlsx")
    intro = _("Each person gets a link of their own, which works for one participant. You send the links yourself.")
    context: dict[str, Any] = {"button": _("Make links"), "intro": intro, "count": study.invitations.count()}
    return frame.form_page(request, study, "overview", InvitationForm, invite, "invitations", **context)


@for_roles(OWNER, ANALYST)
def prompts(request: HttpRequest, study: Study) -> HttpResponse:
    log(request, study, "Exported the prompts by list")
    return frame.download(imported.prompts_by_list(study), "prompts-by-list.xlsx")


@for_roles(OWNER)
def import_responses(request: HttpRequest, study: Study) -> HttpResponse:
    def start(file: Any) -> HttpResponse:
        upload = f"responses-{secrets.token_hex(16)}"
        settings.UPLOADS_DIR.mkdir(exist_ok=True)
        (settings.UPLOADS_DIR / upload).write_bytes(file.read())
        log(request, study, "Uploaded answers from elsewhere")
        arguments = {"study_id": study.pk, "upload": upload, "name": file.name}
        return redirect(jobs.enqueue(imported.import_upload, _("Importing answers"), request.user, **arguments))

    intro = _(
        "Upload one row per answer, with the columns participant, item, window, condition and answer. "
        "If any row is wrong, nothing is imported and you are told which."
    )
    return frame.form_page(request, study, "people", SheetForm, start, button=_("Import"), intro=intro)
