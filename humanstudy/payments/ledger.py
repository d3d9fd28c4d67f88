"""What people have earned, and where that leaves each of them beside what was transferred.

The ledger changes only with the study locked.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from humanstudy.access import PAYERS, action
from humanstudy.models import Earning, Participant, Study, Transfer
from humanstudy.payments import money
from iwproject.actions import Actor, log
from iwproject.errors import Refusal

Kind, State = Earning.Kind, Transfer.State
Entries = QuerySet[Earning]

UNDER_WAY = (State.ON_SHEET, State.SENDING, State.UNKNOWN)
# An entry has its transfer's state, and one of these until it has a transfer.
OWED, APPROVED = "owed", "approved"


def net(some: Iterable[Earning | Transfer]) -> int:
    return sum(one.amount for one in some)


class Account:
    """One person's sums. `owed` is neither paid nor on its way, and below zero if they received too much."""

    def __init__(self, person: Participant) -> None:
        self.person = person
        self.entries = sorted(person.earnings.all(), key=lambda entry: entry.pk)
        self.transfers = sorted(person.transfers.all(), key=lambda transfer: transfer.pk)
        self.earned = net(self.entries)
        self.paid = net(one for one in self.transfers if one.state == State.PAID)
        self.under_way = net(one for one in self.transfers if one.state in UNDER_WAY)
        self.owed = self.earned - self.paid - self.under_way
        self.overpaid = max(0, -self.owed)
        self.has_bounced = any(transfer.needs_new_details for transfer in self.transfers)
        self.open = [entry for entry in self.entries if not entry.transfer_id]
        # Money that moved and pays no entry in full, as after a short transfer.
        self.loose = net(self.open) - self.owed

    def cleared(self, among: Collection[int] | None = None) -> list[Earning]:
        """The open entries that are approved, or have these ids. Every deduction counts, or too much would be paid."""
        return [e for e in self.open if e.amount < 0 or (e.approved_at if among is None else e.pk in among)]

    def due(self, among: Collection[int] | None = None) -> int:
        return max(0, net(self.cleared(among)) - self.loose)

    def state_of(self, entry: Earning) -> str:
        if entry.transfer_id:
            return next(transfer.state for transfer in self.transfers if transfer.pk == entry.transfer_id)
        if self.paid and self.paid >= self.earned:
            return State.PAID
        return APPROVED if entry.approved_at else OWED


def entries(study: Study) -> Entries:
    return Earning.objects.filter(participant__study=study)


def transfers(study: Study) -> QuerySet[Transfer]:
    return Transfer.objects.filter(participant__study=study)


def accounts(people: QuerySet[Participant]) -> list[Account]:
    return [Account(person) for person in people.prefetch_related("earnings", "transfers")]


def balances(study: Study) -> QuerySet[Participant]:
    """The real people with their accounts' sums, to count and search in the database."""

    def total(rows: QuerySet) -> Coalesce:
        own = rows.filter(participant=OuterRef("pk")).values("participant")
        return Coalesce(Subquery(own.annotate(sum=Sum("amount")).values("sum")), 0)

    return study.participants.filter(origin=Participant.Origin.REAL).annotate(
        earned=total(Earning.objects.all()),
        unapproved=total(Earning.objects.filter(approved_at=None, transfer=None, amount__gt=0)),
        paid=total(Transfer.objects.filter(state=State.PAID)),
        under_way=total(Transfer.objects.filter(state__in=UNDER_WAY)),
        owed=F("earned") - F("paid") - F("under_way"),
    )


class Totals(NamedTuple):
    """What one person received too much pays nobody else."""

    owed: int
    under_way: int
    paid: int
    overpaid: int


def totals(study: Study) -> Totals:
    sums = [Greatest("owed", 0), F("under_way"), F("paid"), Greatest(-F("owed"), 0)]
    named = {f"sum_{index}": Sum(one, default=0) for index, one in enumerate(sums)}
    return Totals(*map(int, balances(study).aggregate(**named).values()))


def unsettled(study: Study) -> QuerySet[Participant]:
    """The people to whom something is owed or on its way."""
    return balances(study).filter(Q(owed__gt=0) | Q(under_way__gt=0))


def payable(study: Study) -> list[Account]:
    """Those with approved money due."""
    owed = balances(study).filter(Q(owed__gt=F("unapproved"))).order_by("number")
    return [account for account in accounts(owed) if account.due()]


def _enter(person: Participant, key: str, kind: str, amount: int, **fields: str) -> None:
    if amount and person.origin == Participant.Origin.REAL:
        defaults = {"kind": kind, "amount": amount, "currency": person.study.currency, **fields}
        person.earnings.get_or_create(key=key, defaults=defaults)


def part(person: Participant) -> int:
    """The share of the fee for somebody who stops now, rounded up."""
    return -(-person.fee * person.answered // person.steps) if person.pays_part else 0


def earn_part(person: Participant) -> None:
    _enter(person, f"part-{person.answered}", Kind.PART, part(person) - net(person.earnings.filter(kind=Kind.PART)))


def earn_fee(person: Participant) -> None:
    """The whole fee, which replaces any part payment from an earlier break."""
    _enter(person, "fee", Kind.FEE, person.fee)
    parts = net(person.earnings.filter(kind=Kind.PART))
    _enter(person, "parts-replaced", Kind.CORRECTION, -parts, note="The fee replaces the part payment.")


@action(*PAYERS)
def add(actor: Actor, study: Study, people: list[Participant], kind: str, amount: int, note: str, key: str) -> int:
    """A bonus, or a correction either way, for each. A second call with the same `key` adds nothing."""
    people = [person for person in people if not person.earnings.filter(key=key).exists()]
    for person in people:
        _check(person, kind, amount)
        _enter(person, key, kind, amount, note=note, created_by=actor.username)
    if people:
        log(actor, study, "Entered a {kind} for {count} people", kind=[kind], count=len(people))
    return len(people)


def _check(person: Participant, kind: str, amount: int) -> None:
    if person.origin != Participant.Origin.REAL:
        raise Refusal("Simulated and imported participants are owed nothing.")
    if kind not in (Kind.BONUS, Kind.CORRECTION) or not 0 < abs(amount) <= money.MAX_AMOUNT:
        raise Refusal("Enter a bonus or a correction of at most {most:,}.", most=money.decimal(money.MAX_AMOUNT))
    if amount < 0 and kind == Kind.BONUS:
        raise Refusal("A bonus cannot be negative; enter a correction instead.")
    if -amount > (owed := max(0, Account(person).owed)):
        raise Refusal(
            "Only {amount} is neither paid nor on its way, so no more can be taken off.",
            amount=money.written(owed, person.study.currency),
        )


@action(*PAYERS)
def approve(actor: Actor, study: Study, some: Entries) -> int:
    log(actor, study, "Approved {count} ledger entries", count=(count := clear(some, actor.username)))
    return count


def clear(some: Entries, by: str) -> int:
    return some.filter(approved_at=None).update(approved_by=by, approved_at=timezone.now())
