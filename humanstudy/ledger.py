"""What people are owed, and each entry's way from owed through approved to paid.

Entries change only with the study locked, and only from the state that they are expected to be in.
"""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from humanstudy import money
from humanstudy.access import PAYERS, action
from humanstudy.models import Participant, Payment, Study
from iwproject.actions import Actor, log
from iwproject.errors import Refusal, noop

Kind, State = Payment.Kind, Payment.State
Entries = QuerySet[Payment]

AT_HAND = (State.OWED, State.APPROVED)
UNDER_WAY = (State.ON_SHEET, State.SENDING, State.UNKNOWN)
# A deduction counts before it is approved: paying without it would pay too much.
_DEDUCTION = Q(state__in=AT_HAND, amount__lt=0)


def entries(study: Study) -> Entries:
    return Payment.objects.filter(participant__study=study)


def total(some: Entries) -> int:
    return some.aggregate(total=Sum("amount", default=0))["total"]


def totals(study: Study) -> dict[str, int]:
    """The sum in each state."""
    return dict.fromkeys(State.values, 0) | dict(entries(study).values_list("state").annotate(Sum("amount")))


def unsettled(study: Study) -> QuerySet[Participant]:
    """The people to whom something is owed or on its way."""
    unpaid = entries(study).filter(state__in=AT_HAND).values("participant").annotate(sum=Sum("amount"))
    under_way = entries(study).filter(state__in=UNDER_WAY)
    return study.participants.filter(
        Q(pk__in=unpaid.filter(sum__gt=0).values("participant")) | Q(pk__in=under_way.values("participant"))
    )


def _enter(person: Participant, key: str, kind: str, amount: int, **fields: str) -> None:
    if amount and person.origin == Participant.Origin.REAL:
        defaults = {"kind": kind, "amount": amount, "currency": person.study.currency, **fields}
        person.payments.get_or_create(key=key, defaults=defaults)


def earn_part(person: Participant) -> None:
    """Bring the part payments of somebody who stopped up to their share of the fee, rounded up."""
    if person.pays_part:
        share = -(-person.fee * person.answered // person.steps)
        _enter(person, f"part-{person.answered}", Kind.PART, share - total(person.payments.filter(kind=Kind.PART)))


def earn_fee(person: Participant) -> None:
    """The whole fee, which replaces any part payment from an earlier break."""
    _enter(person, "fee", Kind.FEE, person.fee)
    parts = total(person.payments.filter(kind=Kind.PART))
    _enter(person, "parts-replaced", Kind.CORRECTION, -parts, note="The fee replaces the part payment.")


@action(*PAYERS)
def add(actor: Actor, study: Study, people: list[Participant], kind: str, amount: int, note: str, key: str) -> None:
    """A bonus, or a correction either way, for each. A second call with the same `key` adds nothing."""
    for person in people:
        _add(person, kind, amount, note, actor.username, key)
    log(actor, study, "Entered a {kind} for {count} people", kind=[kind], count=len(people))


def _add(person: Participant, kind: str, amount: int, note: str, by: str, key: str) -> None:
    if person.payments.filter(key=key).exists():
        return
    if person.origin != Participant.Origin.REAL:
        raise Refusal("Simulated and imported participants are owed nothing.")
    if kind not in (Kind.BONUS, Kind.CORRECTION) or not 0 < abs(amount) <= money.MAX_AMOUNT:
        raise Refusal("Enter a bonus or a correction of at most {most:,}.", most=money.decimal(money.MAX_AMOUNT))
    if amount < 0 and kind == Kind.BONUS:
        raise Refusal("A bonus cannot be negative; enter a correction instead.")
    unpaid = total(person.payments.filter(state__in=AT_HAND))
    if amount < 0 and unpaid + amount < 0:
        raise Refusal(
            "Only {amount} is neither paid nor on its way, so no more can be taken off.",
            amount=money.written(max(unpaid, 0), person.study.currency),
        )
    _enter(person, key, kind, amount, note=note, created_by=by)


@action(*PAYERS)
def approve(actor: Actor, study: Study, some: Entries) -> int:
    log(actor, study, "Approved {count} ledger entries", count=(count := _approve(some, actor.username)))
    return count


def _approve(some: Entries, by: str) -> int:
    return some.filter(state=State.OWED).update(state=State.APPROVED, approved_by=by, approved_at=timezone.now())


def payable(study: Study, some: Entries) -> dict[Participant, list[Payment]]:
    """Each person's approved entries among `some`, with all their deductions, where they add up to something."""
    by_person: dict[Participant, list[Payment]] = defaultdict(list)
    due = entries(study).filter(Q(pk__in=some.filter(state=State.APPROVED)) | _DEDUCTION)
    for entry in due.select_related("participant").order_by("participant__number", "pk"):
        by_person[entry.participant].append(entry)
    return {person: due for person, due in by_person.items() if net(due) > 0}


def net(some: Iterable[Payment]) -> int:
    return sum(entry.amount for entry in some)


def rows(groups: Iterable[Iterable[Payment]]) -> Entries:
    return Payment.objects.filter(pk__in=[entry.pk for group in groups for entry in group])


def dispatch(some: Entries, state: str, batch: str) -> None:
    """Take payable entries out of everybody else's reach before their money moves."""
    some.update(state=state, batch=batch, sent_at=timezone.now())


def record_paid(some: Entries, by: str, reference: str) -> int:
    unpaid, reference = some.exclude(state=State.PAID), reference.replace("\0", "")[:200]
    return unpaid.update(state=State.PAID, paid_by=by, paid_at=timezone.now(), reference=reference)


def release(some: Entries) -> int:
    """Make entries that did not reach their payee payable again."""
    return some.filter(state__in=UNDER_WAY).update(state=State.APPROVED, batch="", sent_at=None)


@action(*PAYERS)
def mark_paid(actor: Actor, study: Study, some: Entries, reference: str) -> int:
    """Record a payment made by hand, which approves it too, and say to how many people.

    Entries on a payout sheet or with Prolific are left alone.
    """
    _approve(some, actor.username)
    due = payable(study, some)
    record_paid(rows(due.values()), actor.username, reference)
    log(actor, study, "Marked {count} people as paid", count=len(due))
    return len(due)


@action(*PAYERS)
def settle(actor: Actor, study: Study, some: Entries, *, paid: bool, reference: str) -> int:
    """Record what a person found out about entries on a payout sheet or of unknown outcome."""
    open_ = some.filter(state__in=[State.ON_SHEET, State.UNKNOWN])
    count = record_paid(open_, actor.username, reference) if paid else release(open_)
    log(actor, study, "Settled {count} entries as {state}", count=count, state=["paid" if paid else noop("unpaid")])
    return count
