"""The accounts to which people want their money sent."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet

from humanstudy import erasure
from humanstudy.access import FINANCE, action
from humanstudy.models import Participant, Payee, Study
from humanstudy.payments import ledger
from iwproject.actions import Actor, log


def is_asked(person: Participant) -> bool:
    """Whether the person can give or correct their details, which is so until their money is on its way."""
    if not person.study.asks_payee:
        return False
    if person.is_preview:
        return bool(person.finished_at)
    account = ledger.Account(person)
    return account.owed > 0 and not account.under_way


@transaction.atomic
def store(person: Participant, **details: str) -> bool:
    person.study.lock()
    if not is_asked(person):
        return False
    Payee.objects.update_or_create(participant=person, defaults=details)
    person.transfers.update(needs_new_details=False)
    return True


def bounced(study: Study) -> QuerySet[Participant]:
    """The people whose money waits because a transfer to their account bounced."""
    failed = ledger.transfers(study).filter(needs_new_details=True)
    return ledger.unsettled(study).filter(pk__in=failed.values("participant")).order_by("number")


@action(FINANCE)
def retry_accounts(actor: Actor, study: Study, numbers: list[int]) -> int:
    """Let these participants' accounts go on a sheet again, as when the fault was the sender's."""
    failed = ledger.transfers(study).filter(needs_new_details=True, participant__number__in=numbers)
    count = failed.values("participant").distinct().count()
    failed.update(needs_new_details=False)
    log(actor, study, "Allowed another transfer to the accounts of {count} people", count=count)
    return count


def settled(study: Study) -> QuerySet[Payee]:
    """The details of people to whom nothing is owed or on its way."""
    real = Payee.objects.filter(participant__study=study, participant__origin=Participant.Origin.REAL)
    return real.exclude(participant__in=ledger.unsettled(study).values("pk"))


@action(FINANCE)
def erase_settled(actor: Actor, study: Study) -> int:
    count = erasure.erase_payees(study, settled(study))
    log(actor, study, "Erased the payee details of {count} people", count=count)
    return count


def sharing_an_account(study: Study) -> list[list[int]]:
    """The numbers of participants who gave the same account, and so may be one person who took part twice."""
    numbers = defaultdict(list)
    real = Payee.objects.filter(participant__study=study, participant__origin=Participant.Origin.REAL)
    for account, number in real.order_by("participant__number").values_list("account", "participant__number"):
        numbers[normalised(account)].append(number or 0)
    return [group for group in numbers.values() if len(group) > 1]


def normalised(account: str) -> str:
    """An account without spaces, case, or the apostrophe with which a spreadsheet marks a cell as text."""
    return "".join(account.split()).casefold().lstrip("'")
