"""Payout sheets: approved money goes to a finance office on one sheet, which comes back marked."""

import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from humanstudy import restoring
from humanstudy.access import FINANCE, action
from humanstudy.models import Study, Transfer
from humanstudy.models.participant import new_code
from humanstudy.payments import ledger, money, payees, transfers
from humanstudy.payments.ledger import State
from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from iwproject.files import sheets
from iwproject.storage import staging

COLUMNS = ["payout", "code", "recruiter_id", "method", "name", "account", "bank", "amount", "currency"]
TO_FILL_IN = ["paid", "reference"]
MAX_ROWS, MAX_STRANGE = 50_000, 500
YES = {"yes", "y", "true", "1", "x", "paid", "✓", "√", "是", "已付", "已支付", "成功"}
NO = {"no", "n", "false", "0", "failed", "否", "未付", "未支付", "失败"}
_AMOUNT = re.compile(r"[^\d\-−]*?(?P<whole>\d{1,3}(,\d{3})+|\d{1,12})([.,](?P<cents>\d{1,2}))?\D*")


@dataclass
class Outcome:
    paid: int = 0
    failed: int = 0
    mismatches: list[Refusal] = field(default_factory=list)


@action(FINANCE)
def make_sheet(actor: Actor, study: Study) -> str:
    """Put all approved money on a new sheet, and return its name. No later sheet has the same money."""
    restoring.check_released(study)
    if study.recruitment.pays_itself:
        raise Refusal("{recruiter}'s participants are paid through {recruiter}.", recruiter=study.recruitment.label)
    due = ledger.payable(study)
    if study.asks_payee:
        reachable = set(study.participants.filter(payee__isnull=False))
        due = [account for account in due if account.person in reachable]
    due = [account for account in due if not account.has_bounced]
    if not due:
        raise Refusal(
            "There is nothing to put on a sheet: it takes approved money of people who gave their payee details, "
            "unless a transfer to their account has bounced."
        )
    batch = f"P{timezone.localdate():%y%m%d}{new_code()[:5]}"
    for account in due:
        transfers.record(account, account.due(), Transfer.Way.SHEET, State.ON_SHEET, actor.username, batch=batch)
    log(actor, study, "Put {count} people on a payout sheet", count=len(due))
    return batch


def withheld(study: Study) -> QuerySet[Transfer]:
    """The rows of open sheets that must not be paid any more: they would overpay, or go to an account that bounced.

    They still count as on their way, since the finance office may hold an earlier copy of the sheet.
    """
    overpaid = ledger.balances(study).filter(Q(owed__lt=0)).values("pk")
    bounced = ledger.transfers(study).filter(needs_new_details=True).values("participant")
    on_a_sheet = ledger.transfers(study).filter(state=State.ON_SHEET)
    return on_a_sheet.filter(Q(participant__in=overpaid) | Q(participant__in=bounced))


def _payouts(study: Study, **only: object) -> dict[str, Transfer]:
    """One row of a sheet is one transfer."""
    found = ledger.transfers(study).filter(way=Transfer.Way.SHEET, **only).select_related("participant__payee")
    return {f"{one.batch}-{one.participant.number}": one for one in found.order_by("participant__number", "pk")}


@action(FINANCE, locks=False)
def sheet(actor: Actor, study: Study, batch: str) -> bytes:
    """The rows of a sheet that are still to be paid, as XLSX."""
    restoring.check_released(study)
    rows = []
    left_out = set(withheld(study).values_list("pk", flat=True))
    for payout, transfer in _payouts(study, batch=batch, state=State.ON_SHEET).items():
        if transfer.pk in left_out:
            continue
        person, amount = transfer.participant, money.decimal(transfer.amount)
        details = [getattr(getattr(person, "payee", None), name, "") for name in ("method", "name", "account", "bank")]
        rows.append([payout, person.code, person.recruiter_id, *details, amount, study.currency, "", ""])
    if not rows:
        raise Refusal("Nothing on this sheet is left to pay.")
    log(actor, study, "Exported payout sheet {batch}", batch=batch)
    return sheets.workbook({batch: (COLUMNS + TO_FILL_IN, rows)})


