"""A study's ledger and payout sheets. Entries are approved by id, so no call approves what its caller has not seen."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import (
    CharField,
    IntegerField,
    ListField,
)

from humanstudy import restoring
from humanstudy.access import PAYERS
from humanstudy.admin import payments as pages
from humanstudy.imports import imported_answers
from humanstudy.models import Earning, Transfer
from humanstudy.payments import ledger, payees, payouts, transfers
from humanstudy.recruiters import prolific, sona
from iwproject.errors import Refusal
from workbench.api.shapes import Upload, number
from workbench.api.views import FILE, FILES, JOB, InStudy, schema


class PaymentSerializer(serializers.ModelSerializer):
    participant = IntegerField(source="participant.number")
    state = serializers.SerializerMethodField()
    batch = CharField(source="transfer.batch", default="")
    paid_at = serializers.DateTimeField(source="transfer.settled_at", default=None, allow_null=True)
    reference = CharField(source="transfer.reference", default="")

    class Meta:
        model = Earning
        fields = ["id", "participant", "kind", "amount", "currency", "note", "state", "batch", "paid_at", "reference"]

    @extend_schema_field(serializers.ChoiceField([ledger.OWED, ledger.APPROVED, *ledger.UNDER_WAY, "paid"]))
    def get_state(self, entry: Earning) -> str:
        return ledger.Account(entry.participant).state_of(entry)


class TransferSerializer(serializers.ModelSerializer):
    participant = IntegerField(source="participant.number")
    state = CharField(help_text="on sheet, sending, unknown, paid or not paid")

    class Meta:
        model = Transfer
        fields = ["id", "participant", "way", "amount", "state", "batch", "reference", "created_at", "settled_at"]
        fields += ["needs_new_details"]


class ConfirmedOverpayment(serializers.Serializer):
    allow_overpayment = serializers.BooleanField(
        default=False,
        help_text="Record it even if the person then has more than they earned. Otherwise that is refused.",
    )


class NewTransfer(ConfirmedOverpayment):
    participant = number()
    amount = IntegerField()
    reference = CharField(max_length=200, default="", allow_blank=True)
    key = serializers.SlugField(max_length=60, help_text="Names the occasion: sent again, it adds nothing.")


class TransferOutcome(ConfirmedOverpayment):
    paid = serializers.BooleanField(help_text="If not, the money can be paid again.")
    bounced = serializers.BooleanField(
        required=False,
        help_text="If it was not paid: whether the account refused it, so that the person must give new details. "
        "The default is true for a row of a payout sheet, and false for any other transfer.",
    )
    amount = IntegerField(default=None, help_text="If it was another than planned.")
    reference = CharField(max_length=200, default="", allow_blank=True)


class NewPayment(serializers.Serializer):
    participant = number()
    kind = serializers.ChoiceField([Earning.Kind.BONUS.value, Earning.Kind.CORRECTION.value])
    amount = IntegerField(help_text="A correction may be negative.")
    note = CharField(max_length=300)
    key = serializers.SlugField(max_length=60, help_text="Names the occasion: sent again, it adds nothing.")


class Entries(serializers.Serializer):
    entries = ListField(child=number(), max_length=10_000, help_text="Their ids.")


class PaidEntries(Entries):
    reference = CharField(max_length=200, default="", allow_blank=True)


class Settlement(PaidEntries):
    paid = serializers.BooleanField(help_text="If not, the money can be paid again.")
    bounced = serializers.BooleanField(
        default=False, help_text="If it was not paid: whether the accounts refused it, so that new details are needed."
    )


class ParticipantNumbers(serializers.Serializer):
    participants = ListField(child=number(), max_length=10_000, help_text="Their numbers.")


class Counted(serializers.Serializer):
    count = IntegerField()


class Sheet(serializers.Serializer):
    batch = CharField()


class Outcome(serializers.Serializer):
    paid = IntegerField()
    failed = IntegerField()
    mismatches = ListField(child=CharField())


class Payments(InStudy):
    names = {"list": "list_payments", "create": "add_payment"}
    default_roles = PAYERS

    def _count(self, change: Any, kind: Any) -> Response:
        given = self.given(kind)
        entries = ledger.entries(self.study).filter(pk__in=given.pop("entries"))
        return Response({"count": change(self.request.user, self.study, entries, **given)})

    @schema(PaymentSerializer(many=True))
    def list(self, request: Request, pk: int) -> Response:
        """For owners and finance."""
        entries = ledger.entries(self.study).select_related("participant", "transfer").order_by("pk")
        return self.many(PaymentSerializer, entries.prefetch_related("participant__payments", "participant__transfers"))

    @schema(takes=NewPayment)
    def create(self, request: Request, pk: int) -> Response:
        """For owners and finance: a bonus or a correction."""
        entry = self.given(NewPayment)
        person = get_object_or_404(self.study.participants, number=entry.pop("participant"))
        # The prefix keeps the caller's keys apart from the ledger's own, such as "fee".
        ledger.add(request.user, self.study, [person], key=f"api-{entry.pop('key')}", **entry)
        return Response(status=204)

    @schema(Counted, Entries)
    @action(["post"], detail=False, url_path="approve")
    def approve_payments(self, request: Request, pk: int) -> Response:
        """For owners and finance. Counts entries."""
        return self._count(ledger.approve, Entries)

    @schema(Counted, PaidEntries)
    @action(["post"], detail=False, url_path="mark-paid")
    def mark_paid(self, request: Request, pk: int) -> Response:
        """For owners and finance: record payments made by hand. Counts people."""
        return self._count(transfers.mark_paid, PaidEntries)

    @schema(Counted, Settlement)
    @action(["post"], detail=False, url_path="settle")
    def settle_payments(self, request: Request, pk: int) -> Response:
        """For owners and finance: say whether entries on a sheet, or of unknown outcome, arrived. Counts entries."""
        given = self.given(Settlement)
        named = list(ledger.entries(self.study).filter(pk__in=given.pop("entries")).values_list("transfer", flat=True))
        settled = transfers.settle(request.user, self.study, ledger.transfers(self.study).filter(pk__in=named), **given)
        return Response({"count": sum(named.count(transfer.pk) for transfer in settled)})

    @schema(JOB)
    @action(["post"], detail=False, url_path="check-prolific")
    def check_prolific(self, request: Request, pk: int) -> Response:
        """For owners and finance. What it finds is on the study's payments page."""
        return self.started(prolific.start_check(request.user, self.study))

    @schema(JOB)
    @action(["post"], detail=False, url_path="pay-prolific")
    def pay_through_prolific(self, request: Request, pk: int) -> Response:
        """For owners and finance: pay all that is approved. This cannot be undone."""
        return self.started(prolific.start_payment(request.user, self.study))

    @schema()
    @action(["post"], detail=False, url_path="checked")
    def confirm_restored_ledger(self, request: Request, pk: int) -> Response:
        """For owners and finance: say that a restored ledger agrees with what was paid, so that money may move."""
        restoring.release(request.user, self.study)
        return Response(status=204)

    @schema(Counted)
    @action(["post"], detail=False, url_path="retry-credit")
    def resend_sona_credits(self, request: Request, pk: int) -> Response:
        """For owners and finance."""
        return Response({"count": sona.retry_failed(request.user, self.study)})


