"""Payout sheets: approved money goes to a finance office on one sheet, which comes back marked."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from humanstudy import ledger, money, payees, restoring
from humanstudy.access import FINANCE, action
from humanstudy.ledger import State
from humanstudy.models import Participant, Payment, Study
from humanstudy.models.participant import new_code
from iwproject import sheets
from iwproject.actions import Actor, log
from iwproject.errors import Refusal

COLUMNS = ["payout", "code", "recruiter_id", "method", "name", "account", "bank", "amount", "currency"]
TO_FILL_IN = ["paid", "reference"]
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
    due = ledger.payable(study, ledger.entries(study))
    if study.asks_payee:
        reachable = set(study.participants.filter(payee__isnull=False))
        due = {person: entries for person, entries in due.items() if person in reachable}
    if not due:
        raise Refusal(
            "There is nothing to put on a sheet: it takes approved money of people who gave their payee details."
        )
    batch = f"P{timezone.localdate():%y%m%d}{new_code()[:5]}"
    ledger.dispatch(ledger.rows(due.values()), State.ON_SHEET, batch)
    log(actor, study, "Put {count} entries on a payout sheet", count=sum(map(len, due.values())))
    return batch


def _payouts(entries: ledger.Entries) -> dict[str, tuple[Participant, list[Payment]]]:
    """One row of a sheet is one person's entries in one batch."""
    grouped = defaultdict(list)
    for entry in entries.select_related("participant__payee").order_by("participant__number"):
        grouped[f"{entry.batch}-{entry.participant.number}"].append(entry)
    return {payout: (due[0].participant, due) for payout, due in grouped.items()}


@action(FINANCE, locks=False)
def sheet(actor: Actor, study: Study, batch: str) -> bytes:
    """The rows of a sheet that are still unpaid, as XLSX."""
    restoring.check_released(study)
    rows = []
    for payout, (person, due) in _payouts(ledger.entries(study).filter(batch=batch, state=State.ON_SHEET)).items():
        payee = getattr(person, "payee", None)
        details = [getattr(payee, name, "") for name in ("method", "name", "account", "bank")]
        amount = money.decimal(ledger.net(due))
        rows.append([payout, person.code, person.recruiter_id, *details, amount, study.currency, "", ""])
    if not rows:
        raise Refusal("Nothing on this sheet is left to pay.")
    log(actor, study, "Exported payout sheet {batch}", batch=batch)
    return sheets.workbook({batch: (COLUMNS + TO_FILL_IN, rows)})


@action(FINANCE, locks=False)
def import_sheet(actor: Actor, study: Study, data: bytes, name: str) -> Outcome:
    """Record the rows that agree with the ledger, and list every other. Importing a sheet twice changes nothing.

    A row is paid if `paid` says yes, or is empty beside a reference. If it says no, the money is payable again.
    """
    rows, unread = sheets.read(data, name, ["payout", "amount", TO_FILL_IN])
    times = Counter(row.cells["payout"].upper() for row in rows)
    outcome = Outcome(mismatches=[Refusal("Not read: {what}.", what=sheet) for sheet in unread])
    with transaction.atomic():
        study.lock()
        payouts = _payouts(ledger.entries(study).exclude(batch=""))
        for row in rows:
            payout, reference = row.cells["payout"].upper(), row.cells.get("reference", "")
            try:
                if payout not in payouts:
                    raise Refusal("“{payout}” is on no open sheet of this study.", payout=payout[:40])
                if times[payout] > 1:
                    raise Refusal("{payout} is there more than once; check that it was paid only once.", payout=payout)
                person, due = payouts[payout]
                if _says_paid(row.cells, study, person, due):
                    outcome.paid += bool(
                        ledger.record_paid(ledger.rows([due]), actor.username, reference or due[0].batch)
                    )
                else:
                    outcome.failed += bool(ledger.release(ledger.rows([due])))
            except Refusal as mismatch:
                outcome.mismatches.append(Refusal(mismatch.template, **mismatch.values | {"row": row.place}))
        log(
            actor,
            study,
            "Imported a payout sheet: {paid} paid, {failed} failed",
            paid=outcome.paid,
            failed=outcome.failed,
        )
    batches = {payout.partition("-")[0] for payout in times}
    outcome.mismatches += [
        Refusal("{payout} is missing from the file.", payout=payout)
        for payout, (_, due) in payouts.items()
        if due[0].batch in batches and due[0].state == State.ON_SHEET and payout not in times
    ]
    return outcome


def _says_paid(cells: dict[str, str], study: Study, person: Participant, due: list[Payment]) -> bool:
    owed, mark, reference = ledger.net(due), cells.get("paid", "").casefold(), cells.get("reference", "")
    if _hundredths(cells["amount"]) != owed or cells.get("currency", "").upper() not in ("", study.currency):
        found = f"{cells['amount']} {cells.get('currency', '')}".strip()[:40]
        raise Refusal(
            "The amount is “{found}”, but the ledger has {owed}.", found=found, owed=money.written(owed, study.currency)
        )
    payee = getattr(person, "payee", None)
    if payee and payees.plain(cells.get("account", "")) not in ("", payees.plain(payee.account)):
        raise Refusal("The account is not the one that participant {number} gave.", number=person.number)
    if mark not in YES | NO and (mark or not reference):
        raise Refusal("It is not marked: write yes or no under “paid”.")
    if due[0].state == State.PAID and (mark in NO or reference[:200] not in ("", due[0].reference)):
        raise Refusal("It is recorded as paid already, with the reference “{earlier}”.", earlier=due[0].reference)
    return mark not in NO


def _hundredths(text: str) -> int | None:
    """Reads 23, 23.5, 23,50 and ¥1,023.50."""
    match = _AMOUNT.fullmatch(text)
    return match and money.hundredths(Decimal(f"{match['whole'].replace(',', '')}.{match['cents'] or 0}"))
