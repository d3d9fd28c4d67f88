"""Erasing what ties a finished study's answers to the people who gave them."""

import re
from typing import Any

from django.utils import timezone

from humanstudy import ledger
from humanstudy.access import OWNER, action
from humanstudy.models import Credential, Credit, Participant, Payee, Study
from iwproject import scrubbing
from iwproject.actions import Actor, log
from iwproject.errors import Refusal


@action(OWNER)
def erase_identifiers(actor: Actor, study: Study) -> None:
    """Cut the last ties between a finished study's answers and the people who gave them.

    Personal links go on working, so that people can still withdraw.
    """
    people = study.participants.filter(origin=Participant.Origin.REAL)
    if study.state != Study.State.CLOSED or people.filter(progress=Participant.Progress.ACTIVE).exists():
        raise Refusal("Close the study and let everybody finish first.")
    if ledger.unsettled(study).exists() or people.filter(credit__state=Credit.State.DUE).exists():
        raise Refusal("Some people are still to be paid or credited; settle that first.")
    for person in people.exclude(recruiter_id=""):
        _erase_mentions(person)
    people.update(recruiter_id="", submission="")
    study.invitations.all().delete()
    Payee.objects.filter(participant__study=study).delete()
    Credential.objects.filter(study=study).delete()
    study.erased_at = timezone.now()
    study.save(update_fields=["erased_at"])
    scrubbing.request()
    log(actor, study, "Erased recruiter ids, payee details and the credential")


def _erase_mentions(person: Participant) -> None:
    """Prolific's approvals are recorded under the submission's id, and researchers type ids into notes."""
    ids = "|".join(re.escape(text) for text in (person.recruiter_id, person.submission) if text)
    mention = re.compile(rf"(?<![a-z0-9])({ids})(?![a-z0-9])", re.IGNORECASE)
    places: list[tuple[Any, list[str]]] = [(entry, ["note"]) for entry in person.payments.all()]
    places += [(transfer, ["reference", "batch"]) for transfer in person.transfers.all()]
    places += [(credit, ["message"]) for credit in Credit.objects.filter(participant=person)]
    for row, fields in [(person, ["exclusion_reason"]), *places]:
        for field in fields:
            setattr(row, field, mention.sub("…", getattr(row, field)))
        row.save(update_fields=fields)