@action(FINANCE, locks=False)
def import_sheet(actor: Actor, study: Study, data: bytes, name: str) -> Outcome:
    """Record each row that is marked yes or no, and list whatever was not as planned. A second import adds nothing."""
    rows, unread = sheets.read(data, name, ["payout", "amount", TO_FILL_IN], MAX_ROWS)
    times = Counter(row.cells["payout"].upper() for row in rows)
    outcome = Outcome(mismatches=[Refusal("Not read: {what}.", what=sheet) for sheet in unread])
    known = set(_payouts(study))

    def take(row: sheets.Row, payouts: dict[str, Transfer]) -> None:
        if (payout := row.cells["payout"].upper()) not in payouts:
            raise Refusal("“{payout}” is on no open sheet of this study.", payout=payout[:40])
        if times[payout] > 1:
            raise Refusal("{payout} is there more than once; check that it was paid only once.", payout=payout)
        _record(row.cells, study, payouts[payout], actor.username, outcome)

    if len(rows) - len(known & times.keys()) > MAX_STRANGE:
        raise Refusal(
            "Over {most} rows of {name} are repeated, or on no sheet of this study.", most=MAX_STRANGE, name=name
        )
    for some_rows in staging.batches(rows, lambda row: 20):
        numbers = {row.cells["payout"].rpartition("-")[2] for row in some_rows if row.cells["payout"].upper() in known}
        with transaction.atomic():
            study.lock()
            payouts = _payouts(study, participant__number__in=numbers)
            for row in some_rows:
                try:
                    take(row, payouts)
                except Refusal as mismatch:
                    outcome.mismatches.append(Refusal(mismatch.template, **mismatch.values | {"row": row.place}))
    log(actor, study, "Imported a payout sheet: {paid} paid, {failed} failed", paid=outcome.paid, failed=outcome.failed)
    batches = {payout.partition("-")[0] for payout in times}
    outcome.mismatches += [
        Refusal("{payout} is missing from the file.", payout=payout)
        for payout, transfer in _payouts(study, state=State.ON_SHEET).items()
        if transfer.batch in batches and payout not in times
    ]
    return outcome


def _record(cells: dict[str, str], study: Study, transfer: Transfer, by: str, outcome: Outcome) -> None:
    """Raises what there is to tell of the row."""
    planned, amount, reference = transfer.amount, _hundredths(cells["amount"]), cells.get("reference", "")
    person, mark = transfer.participant, cells.get("paid", "").casefold()
    if mark not in YES | NO:
        raise Refusal("It is not marked: write yes or no under “paid”.")
    is_our_currency = cells.get("currency", "").upper() in ("", study.currency)
    if mark in YES and not (amount and amount <= money.MAX_AMOUNT and is_our_currency):
        found = f"{cells['amount']} {cells.get('currency', '')}".strip()[:40]
        owed = money.written(planned, study.currency)
        raise Refusal("The amount is “{found}”, but the ledger has {owed}.", found=found, owed=owed)
    payee = getattr(person, "payee", None)
    if transfer.state != State.ON_SHEET:
        is_same = transfer.state == State.PAID and amount == planned and reference[:200] in ("", transfer.reference)
        if is_same if mark in YES else transfer.state == State.NOT_PAID:
            return
        raise Refusal(
            "This was recorded otherwise before. If the sheet is right, change it on the page of participant {number}.",
            number=person.number,
        )
    if payee and payees.plain(cells.get("account", "")) not in ("", payees.plain(payee.account)):
        raise Refusal("The account is not the one that participant {number} gave.", number=person.number)
    if mark in NO:
        transfers.conclude(transfer, by, paid=False, reference=reference, bounced=True)
        outcome.failed += 1
        return
    transfers.conclude(transfer, by, paid=True, amount=amount, reference=reference)
    outcome.paid += 1
    if transfer.amount != planned:
        sums = {
            "paid": money.written(transfer.amount, study.currency),
            "planned": money.written(planned, study.currency),
        }
        raise Refusal("{paid} is recorded as paid, where {planned} was planned.", **sums)


def _hundredths(text: str) -> int | None:
    """Reads 23, 23.5, 23,50 and ¥1,023.50."""
    match = _AMOUNT.fullmatch(text)
    return match and money.hundredths(Decimal(f"{match['whole'].replace(',', '')}.{match['cents'] or 0}"))