class Transfers(InStudy):
    lookup_field, lookup_value_converter, default_roles = "transfer", "int", PAYERS
    names = {"list": "list_transfers", "create": "record_transfer", "partial_update": "correct_transfer"}

    @schema(TransferSerializer(many=True))
    def list(self, request: Request, pk: int) -> Response:
        """For owners and finance: the money that moved, is on its way, or did not arrive."""
        return self.many(TransferSerializer, ledger.transfers(self.study).select_related("participant").order_by("pk"))

    @schema(takes=NewTransfer)
    def create(self, request: Request, pk: int) -> Response:
        """For owners and finance: record an amount that was paid by hand."""
        given = self.given(NewTransfer)
        get_object_or_404(ledger.balances(self.study), number=given["participant"])
        amounts = {given.pop("participant"): given.pop("amount")}
        transfers.paid_by_hand(request.user, self.study, amounts, **given)
        return Response(status=204)

    @schema(takes=TransferOutcome)
    def partial_update(self, request: Request, pk: int, transfer: int) -> Response:
        """For owners and finance: say what really became of it."""
        found = get_object_or_404(ledger.transfers(self.study), pk=transfer)
        given = self.given(TransferOutcome)
        given.setdefault("bounced", given.get("paid") is False and found.way == Transfer.Way.SHEET)
        given.setdefault("paid", found.state == Transfer.State.PAID and not given["bounced"])
        transfers.correct(request.user, found, **given)
        return Response(status=204)


class Sheets(InStudy):
    lookup_field, lookup_value_converter, default_roles = "batch", "slug", payouts.sheet.roles
    names = {"create": "make_payout_sheet", "retrieve": "download_payout_sheet"}

    @schema({201: Sheet})
    def create(self, request: Request, pk: int) -> Response:
        """For finance: put all approved money on a new sheet."""
        return Response({"batch": payouts.make_sheet(request.user, self.study)}, 201)

    @schema(FILE)
    def retrieve(self, request: Request, pk: int, batch: str) -> HttpResponse:
        """For finance: the sheet's unpaid rows, as XLSX."""
        return pages.sheet(request, pk, batch=batch)

    @schema(Outcome, Upload)
    @action(["post"], detail=False, url_path="import", parser_classes=FILES)
    def import_payout_sheet(self, request: Request, pk: int) -> Response:
        """For finance: record the rows marked yes or no, and list whatever was not as planned."""
        if (file := self.given(Upload)["file"]).size > imported_answers.MAX_BYTES:
            raise Refusal("At most 50 MB.")
        outcome = payouts.import_sheet(request.user, self.study, file.read(), file.name)
        told = [f"{one.values.get('row', '–')}: {one.told(gettext)}" for one in outcome.mismatches]
        return Response(vars(outcome) | {"mismatches": told})


class Payees(InStudy):
    default_roles = payees.erase_settled.roles

    @schema(Counted)
    @action(["post"], detail=False, url_path="erase")
    def erase_payees(self, request: Request, pk: int) -> Response:
        """For finance: erase the details of the people who have been paid."""
        return Response({"count": payees.erase_settled(request.user, self.study)})

    @schema(Counted, ParticipantNumbers)
    @action(["post"], detail=False, url_path="retry")
    def retry_bounced_accounts(self, request: Request, pk: int) -> Response:
        """For finance: let accounts from which a transfer bounced go on a sheet again. Counts people."""
        numbers = self.given(ParticipantNumbers)["participants"]
        return Response({"count": payees.retry_accounts(request.user, self.study, numbers)})
