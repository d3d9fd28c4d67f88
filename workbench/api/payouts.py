"""A study's payout sheets, and the payee details that go on them."""

from django.http import HttpResponse
from django.utils.translation import gettext
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, IntegerField, ListField

from humanstudy.admin import payout_sheets
from humanstudy.imports import imported_answers
from humanstudy.payments import marked_sheets, payees, payouts
from iwproject.errors import Refusal
from workbench.api.shapes import Counted, SheetUpload, number
from workbench.api.views import FILE, FILES, InStudy, schema


class ParticipantNumbers(serializers.Serializer):
    participants = ListField(child=number(), max_length=10_000, help_text="Their numbers.")


class Sheet(serializers.Serializer):
    batch = CharField()


class Outcome(serializers.Serializer):
    paid = IntegerField()
    failed = IntegerField()
    mismatches = ListField(child=CharField())


class Sheets(InStudy):
    lookup_field = "batch"
    lookup_value_converter = "slug"
    default_roles = payouts.sheet.roles
    names = {"create": "make_payout_sheet", "retrieve": "download_payout_sheet"}

    @schema({201: Sheet})
    def create(self, request: Request, pk: int) -> Response:
        """For finance: put all approved money on a new sheet."""
        return Response({"batch": payouts.make_sheet(request.user, self.study)}, 201)

    @schema(FILE)
    def retrieve(self, request: Request, pk: int, batch: str) -> HttpResponse:
        """For finance: the sheet's unpaid rows, as XLSX."""
        return payout_sheets.sheet(request, pk, batch=batch)

    @schema(Outcome, SheetUpload)
    @action(["post"], detail=False, url_path="import", parser_classes=FILES)
    def import_payout_sheet(self, request: Request, pk: int) -> Response:
        """For finance: record the rows marked yes or no, and list whatever was not as planned."""
        given = self.given(SheetUpload)
        file = given["file"]
        if file.size > imported_answers.MAX_BYTES:
            raise Refusal("At most 50 MB.")
        outcome = marked_sheets.import_sheet(
            request.user, self.study, file.read(), file.name, given.get("encoding", "")
        )
        mismatches = []
        for mismatch in outcome.mismatches:
            row = mismatch.values.get("row", "–")
            mismatches.append(f"{row}: {mismatch.told(gettext)}")
        return Response({"paid": outcome.paid, "failed": outcome.failed, "mismatches": mismatches})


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
        """For finance: let accounts from which a transfer bounced go on a sheet again. The count is of people."""
        numbers = self.given(ParticipantNumbers)["participants"]
        return Response({"count": payees.retry_accounts(request.user, self.study, numbers)})
