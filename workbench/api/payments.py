"""What a study's participants have earned, and paying them through a recruiter.

Earnings are approved by id, so no call approves what its caller has not seen.
"""

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, IntegerField, ListField

from humanstudy import restoring
from humanstudy.access import PAYERS
from humanstudy.models import Earning
from humanstudy.payments import ledger
from humanstudy.recruiters import prolific, sona
from workbench.api.shapes import Counted, number
from workbench.api.views import JOB, InStudy, schema


class EarningSerializer(serializers.ModelSerializer):
    participant = IntegerField(source="participant.number")
    transfer = IntegerField(
        source="transfer_id", allow_null=True, help_text="The id of the transfer that pays it in full, if there is one."
    )

    class Meta:
        model = Earning
        fields = ["id", "participant", "kind", "amount", "currency", "note", "approved_at", "transfer"]


class NewEarning(serializers.Serializer):
    participant = number()
    kind = serializers.ChoiceField([Earning.Kind.BONUS.value, Earning.Kind.CORRECTION.value])
    amount = IntegerField(help_text="A correction may be negative.")
    note = CharField(max_length=300)
    key = serializers.SlugField(max_length=60, help_text="A second request with the same key adds nothing.")


class EarningIds(serializers.Serializer):
    entries = ListField(child=number(), max_length=10_000, help_text="The ids of the earnings.")


class Payments(InStudy):
    names = {"list": "list_payments", "create": "add_payment"}
    default_roles = PAYERS

    @schema(EarningSerializer(many=True))
    def list(self, request: Request, pk: int) -> Response:
        """For owners and finance: what people have earned. What was paid to them is under `transfers/`."""
        return self.many(EarningSerializer, ledger.earnings(self.study).select_related("participant").order_by("pk"))

    @schema(takes=NewEarning)
    def create(self, request: Request, pk: int) -> Response:
        """For owners and finance: add a bonus or a correction."""
        given = self.given(NewEarning)
        person = get_object_or_404(self.study.participants, number=given["participant"])
        # The prefix keeps the caller's keys apart from the ledger's own, such as "fee".
        key = f"api-{given['key']}"
        ledger.add(request.user, self.study, [person], given["kind"], given["amount"], given["note"], key)
        return Response(status=204)

    @schema(Counted, EarningIds)
    @action(["post"], detail=False, url_path="approve")
    def approve_payments(self, request: Request, pk: int) -> Response:
        """For owners and finance. The count is of the earnings that had not been approved before."""
        chosen = ledger.earnings(self.study).filter(pk__in=self.given(EarningIds)["entries"])
        return Response({"count": ledger.approve(request.user, self.study, chosen)})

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
