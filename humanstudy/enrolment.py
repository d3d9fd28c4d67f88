"""Who may enter a study, and taking a slot at consent."""

from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from humanstudy import slots, texts, trials
from humanstudy.models import Invitation, Participant, Study
from humanstudy.models.participant import ID_LENGTH, new_token
from iwproject import commits
from iwproject.errors import Refusal

MAX_INVITATIONS = 5_000


class Barrier(StrEnum):
    DRAFT = "draft"
    PAUSED = "paused"
    CLOSED = "closed"
    FULL = "full"
    TOOK_PART = "took-part"
    EARLIER = "earlier"
    BAD_LINK = "bad-link"
    BUSY = "busy"


class TurnedAway(Exception):
    def __init__(self, barrier: Barrier) -> None:
        super().__init__(barrier)
        self.barrier = barrier


class ConsentChanged(Exception):
    """The text was replaced while the person was reading it."""


@dataclass(frozen=True)
class Arrival:
    """What the link says about a person. A plain link says nothing."""

    recruiter_id: str = ""
    submission: str = ""


def check_admission(study: Study, arrival: Arrival) -> None:
    """A recruiter's ids can be guessed or are known to others, so they never lead to the pages of who has them."""
    if arrival.recruiter_id and study.participants.filter(recruiter_id=arrival.recruiter_id).exists():
        raise TurnedAway(Barrier.TOOK_PART)
    if study.state != Study.State.OPEN:
        raise TurnedAway(Barrier(study.state))
    # SONA makes up a new code for every sign-up, so its codes say nothing about other studies.
    if arrival.recruiter_id and study.recruiter != Study.Recruiter.SONA:
        veterans = Participant.objects.filter(study__in=study.earlier.exclude(recruiter=Study.Recruiter.SONA))
        if veterans.filter(recruiter_id=arrival.recruiter_id).exists():
            raise TurnedAway(Barrier.EARLIER)
    if slots.is_full(study):
        raise TurnedAway(Barrier.FULL)


@commits.atomic
def enrol(study: Study, consent_id: int, arrival: Arrival = Arrival(), token: str = "") -> Participant:
    """Record consent, take a slot and lay out the trials. The same token gives the same person."""
    study.lock()
    if known := study.participants.filter(token=token).first():
        return known
    check_admission(study, arrival)
    if texts.current_consent(study).pk != consent_id:
        raise ConsentChanged
    slot = slots.for_newcomer(study)
    return _admit(
        study,
        number=next_number(study),
        token=token or new_token(),
        recruiter_id=arrival.recruiter_id,
        submission=arrival.submission,
        slot=slot,
        list=slots.list_of(study, slot),
        consent_id=consent_id,
        consented_at=timezone.now(),
    )


def next_number(study: Study) -> int:
    return (study.participants.aggregate(last=Max("number"))["last"] or 0) + 1


@transaction.atomic
def preview(study: Study, list_number: int) -> Participant:
    """Somebody who sees what a participant on that list sees, and counts nowhere."""
    study.lock()
    if not 1 <= list_number <= study.lists:
        raise Refusal("Choose a list from 1 to {last}.", last=study.lists)
    return _admit(study, origin=Participant.Origin.PREVIEW, list=list_number)


def _admit(study: Study, **fields: object) -> Participant:
    person = Participant.objects.create(
        study=study,
        stage=Participant.Stage.QUESTIONS if study.questions.strip() else Participant.Stage.INSTRUCTIONS,
        steps=study.practice + study.trials + study.checks,
        fee=study.fee,
        pays_part=study.pays_part,
        **fields,
    )
    trials.lay_out(person)
    return person


def invite(study: Study, labels: list[str]) -> None:
    """Make a personal link for each label that has none. Labels ignore case, as e-mail addresses do."""
    labels = [label.strip().casefold() for label in labels if label.strip()]
    if study.recruiter != Study.Recruiter.INVITATION:
        raise Refusal("Choose personal invitations under Recruitment first.")
    if len(labels) > MAX_INVITATIONS:
        raise Refusal("Invite at most {most:,} people at a time.", most=MAX_INVITATIONS)
    if bad := [label for label in labels if len(label) > ID_LENGTH or not label.isprintable()]:
        raise Refusal("“{label}” is not one label of at most {most} characters.", label=bad[0][:40], most=ID_LENGTH)
    Invitation.objects.bulk_create([Invitation(study=study, label=label) for label in labels], ignore_conflicts=True)
