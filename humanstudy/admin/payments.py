"""A study's ledger: approving, paying, and putting right."""

import re
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Prefetch, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from humanstudy import ledger, monitoring, payees, payouts, restoring
from humanstudy.access import PAYERS
from humanstudy.admin import tabs
from humanstudy.admin.forms import EntryForm, SheetForm
from humanstudy.admin.people import A_PAGE, matching
from humanstudy.admin.tabs import for_roles
from humanstudy.ledger import State
from humanstudy.models import Participant, Payment, Study
from humanstudy.models.participant import new_token
from iwproject.dashboard import given_number, given_numbers
from iwproject.errors import Refusal
from iwproject.models import Job


@for_roles(*PAYERS)
def payments(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return _act(request, study) or redirect(request.get_full_path())
    entries = ledger.entries(study)
    # Read first: a button acts only on entries that were there when its page was made.
    seen = entries.aggregate(last=Max("pk", default=0))["last"]
    state = request.GET.get("show")
    listed = entries.filter(state=state) if state in State.values else entries
    people = study.participants.filter(pk__in=listed.values("participant")).select_related("payee").order_by("number")
    people = matching(people, request.GET.get("q", "").strip(), by_identity=True)
    people = people.prefetch_related(Prefetch("payments", Payment.objects.order_by("pk")))
    totals, spent = ledger.totals(study), monitoring.spending(study)
    return tabs.page(
        request,
        study,
        "payments",
        "payments",
        seen=seen,
        shown=Paginator(people, A_PAGE).get_page(request.GET.get("page")),
        groups={"": _("everybody")} | dict(State.choices),
        totals={State(name).label: sum_ for name, sum_ in totals.items() if sum_ or name not in ledger.UNDER_WAY},
        spent=spent,
        warnings=monitoring.money_warnings(study, spent),
        unknown=_batches(entries.filter(state=State.UNKNOWN)),
        sheets=_batches(entries.filter(state=State.ON_SHEET)),
        erasable=payees.settled(study).count(),
        shared_accounts=payees.sharing_an_account(study),
    )


def _batches(entries: ledger.Entries) -> Any:
    sums = {"sum": Sum("amount"), "people": Count("participant", distinct=True), "at": Max("sent_at")}
    return entries.values("batch").annotate(**sums).order_by("at")


def _act(request: HttpRequest, study: Study) -> HttpResponse | None:
    actor, button, reference = request.user, request.POST.get("action", ""), request.POST.get("reference", "").strip()
    seen = ledger.entries(study).filter(pk__lte=given_number(request.POST, "seen"))
    ticked = seen.filter(participant__number__in=given_numbers(request.POST, "person"))
    if button in ("approve", "mark-paid") and not ticked.exists():
        raise Refusal("Tick the people first.")
    match button:
        case "approve" | "approve-all":
            told, count = (
                _("Entries approved: {count}."),
                ledger.approve(actor, study, ticked if button == "approve" else seen),
            )
        case "mark-paid":
            told, count = _("People marked as paid: {count}."), ledger.mark_paid(actor, study, ticked, reference)
            if ticked.filter(state__in=ledger.UNDER_WAY).exists():
                messages.warning(
                    request, _("Money on a payout sheet or with Prolific was left alone; settle it there.")
                )
        case "arrived" | "not-arrived":
            name = request.POST.get("batch", "").replace("\0", "")
            batch = (ticked if "person" in request.POST else seen).filter(batch=name)
            count = ledger.settle(actor, study, batch, paid=button == "arrived", reference=reference or name)
            told = _("Entries settled: {count}.")
        case "make-sheet":
            count = ledger.entries(study).filter(batch=payouts.make_sheet(actor, study)).count()
            told = _("The sheet is ready to download. Entries: {count}.")
        case "erase-payees":
            told, count = _("People whose details were erased: {count}."), payees.erase_settled(actor, study)
        case "checked":
            restoring.release(actor, study)
            return None
        case _ if button in study.recruitment.buttons:
            told, count = _("To be sent again: {count}."), study.recruitment.buttons[button](actor, study)
            if isinstance(count, Job):
                return redirect(count)
        case _:
            raise Http404
    (messages.success if count else messages.warning)(request, told.format(count=count))
    return None


@for_roles(*PAYERS)
def account(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    person = get_object_or_404(study.participants, number=number, origin=Participant.Origin.REAL)
    entries = list(person.payments.order_by("pk"))
    unsure = sorted({entry.batch for entry in entries if entry.state in (State.ON_SHEET, State.UNKNOWN)})
    context = {"person": person, "entries": entries, "unsure": unsure, "seen": entries[-1].pk if entries else 0}
    return tabs.page(request, study, "payments", "account", **context)


@for_roles(*PAYERS)
def add_entry(request: HttpRequest, study: Study) -> HttpResponse:
    def add(people: str, **entry: Any) -> HttpResponse:
        ledger.add(request.user, study, _named(study, people), **entry)
        return redirect(tabs.url(study, "payments"))

    intro = _("No entry is ever changed or removed. A correction is a new entry, which says who made it and why.")
    initial = {"key": new_token(), "people": request.GET.get("people")}
    return tabs.form_page(request, study, "payments", EntryForm, add, button=_("Enter"), intro=intro, initial=initial)


def _named(study: Study, people: str) -> list[Participant]:
    real = study.participants.filter(origin=Participant.Origin.REAL)
    if people == "*":
        return list(real.exclude(finished_at=None))
    by_number = {str(person.number): person for person in real}
    numbers = dict.fromkeys(re.findall(r"[^\s,;，、]+", people))
    if unknown := [number for number in numbers if number not in by_number]:
        raise Refusal("There is no participant “{number}” who can be paid.", number=unknown[0][:20])
    return [by_number[number] for number in numbers]


@for_roles(*payouts.sheet.roles)
def sheet(request: HttpRequest, study: Study, batch: str) -> HttpResponse:
    return tabs.download(payouts.sheet(request.user, study, batch), f"payout-{batch}.xlsx")


@for_roles(*payouts.import_sheet.roles)
def import_sheet(request: HttpRequest, study: Study) -> HttpResponse:
    def read(file: Any) -> HttpResponse:
        outcome = payouts.import_sheet(request.user, study, file.read(), file.name)
        mismatches = [(mismatch.values.get("row"), mismatch.told(_)) for mismatch in outcome.mismatches]
        return tabs.page(request, study, "payments", "imported_sheet", outcome=outcome, mismatches=mismatches)

    intro = _(
        "Upload the payout sheet with yes or no under “paid”, and each transfer's number under “reference”. "
        "Rows that agree with the ledger are recorded, and all others are listed."
    )
    return tabs.form_page(request, study, "payments", SheetForm, read, button=_("Import"), intro=intro)
