"""A study's participants and their answers."""

import secrets
from typing import Any

from django.conf import settings
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from humanstudy import enrolment, imported, progress, responses
from humanstudy.access import ANALYST, OWNER
from humanstudy.models import Invitation, Participant
from iwproject import jobs, links
from iwproject.api.routing import JOB, route
from iwproject.api.shapes import Upload
from iwproject.api.studies import study_for
from iwproject.dashboard import log
from iwproject.models import Job


class PersonSerializer(serializers.Serializer):
    number = IntegerField()
    list = IntegerField(allow_null=True)
    origin = CharField(help_text="real, imported or simulated")
    progress = CharField()
    inclusion = CharField()
    duration_seconds = IntegerField(allow_null=True)
    flags = ListField(child=CharField())
    background = serializers.DictField()


class AnswerSerializer(serializers.Serializer):
    origin = CharField(help_text="human or simulated")
    participant = IntegerField()
    list = IntegerField(allow_null=True)
    position = IntegerField()
    item = IntegerField()
    window = IntegerField()
    condition = CharField()
    answer = CharField()
    included = BooleanField()
    flagged = BooleanField()


class Exclusion(serializers.Serializer):
    reason = CharField(max_length=300)


class Labels(serializers.Serializer):
    labels = ListField(child=CharField())


class InvitationSerializer(serializers.Serializer):
    label = CharField()  # type: ignore[assignment]
    link = serializers.SerializerMethodField()

    def get_link(self, invitation: Invitation) -> str:
        return links.absolute(invitation.path, self.context["request"])


def _person(request: Request, pk: int, number: int) -> Participant:
    return get_object_or_404(responses.people(study_for(request, pk, OWNER)), number=number)


@route("GET studies/<int:pk>/participants/", PersonSerializer(many=True))
def list_participants(request: Request, pk: int) -> Any:
    """For owners and analysts."""
    study = study_for(request, pk, OWNER, ANALYST)
    log(request, study, "Exported participants through the API")
    return responses.participants(study)


@route("POST studies/<int:pk>/participants/<int:number>/exclude/", takes=Exclusion)
def exclude_participant(request: Request, pk: int, number: int, reason: str) -> None:
    """For owners. Their pay is not touched."""
    progress.exclude(person := _person(request, pk, number), reason)
    log(request, person.study, f"Excluded participant {number}")


@route("POST studies/<int:pk>/participants/<int:number>/reinstate/")
def reinstate_participant(request: Request, pk: int, number: int) -> None:
    """For owners."""
    progress.reinstate(person := _person(request, pk, number))
    log(request, person.study, f"Took back the exclusion of participant {number}")


@route("POST studies/<int:pk>/participants/<int:number>/withdraw/")
def withdraw_participant(request: Request, pk: int, number: int) -> None:
    """For owners. This erases their answers for good."""
    progress.withdraw(person := _person(request, pk, number))
    log(request, person.study, f"Withdrew participant {number} on request")


@route("GET studies/<int:pk>/responses/", AnswerSerializer(many=True))
def list_responses(request: Request, pk: int) -> Any:
    """For owners and analysts."""
    study = study_for(request, pk, OWNER, ANALYST)
    log(request, study, "Exported answers through the API")
    origin = {"origin": "simulated" if study.simulated_from else "human"}
    return [row._asdict() | origin for row in responses.responses(study)]


@route("POST studies/<int:pk>/responses/", JOB, takes=Upload)
def import_responses(request: Request, pk: int, file: Any) -> Job:
    """For owners: a CSV or XLSX file with the columns participant, item, window, condition and answer."""
    study, upload = study_for(request, pk, OWNER), f"responses-{secrets.token_hex(16)}"
    settings.UPLOADS_DIR.mkdir(exist_ok=True)
    (settings.UPLOADS_DIR / upload).write_bytes(file.read(imported.MAX_BYTES + 1))
    log(request, study, "Uploaded answers from elsewhere")
    title = _("Importing answers")
    return jobs.enqueue(imported.import_upload, title, request.user, study_id=pk, upload=upload, name=file.name)


@route("GET studies/<int:pk>/invitations/", InvitationSerializer(many=True))
def list_invitations(request: Request, pk: int) -> Any:
    """For owners."""
    log(request, study := study_for(request, pk, OWNER), "Exported the invitation links")
    return study.invitations.order_by("pk")


@route("POST studies/<int:pk>/invitations/", takes=Labels)
def invite(request: Request, pk: int, labels: list[str]) -> None:
    """For owners: a personal link for each label that has none."""
    enrolment.invite(study := study_for(request, pk, OWNER), labels)
    log(request, study, "Added invitations")
