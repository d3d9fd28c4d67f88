"""Where people want their money sent: asked at the end, erased once they are paid."""

from django.db import transaction
from django.db.models import Q, QuerySet, Sum

from humanstudy import ledger
from humanstudy.models import Participant, Payee, Study


def is_asked(person: Participant) -> bool:
    """Details can be given or put right until the money is on its way."""
    if not person.study.asks_payee or person.payments.filter(state__in=ledger.UNDER_WAY).exists():
        return False
    if person.is_preview:
        return bool(person.finished_at)
    return ledger.total(person.payments.filter(state__in=ledger.AT_HAND)) > 0


@transaction.atomic
def store(person: Participant, **details: str) -> None:
    person.study.lock()
    if is_asked(person):
        Payee.objects.update_or_create(participant=person, defaults=details)


def settled(study: Study) -> QuerySet[Payee]:
    """The details of people to whom nothing is owed or on its way."""
    payments = ledger.entries(study)
    unpaid = payments.values("participant").annotate(sum=Sum("amount", filter=Q(state__in=ledger.AT_HAND)))
    return (
        Payee.objects.filter(participant__study=study, participant__origin=Participant.Origin.REAL)
        .exclude(participant__in=unpaid.filter(sum__gt=0).values("participant"))
        .exclude(participant__in=payments.filter(state__in=ledger.UNDER_WAY).values("participant"))
    )


@transaction.atomic
def erase_settled(study: Study) -> int:
    study.lock()
    return settled(study).delete()[0]
