"""A study's ledger: approving, paying, and putting right."""

import re
from typing import Any, cast
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, Max, Min, Q, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from humanstudy import monitoring, restoring
from humanstudy.access import PAYERS
from humanstudy.admin import tabs
from humanstudy.admin.forms import EntryForm, SheetForm, TransferForm
from humanstudy.admin.people import A_PAGE, matching
from humanstudy.admin.tabs import for_roles
from humanstudy.models import Participant, Study
from humanstudy.models.participant import new_token
from humanstudy.payments import ledger, money, payees, payouts, transfers
from humanstudy.payments.ledger import State
from iwproject.dashboard import given_number, given_numbers
from iwproject.errors import Refusal
from iwproject.models import Job

GROUPS = {
    "": (gettext_lazy("everybody"), Q()),
    "owed": (gettext_lazy("owed"), Q(owed__gt=0, unapproved__gt=0)),
    "approved": (gettext_lazy("approved"), Q(owed__gt=F("unapproved"))),
    "under way": (gettext_lazy("on its way"), Q(under_way__gt=0)),
    "paid": (gettext_lazy("paid"), Q(paid__gt=0)),
    "overpaid": (gettext_lazy("paid too much"), Q(owed__lt=0)),
}


@for_roles(*PAYERS)
def payments(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return _act(request, study) or redirect(request.get_full_path())
    # Read first: a button acts only on entries that were there when its page was made.
    seen = ledger.entries(study).aggregate(last=Max("pk", default=0))["last"]
    in_ledger = Q(pk__in=ledger.entries(study).values("participant")) | Q(paid__gt=0) | Q(under_way__gt=0)
    people = ledger.balances(study).filter(in_ledger, GROUPS.get(request.GET.get("show", ""), GROUPS[""])[1])
    people = matching(people, request.GET.get("q", "").strip(), by_identity=True).select_related("payee")
    shown = Paginator(people.order_by("number"), A_PAGE).get_page(request.GET.get("page"))
    spent = monitoring.spending(study)
    return tabs.page(
        request,
        study,
        "payments",
        "payments",
        seen=seen,
        key=new_token(),
        shown=shown,
        accounts=ledger.accounts(cast(QuerySet, shown.object_list)),
        groups={name: label for name, (label, _rule) in GROUPS.items()},
        totals=ledger.totals(study),
        spent=spent,
        warnings=monitoring.money_warnings(study, spent) + study.recruitment.troubles(),
        unknown=_batches(study, State.UNKNOWN),
        sheets=_batches(study, State.ON_SHEET),
        withheld=sorted(set(payouts.withheld(study).values_list("participant__number", flat=True))),
        bounced=list(payees.bounced(study).values_list("number", flat=True)),
        erasable=payees.settled(study).count(),
        shared_accounts=payees.sharing_an_account(study),
    )


def _batches(study: Study, state: str) -> Any:
    sums = {"sum": Sum("amount"), "people": Count("pk"), "at": Max("created_at"), "first": Min("participant__number")}
    to_pay = ledger.transfers(study).filter(state=state).exclude(pk__in=payouts.withheld(study))
    return to_pay.values("batch", "way").annotate(**sums).order_by("at")


def _act(request: HttpRequest, study: Study) -> HttpResponse | None:
    actor, button, reference = request.user, request.POST.get("action", ""), request.POST.get("reference", "")
    seen = ledger.entries(study).filter(pk__lte=given_number(request.POST, "seen"))
    # A tick carries the person's number and the amount that stood beside it.
    pairs = re.findall(r"\b(\d{1,9}):(\d{1,9})\b", " ".join(request.POST.getlist("person")))
    ticked = {int(number): int(amount) for number, amount in pairs}
    if button in ("approve", "mark-paid") and not ticked:
        raise Refusal("Tick the people first.")
    match button:
        case "approve" | "approve-all":
            chosen = seen.filter(participant__number__in=ticked) if button == "approve" else seen
            told, count = _("Entries approved: {count}."), ledger.approve(actor, study, chosen)
        case "mark-paid":
            changed = transfers.paid_by_hand(actor, study, ticked, reference, _key(request), seen)
            told, count = _("People marked as paid: {count}."), len(changed)
        case "arrived" | "not-arrived" | "bounced":
            batch = ledger.transfers(study).filter(batch=request.POST.get("batch", "").replace("\0", ""))
            # The page's sum for a sheet leaves these rows out; each is settled on its person's page.
            batch = batch.exclude(pk__in=payouts.withheld(study))
            count = len(transfers.settle(actor, study, batch, paid=button == "arrived", bounced=button == "bounced"))
            told = _("People marked as paid: {count}.") if button == "arrived" else _("Payable again: {count}.")
        case "make-sheet":
            count = ledger.transfers(study).filter(batch=payouts.make_sheet(actor, study)).count()
            told = _("The sheet is ready to download. People: {count}.")
        case "erase-payees":
            told, count = _("People whose details were erased: {count}."), payees.erase_settled(actor, study)
        case "retry-accounts":
            count = payees.retry_accounts(actor, study, given_numbers(request.POST, "number"))
            told = _("Payable again: {count}.")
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


def _key(request: HttpRequest) -> str:
    if not re.fullmatch(r"[\w-]{20,64}", key := request.POST.get("key", "")):
        raise Refusal("This page is out of date; load it again.")
    return key


@for_roles(*PAYERS)
def account(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    person = get_object_or_404(study.participants, number=number, origin=Participant.Origin.REAL)
    context: dict[str, Any] = {"person": person, "key": new_token()}
    if request.method == "POST":
        form = TransferForm(request.POST)
        if not form.is_valid():
            raise Refusal("Enter an amount above 0 and up to {most:,}.", most=money.decimal(money.MAX_AMOUNT))
        try:
            _record_transfer(request, study, person, form.cleaned_data["amount"])
        except transfers.Overpayment:
            # Show the account as it is now, with a button that sends the same form again.
            names = [name for name in ("key", "transfer", "action", "amount", "reference") if name in request.POST]
            context["unconfirmed"] = {name: request.POST[name] for name in names}
            context["unconfirmed_amount"] = form.cleaned_data["amount"]
        else:
            return redirect(request.path)
    return tabs.page(request, study, "payments", "account", account=ledger.Account(person), **context)


def _record_transfer(request: HttpRequest, study: Study, person: Participant, amount: int) -> None:
    actor, button, is_confirmed = request.user, request.POST.get("action"), "allow_overpayment" in request.POST
    if "transfer" not in request.POST:
        amounts, reference = {person.number or 0: amount}, request.POST.get("reference", "")
        transfers.paid_by_hand(actor, study, amounts, reference, _key(request), allow_overpayment=is_confirmed)
        return
    transfer = get_object_or_404(person.transfers, pk=given_number(request.POST, "transfer"))
    if button == "arrived":
        transfers.correct(actor, transfer, paid=True, amount=amount, allow_overpayment=is_confirmed)
    else:
        transfers.correct(actor, transfer, paid=False, bounced=button == "bounced")


@for_roles(*PAYERS)
def add_entry(request: HttpRequest, study: Study) -> HttpResponse:
    """The form's key is in its address, so that Back brings back the same one."""
    if "key" not in request.GET and request.method == "GET":
        return redirect(f"{request.path}?{urlencode({'people': request.GET.get('people', ''), 'key': new_token()})}")

    def add(people: str, **entry: Any) -> HttpResponse:
        if not ledger.add(request.user, study, _named(study, people), **entry):
            messages.warning(request, _("Nothing was added: this form was sent before, or names nobody."))
        return redirect(tabs.url(study, "payments"))

    intro = _("No entry is ever changed or removed. A correction is a new entry, which says who made it and why.")
    initial = {name: request.GET.get(name) for name in ("people", "key")}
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
        "If another amount was paid, write it under “amount”. Whatever was not as planned is listed."
    )
    return tabs.form_page(request, study, "payments", SheetForm, read, button=_("Import"), intro=intro)
