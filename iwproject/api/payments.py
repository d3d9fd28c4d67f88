"""A study's ledger and payout sheets. Entries are approved by id, so no call approves what its caller has not seen."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import CharField, IntegerField, ListField

from humanstudy import imported, ledger, payees, payouts, restoring
from humanstudy.access import FINANCE, OWNER
from humanstudy.admin import payments as pages
from humanstudy.models import Payment
from humanstudy.recruiters import prolific, sona
from iwproject import jobs
from iwproject.api.routing import FILE, JOB, route
from iwproject.api.shapes import Upload, number
from iwproject.api.studies import study_for
from iwproject.dashboard import log
from iwproject.errors import Refusal
from iwproject.models import Job


class PaymentSerializer(serializers.ModelSerializer):
    participant = IntegerField(source="participant.number")

    class Meta:
        model = Payment
        fields = ["id", "participant", "kind", "amount", "currency", "note", "state", "batch", "paid_at", "reference"]


class NewPayment(serializers.Serializer):
    participant = number()
    kind = serializers.ChoiceField([Payment.Kind.BONUS.value, Payment.Kind.CORRECTION.value])
    amount = IntegerField(help_text="A correction may be negative.")
    note = CharField(max_length=300)
    key = serializers.SlugField(max_length=60, help_text="Names the occasion: sent again, it adds nothing.")


class Entries(serializers.Serializer):
    entries = ListField(child=number(), max_length=10_000, help_text="Their ids.")


class PaidEntries(Entries):
    reference = CharField(max_length=200, default="", allow_blank=True)


class Settlement(PaidEntries):
    paid = serializers.BooleanField(help_text="If not, the money can be paid again.")


class Counted(serializers.Serializer):
    count = IntegerField()


class Sheet(serializers.Serializer):
    batch = CharField()


class Outcome(serializers.Serializer):
    paid = IntegerField()
    failed = IntegerField()
    mismatches = ListField(child=CharField())


@route("GET studies/<int:pk>/payments/", PaymentSerializer(many=True))
def list_payments(request: Request, pk: int) -> Any:
    """For owners and finance."""
    return ledger.entries(study_for(request, pk, OWNER, FINANCE)).select_related("participant").order_by("pk")


@route("POST studies/<int:pk>/payments/", takes=NewPayment)
def add_payment(request: Request, pk: int, participant: int, key: str, **entry: Any) -> None:
    """For owners and finance: a bonus or a correction."""
    study = study_for(request, pk, OWNER, FINANCE)
    person = get_object_or_404(study.participants, number=participant)
    # The prefix keeps the caller's keys apart from the ledger's own, such as "fee".
    ledger.add(person, **entry, by=request.user.get_username(), key=f"api-{key}")
    log(request, study, f"Entered a {entry['kind']} for participant {participant}")


@route("POST studies/<int:pk>/payments/approve/", Counted, takes=Entries)
def approve_payments(request: Request, pk: int, entries: list[int]) -> dict[str, int]:
    """For owners and finance. Counts entries."""
    study = study_for(request, pk, OWNER, FINANCE)
    count = ledger.approve(study, ledger.entries(study).filter(pk__in=entries), request.user.get_username())
    log(request, study, f"Approved {count} ledger entries")
    return {"count": count}


@route("POST studies/<int:pk>/payments/mark-paid/", Counted, takes=PaidEntries)
def mark_paid(request: Request, pk: int, entries: list[int], reference: str) -> dict[str, int]:
    """For owners and finance: record payments made by hand. Counts people."""
    study = study_for(request, pk, OWNER, FINANCE)
    count = ledger.mark_paid(
        study, ledger.entries(study).filter(pk__in=entries), request.user.get_username(), reference
    )
    log(request, study, f"Marked {count} people as paid")
    return {"count": count}


@route("POST studies/<int:pk>/sheets/", {201: Sheet})
def make_payout_sheet(request: Request, pk: int) -> dict[str, str]:
    """For finance: put all approved money on a new sheet."""
    batch = payouts.make_sheet(study := study_for(request, pk, FINANCE))
    log(request, study, f"Put {ledger.entries(study).filter(batch=batch).count()} entries on a payout sheet")
    return {"batch": batch}


@route("POST studies/<int:pk>/sheets/import/", Outcome, takes=Upload)
def import_payout_sheet(request: Request, pk: int, file: Any) -> dict[str, Any]:
    """For finance: record the rows that agree with the ledger, and list all others."""
    study = study_for(request, pk, FINANCE)
    if file.size > imported.MAX_BYTES:
        raise Refusal("At most 50 MB.")
    outcome = payouts.import_sheet(study, file.read(), file.name, request.user.get_username())
    log(request, study, f"Imported a payout sheet: {outcome.paid} paid, {outcome.failed} failed")
    told = [f"{one.values.get('row', '–')}: {one.told(gettext)}" for one in outcome.mismatches]
    return vars(outcome) | {"mismatches": told}


@route("GET studies/<int:pk>/sheets/<slug:batch>/", FILE)
def download_payout_sheet(request: Request, pk: int, batch: str) -> HttpResponse:
    """For finance: the sheet's unpaid rows, as XLSX."""
    return pages.sheet(request, pk, batch=batch)


@route("POST studies/<int:pk>/payments/settle/", Counted, takes=Settlement)
def settle_payments(request: Request, pk: int, entries: list[int], **finding: Any) -> dict[str, int]:
    """For owners and finance: say whether entries on a sheet, or of unknown outcome, arrived. Counts entries."""
    study = study_for(request, pk, OWNER, FINANCE)
    count = ledger.settle(study, ledger.entries(study).filter(pk__in=entries), by=str(request.user), **finding)
    log(request, study, f"Settled {count} entries as {'paid' if finding['paid'] else 'unpaid'}")
    return {"count": count}


@route("POST studies/<int:pk>/payments/check-prolific/", JOB)
def check_prolific(request: Request, pk: int) -> Job:
    """For owners and finance. What it finds is on the study's payments page."""
    prolific.api_for(study_for(request, pk, OWNER, FINANCE))
    return jobs.enqueue(prolific.check, gettext("Checking Prolific"), request.user, study_id=pk)


@route("POST studies/<int:pk>/payments/pay-prolific/", JOB)
def pay_through_prolific(request: Request, pk: int) -> Job:
    """For owners and finance: pay all that is approved. This cannot be undone."""
    prolific.api_for(study := study_for(request, pk, OWNER, FINANCE))
    log(request, study, "Started a payment through Prolific")
    return jobs.enqueue(prolific.pay, gettext("Paying on Prolific"), request.user, study_id=pk, by=str(request.user))


@route("POST studies/<int:pk>/payments/checked/")
def confirm_restored_ledger(request: Request, pk: int) -> None:
    """For owners and finance: say that a restored ledger agrees with what was really paid, so that money may move."""
    restoring.release(study := study_for(request, pk, OWNER, FINANCE))
    log(request, study, "Checked the restored ledger")


@route("POST studies/<int:pk>/payments/retry-credit/", Counted)
def resend_sona_credits(request: Request, pk: int) -> dict[str, int]:
    """For owners and finance."""
    count = sona.retry_failed(study := study_for(request, pk, OWNER, FINANCE))
    log(request, study, f"Sent {count} SONA credits again")
    return {"count": count}


@route("POST studies/<int:pk>/payees/erase/", Counted)
def erase_payees(request: Request, pk: int) -> dict[str, int]:
    """For finance: erase the details of the people who have been paid."""
    count = payees.erase_settled(study := study_for(request, pk, FINANCE))
    log(request, study, f"Erased the payee details of {count} people")
    return {"count": count}
