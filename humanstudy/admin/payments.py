"""A study's ledger: approving, paying, and putting right."""

import re
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Max, Prefetch, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from humanstudy import ledger, monitoring, payees, payouts, restoring
from humanstudy.access import FINANCE, OWNER
from humanstudy.admin import frame
from humanstudy.admin.forms import EntryForm, SheetForm
from humanstudy.admin.frame import for_roles
from humanstudy.admin.people import A_PAGE, matching
from humanstudy.ledger import State
from humanstudy.models import Credential, Credit, Participant, Payment, Study
from humanstudy.models.participant import new_token
from humanstudy.recruiters import prolific, sona
from iwproject import jobs
from iwproject.dashboard import given_number, given_numbers, log
from iwproject.errors import Refusal


@for_roles(OWNER, FINANCE)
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
    credential = Credential.objects.filter(study=study).defer("secret").first()
    notes = credential.payment_notes + credential.check_notes if credential else []
    credits = Credit.objects.filter(participant__study=study)
    return frame.page(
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
        credential=credential,
        notes=[Refusal(template, **values).told(_) for template, values in notes],
        credits={Credit.State(name).label: count for name, count in credits.values_list("state").annotate(Count("pk"))},
        failed_credits=credits.filter(state=Credit.State.FAILED).select_related("participant")[:A_PAGE],
    )


def _batches(entries: ledger.Entries) -> Any:
    sums = {"sum": Sum("amount"), "people": Count("participant", distinct=True), "at": Max("sent_at")}
    return entries.values("batch").annotate(**sums).order_by("at")


def _act(request: HttpRequest, study: Study) -> HttpResponse | None:
    action, by = request.POST.get("action", ""), request.user.get_username()
    seen = ledger.entries(study).filter(pk__lte=given_number(request.POST, "seen"))
    ticked = seen.filter(participant__number__in=given_numbers(request.POST, "person"))
    reference = request.POST.get("reference", "").strip()
    if action in ("approve", "mark-paid") and not ticked.exists():
        raise Refusal("Tick the people first.")
    if action in ("make-sheet", "erase-payees"):
        frame.require(request, study, FINANCE)
    match action:
        case "approve" | "approve-all":
            count = ledger.approve(study, ticked if action == "approve" else seen, by)
            told, done = _("Entries approved: {count}."), "Approved {count} ledger entries"
        case "mark-paid":
            count = ledger.mark_paid(study, ticked, by, reference)
            told, done = _("People marked as paid: {count}."), "Marked {count} people as paid"
            if ticked.filter(state__in=ledger.UNDER_WAY).exists():
                messages.warning(
                    request, _("Money on a payout sheet or with Prolific was left alone; settle it there.")
                )
        case "arrived" | "not-arrived":
            batch = seen.filter(batch=request.POST.get("batch", "").replace("\0", ""))
            batch = batch.filter(pk__in=ticked) if "person" in request.POST else batch
            paid = action == "arrived"
            count = ledger.settle(study, batch, paid=paid, by=by, reference=reference or request.POST.get("batch", ""))
            told, done = _("Entries settled: {count}."), f"Settled {{count}} entries as {'paid' if paid else 'unpaid'}"
        case "make-sheet":
            count = ledger.entries(study).filter(batch=payouts.make_sheet(study)).count()
            told, done = _("The sheet is ready to download. Entries: {count}."), "Put {count} entries on a payout sheet"
        case "erase-payees":
            count = payees.erase_settled(study)
            told, done = _("People whose details were erased: {count}."), "Erased the payee details of {count} people"
        case "checked":
            restoring.release(study)
            log(request, study, "Checked the restored ledger")
            return None
        case "retry-credit":
            count = sona.retry_failed(study)
            told, done = _("Credits to be sent again: {count}."), "Sent {count} SONA credits again"
        case "check-prolific":
            prolific.api_for(study)
            return redirect(jobs.enqueue(prolific.check, _("Checking Prolific"), request.user, study_id=study.pk))
        case "pay-prolific":
            prolific.api_for(study)
            log(request, study, "Started a payment through Prolific")
            return redirect(jobs.enqueue(prolific.pay, _("Paying on Prolific"), request.user, study_id=study.pk, by=by))
        case _:
            raise Http404
    log(request, study, done.format(count=count))
    (messages.success if count else messages.warning)(request, told.format(count=count))
    return None


@for_roles(OWNER, FINANCE)
def account(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    person = get_object_or_404(study.participants, number=number, origin=Participant.Origin.REAL)
    entries = list(person.payments.order_by("pk"))
    unsure = sorted({entry.batch for entry in entries if entry.state in (State.ON_SHEET, State.UNKNOWN)})
    context = {"person": person, "entries": entries, "unsure": unsure, "seen": entries[-1].pk if entries else 0}
    return frame.page(request, study, "payments", "account", **context)


@for_roles(OWNER, FINANCE)
def add_entry(request: HttpRequest, study: Study) -> HttpResponse:
    @transaction.atomic
    def add(people: str, kind: str, amount: int, note: str, key: str) -> HttpResponse:
        chosen = _named(study, people)
        for person in chosen:
            ledger.add(person, kind, amount, note, by=request.user.get_username(), key=key)
        log(request, study, f"Entered a {kind} for {len(chosen)} people")
        return redirect(frame.url(study, "payments"))

    intro = _("No entry is ever changed or removed. A correction is a new entry, which says who made it and why.")
    initial = {"key": new_token(), "people": request.GET.get("people")}
    return frame.form_page(request, study, "payments", EntryForm, add, button=_("Enter"), intro=intro, initial=initial)


def _named(study: Study, people: str) -> list[Participant]:
    real = study.participants.filter(origin=Participant.Origin.REAL)
    if people == "*":
        return list(real.exclude(finished_at=None))
    by_number = {str(person.number): person for person in real}
    numbers = dict.fromkeys(re.findall(r"[^\s,;，、]+", people))
    if unknown := [number for number in numbers if number not in by_number]:
        raise Refusal("There is no participant “{number}” who can be paid.", number=unknown[0][:20])
    return [by_number[number] for number in numbers]


@for_roles(FINANCE)
def sheet(request: HttpRequest, study: Study, batch: str) -> HttpResponse:
    content = payouts.sheet(study, batch)
    log(request, study, f"Exported payout sheet {batch}")
    return frame.download(content, f"payout-{batch}.xlsx")


@for_roles(FINANCE)
def import_sheet(request: HttpRequest, study: Study) -> HttpResponse:
    def read(file: Any) -> HttpResponse:
        outcome = payouts.import_sheet(study, file.read(), file.name, request.user.get_username())
        log(request, study, f"Imported a payout sheet: {outcome.paid} paid, {outcome.failed} failed")
        mismatches = [(mismatch.values.get("row"), mismatch.told(_)) for mismatch in outcome.mismatches]
        return frame.page(request, study, "payments", "imported_sheet", outcome=outcome, mismatches=mismatches)

    intro = _(
        "Upload the payout sheet with yes or no under “paid”, and each transfer's number under “reference”. "
        "Rows that agree with the ledger are recorded, and all others are listed."
    )
    return frame.form_page(request, study, "payments", SheetForm, read, button=_("Import"), intro=intro)
