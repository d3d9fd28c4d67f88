"""The money that was sent to a study's participants."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from humanstudy.access import PAYERS
from humanstudy.models import Transfer
from humanstudy.payments import ledger, transfers
from iwproject.errors import Refusal
from workbench.api.shapes import number
from workbench.api.views import InStudy, schema


class TransferSerializer(serializers.ModelSerializer):
    participant = IntegerField(source="participant.number")
    state = CharField(help_text="on sheet, sending, unknown, paid or not paid")

    class Meta:
        model = Transfer
        fields = [
            "id",
            "participant",
            "way",
            "amount",
            "state",
            "batch",
            "reference",
            "created_at",
            "settled_at",
            "needs_new_details",
        ]


class ConfirmedOverpayment(serializers.Serializer):
    allow_overpayment = BooleanField(
        default=False,
        help_text="Record it even if the person then has more than they earned. Otherwise that is refused.",
    )


class NewTransfer(ConfirmedOverpayment):
    participant = number()
    amount = IntegerField()
    reference = CharField(max_length=transfers.REFERENCE_LENGTH, default="", allow_blank=True)
    key = serializers.SlugField(max_length=60, help_text="A second request with the same key records nothing.")
    entries = ListField(
        child=number(),
        max_length=10_000,
        required=False,
        help_text="The ids of the earnings that this money is for. Without them, it pays the oldest first. "
        "An earning that it pays in full is approved.",
    )


class TransferOutcome(ConfirmedOverpayment):
    paid = BooleanField(help_text="If not, the money can be paid again. Needed unless its outcome is recorded.")
    bounced = BooleanField(
        required=False,
        help_text="If it was not paid: whether the account refused it, so that the person must give new details. "
        "The default is true for a row of a payout sheet, and false for any other transfer.",
    )
    amount = IntegerField(default=None, help_text="The amount that was sent, if it differs from the planned one.")
    reference = CharField(max_length=transfers.REFERENCE_LENGTH, default="", allow_blank=True)


class Transfers(InStudy):
    lookup_field = "transfer"
    default_roles = PAYERS
    names = {"list": "list_transfers", "create": "record_transfer", "partial_update": "correct_transfer"}

    @schema(TransferSerializer(many=True))
    def list(self, request: Request, pk: int) -> Response:
        """For owners and finance: the money that moved, is on its way, or did not arrive."""
        return self.many(TransferSerializer, ledger.transfers(self.study).select_related("participant").order_by("pk"))

    @schema(takes=NewTransfer)
    def create(self, request: Request, pk: int) -> Response:
        """For owners and finance: record an amount that was paid by hand."""
        given = self.given(NewTransfer)
        person = get_object_or_404(ledger.balances(self.study), number=given["participant"])
        earnings = person.earnings.all()
        if "entries" in given:
            earnings = earnings.filter(pk__in=given["entries"])
            if len(earnings) < len(set(given["entries"])):
                raise Refusal("Some of these earnings are not participant {number}'s.", number=given["participant"])
        transfers.paid_by_hand(
            request.user,
            self.study,
            {given["participant"]: given["amount"]},
            given["reference"],
            given["key"],
            earnings,
            allow_overpayment=given["allow_overpayment"],
        )
        return Response(status=204)

    @schema(takes=TransferOutcome)
    def partial_update(self, request: Request, pk: int, transfer: int) -> Response:
        """For owners and finance: record a transfer's outcome, or correct it."""
        found = get_object_or_404(ledger.transfers(self.study), pk=transfer)
        given = self.given(TransferOutcome)
        if "bounced" not in given:
            given["bounced"] = given.get("paid") is False and found.way == Transfer.Way.SHEET
        transfers.correct(request.user, found, **given)
        return Response(status=204)
