"""Recording the money that really moved, whatever was planned. Every function is called with the study locked."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from humanstudy.access import PAYERS, action
from humanstudy.models import Earning, Participant, Study, Transfer
from humanstudy.payments import ledger, money
from humanstudy.payments.ledger import Account, Entries, State
from iwproject.actions import Actor, log
from iwproject.errors import Refusal

Way = Transfer.Way
# A person can say how these ended, and correct that later. What is being sent is in a worker's hands.
SETTLEABLE = (State.ON_SHEET, State.UNKNOWN, State.PAID, State.NOT_PAID)


class Overpayment(Refusal):
    """Somebody would get more than they earned. The same call with `allow_overpayment` records it all the same."""


def record(
    account: Account, amount: int, way: str, state: str, by: str, among: Collection[int] | None = None, **fields: Any
) -> Transfer:
    """A transfer towards the approved entries, or those with the ids `among`."""
    if state == State.PAID:
        fields |= {"settled_at": timezone.now(), "settled_by": by}
    transfer = account.person.transfers.create(amount=amount, way=way, state=state, created_by=by, **fields)
    _tie(transfer, account.cleared(among), account.loose + amount, by)
    return transfer


def _tie(transfer: Transfer, entries: list[Earning], money_at_hand: int, by: str) -> None:
    """Mark the entries that the money pays in full, oldest first. Paying an entry approves it."""
    tied = []
    for entry in sorted(entries, key=lambda entry: entry.amount > 0):
        if entry.amount <= money_at_hand:
            money_at_hand -= entry.amount
            tied.append(entry)
    if any(entry.amount > 0 for entry in tied):
        rows = Earning.objects.filter(pk__in=[entry.pk for entry in tied])
        ledger.clear(rows, by)
        rows.update(transfer=transfer)


def conclude(
    transfer: Transfer, by: str, *, paid: bool, amount: int | None = None, reference: str = "", bounced: bool = False
) -> None:
    """Record how a transfer ended. What it did not pay is due again, but not to an account from which it `bounced`."""
    person, planned = transfer.participant, transfer.amount
    was_paying = transfer.state != State.NOT_PAID
    transfer.state, transfer.amount = State.PAID if paid else State.NOT_PAID, amount or planned
    transfer.reference = _reference(reference) or transfer.reference or (transfer.batch if paid else "")
    transfer.settled_at, transfer.settled_by = timezone.now(), by
    if paid:
        transfer.needs_new_details = False
    elif bounced and was_paying:
        transfer.needs_new_details = person.study.asks_payee
    transfer.save()
    if paid and was_paying and transfer.amount == planned:
        return
    transfer.entries.update(transfer=None)
    if _fresh(person).loose < 0:
        # It had helped to pay a later transfer's entries.
        person.earnings.filter(transfer__state=State.PAID).update(transfer=None)
    if paid:
        _tie(transfer, (account := _fresh(person)).cleared(), account.loose, by)


def _fresh(person: Participant) -> Account:
    return Account(Participant.objects.get(pk=person.pk))


def _reference(text: str) -> str:
    return text.replace("\0", "").strip()[:200]


def _check_amount(amount: int) -> None:
    if not 0 < amount <= money.MAX_AMOUNT:
        raise Refusal("Enter an amount above 0 and up to {most:,}.", most=money.decimal(money.MAX_AMOUNT))


def _check_owed(further_amounts: Mapping[Account, int]) -> None:
    """Refuse money that is paid or on its way already, as when a colleague was quicker or a page is out of date."""
    numbers = [
        account.person.number or 0 for account, amount in further_amounts.items() if amount > max(0, account.owed)
    ]
    if numbers:
        raise Overpayment(
            "Nothing was recorded, because participant {number} would get more than they earned. "
            "Their money may be on its way, or recorded already. "
            "If they really were paid too much, confirm it on their page in the ledger.",
            number=", ".join(map(str, sorted(numbers))),
        )


@action(*PAYERS)
def paid_by_hand(
    actor: Actor,
    study: Study,
    amounts: Mapping[int, int],
    reference: str,
    key: str,
    among: Entries | None = None,
    *,
    allow_overpayment: bool = False,
) -> list[Account]:
    """Record the very amounts that were handed over, by participant number, and return the accounts that changed.

    They are meant for the entries `among`, or any. A second call with the same `key` records nothing.
    """
    meant = set((ledger.entries(study) if among is None else among).values_list("pk", flat=True))
    people = study.participants.filter(origin=Participant.Origin.REAL, number__in=amounts).exclude(transfers__key=key)
    changed = {account: amounts[account.person.number or 0] for account in ledger.accounts(people)}
    for amount in changed.values():
        _check_amount(amount)
    if not allow_overpayment:
        _check_owed(changed)
    for account, amount in changed.items():
        record(account, amount, Way.HAND, State.PAID, actor.username, meant, key=key, reference=_reference(reference))
    if changed:
        log(actor, study, "Marked {count} people as paid", count=len(changed))
    return [_fresh(account.person) for account in changed]


@action(*PAYERS)
def mark_paid(actor: Actor, study: Study, some: Entries, reference: str) -> int:
    """Record that what was left to pay of these entries was paid by hand, and say to how many people."""
    ledger.clear(some, actor.username)
    named, people = set(some.values_list("pk", flat=True)), study.participants.filter(pk__in=some.values("participant"))
    due = [account for account in ledger.accounts(people) if account.due(named)]
    for one in due:
        record(one, one.due(named), Way.HAND, State.PAID, actor.username, named, reference=_reference(reference))
    log(actor, study, "Marked {count} people as paid", count=len(due))
    return len(due)


@action(*PAYERS)
def settle(
    actor: Actor, study: Study, some: QuerySet[Transfer], *, paid: bool, reference: str = "", bounced: bool = False
) -> list[Transfer]:
    """Record what a person found out about those of these transfers that are on a sheet or of unknown outcome."""
    open_ = list(some.filter(state__in=[State.ON_SHEET, State.UNKNOWN]).select_related("participant"))
    for transfer in open_:
        conclude(transfer, actor.username, paid=paid, reference=reference, bounced=bounced)
    state = State.PAID if paid else State.NOT_PAID
    log(actor, study, "Recorded {count} transfers as {state}", count=len(open_), state=[state.value])
    return open_


@action(*PAYERS)
def correct(
    actor: Actor,
    transfer: Transfer,
    *,
    paid: bool,
    amount: int | None = None,
    reference: str = "",
    bounced: bool = False,
    allow_overpayment: bool = False,
) -> None:
    """Say what really became of one transfer: that it bounced, was ticked by mistake, or had another amount."""
    transfer.refresh_from_db()
    if transfer.state not in SETTLEABLE:
        raise Refusal("This money is being sent just now; wait a moment.")
    if amount is not None:
        _check_amount(amount)
    study, before = transfer.study, transfer.amount
    if paid and not allow_overpayment:
        counted_already = 0 if transfer.state == State.NOT_PAID else before
        _check_owed({_fresh(transfer.participant): (amount or before) - counted_already})
    conclude(transfer, actor.username, paid=paid, amount=amount, reference=reference, bounced=bounced)
    log(
        actor,
        study,
        "Changed a transfer to participant {number} from {before} to {after} ({state})",
        number=transfer.participant.number,
        before=money.written(before, study.currency),
        after=money.written(transfer.amount, study.currency),
        state=[str(transfer.state)],
    )
