"""Studies: their settings, their state, their team and their design files."""

from typing import Any

from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import CharField, ChoiceField, SerializerMethodField

from humanstudy import access, monitoring, recruiters, responses, studies
from humanstudy.access import ANALYST, OWNER
from humanstudy.admin import frame
from humanstudy.admin.forms import PROLIFIC_FIELDS
from humanstudy.admin.overview import CHANGES
from humanstudy.models import Member, Study
from iwproject import design_pages, designs, links
from iwproject.api.routing import FILE, route
from iwproject.api.shapes import Name, Upload, number
from iwproject.api.stimuli import get_stimuli, remove
from iwproject.dashboard import log
from iwproject.models import NAME_LENGTH


class StudySummary(serializers.ModelSerializer):
    class Meta:
        model = Study
        fields = ["id", "name", "state", "stimuli", "size", "simulated_from", "created_at"]


class StudySerializer(StudySummary):
    link = SerializerMethodField(help_text="For participants.")
    roles = SerializerMethodField(help_text="Yours.")
    flow = SerializerMethodField(help_text="How many consented, and where they are now.")
    checklist = SerializerMethodField(help_text="What to see to before real people come.")

    class Meta(StudySummary.Meta):
        fields = [*StudySummary.Meta.fields, "link", "roles", "flow", "checklist"]

    def get_link(self, study: Study) -> str:
        suffix = recruiters.LINK_SUFFIX.get(study.recruiter, "")
        return links.absolute(study.entry_path, self.context["request"]) + suffix

    def get_roles(self, study: Study) -> list[str]:
        return sorted(access.roles_of(self.context["request"].user, study))

    def get_flow(self, study: Study) -> dict[str, int]:
        return responses.flow(study)

    def get_checklist(self, study: Study) -> list[str]:
        return [check.text for check in monitoring.checklist(study)]


class NewStudy(Name, designs.Settings):
    """What is left out is as in the paper, or follows from the rest."""

    stimuli = number()

    class Meta(designs.Settings.Meta):
        fields = ["name", "stimuli", *studies.SETTINGS, *PROLIFIC_FIELDS]

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for name in studies.SETTINGS:
            fields[name].required = False
        return fields


class StudySettings(Name, designs.Settings):
    secret = CharField(write_only=True, max_length=1000, help_text="Prolific's API token or SONA's completion URL.")

    class Meta(designs.Settings.Meta):
        fields = ["name", *studies.SETTINGS, *PROLIFIC_FIELDS, "secret"]


class StateChange(serializers.Serializer):
    action = ChoiceField(list(CHANGES), help_text="`erase` removes a closed study's recruiter ids and payee details.")


class DesignUpload(Upload):
    name = CharField(max_length=NAME_LENGTH, required=False)


class MemberSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    user = CharField(help_text="A researcher's username.")
    role = ChoiceField(Member.Role.values)


def study_for(request: Request, pk: int, *roles: str) -> Study:
    """For a stranger the study does not exist; a member without one of `roles` is refused."""
    study = get_object_or_404(access.studies_for(request.user), pk=pk)
    frame.require(request, study, *roles)
    return study


@route("GET studies/", StudySummary(many=True))
def list_studies(request: Request) -> Any:
    return access.studies_for(request.user).order_by("pk")


@route("POST studies/", {201: StudySerializer}, takes=NewStudy)
def create_study(request: Request, stimuli: int, **settings: Any) -> Study:
    """A draft, of which you are the owner."""
    study = studies.create_study(stimuli=get_stimuli(request, stimuli), owner=request.user, **settings)
    log(request, study, "Created")
    return study


@route("GET studies/<int:pk>/", StudySerializer)
def get_study(request: Request, pk: int) -> Study:
    return study_for(request, pk)


@route("DELETE studies/<int:pk>/")
def delete_study(request: Request, pk: int) -> None:
    """For owners, and only without people's answers."""
    remove(request, study_for(request, pk, OWNER))


@route("GET studies/<int:pk>/settings/", StudySettings)
def get_settings(request: Request, pk: int) -> Study:
    """For owners."""
    return study_for(request, pk, OWNER)


@route("PATCH studies/<int:pk>/settings/", StudySettings, takes=StudySettings)
def change_settings(request: Request, pk: int, **settings: Any) -> Study:
    """For owners. The design is locked once the study has started."""
    study = study_for(request, pk, OWNER)
    if changed := studies.change_study(study, **settings):
        log(request, study, f"Changed {', '.join(changed)}")
    return study


@route("POST studies/<int:pk>/state/", StudySerializer, takes=StateChange)
def change_state(request: Request, pk: int, action: str) -> Study:
    """For owners."""
    change, done = CHANGES[action]
    change(study := study_for(request, pk, OWNER))
    log(request, study, done)
    return study


@route("POST studies/<int:pk>/copy/", {201: StudySerializer}, takes=Name)
def copy_study(request: Request, pk: int, name: str) -> Study:
    """For owners and analysts."""
    copy = studies.copy_study(study_for(request, pk, OWNER, ANALYST), name, request.user)
    log(request, copy, "Created as a copy")
    return copy


@route("GET studies/<int:pk>/design/", FILE)
def save_design(request: Request, pk: int) -> HttpResponse:
    """For owners and analysts: the file from which another lab repeats the study."""
    return design_pages.save(request, pk)


@route("POST studies/load/", {201: StudySerializer}, takes=DesignUpload)
def load_design(request: Request, **upload: Any) -> Study:
    return design_pages.load_upload(request, **upload)


@route("GET studies/<int:pk>/members/", MemberSerializer(many=True))
def list_members(request: Request, pk: int) -> Any:
    return study_for(request, pk).members.select_related("user").order_by("pk")


@route("POST studies/<int:pk>/members/", takes=MemberSerializer)
def give_role(request: Request, pk: int, user: str, role: str) -> None:
    """For owners."""
    study = study_for(request, pk, OWNER)
    access.grant(study, get_object_or_404(User, username=user, is_staff=True, is_active=True), role)
    log(request, study, f"Gave the role {role} to {user}")


@route("DELETE studies/<int:pk>/members/<int:member>/")
def take_role(request: Request, pk: int, member: int) -> None:
    """For owners."""
    study = study_for(request, pk, OWNER)
    access.revoke(found := get_object_or_404(study.members, pk=member))
    log(request, study, f"Took the role {found.role} from {found.user}")
