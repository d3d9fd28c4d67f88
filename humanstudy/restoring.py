"""A restored ledger lacks what was paid since its backup, so no money moves until a person has checked it."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from humanstudy.models import Participant, Study
from iwproject.errors import Refusal
from iwproject.models import Job


def hold_ledgers(taken: datetime, **signal: Any) -> None:
    """A ledger that was held in the backup already keeps its earlier time."""
    paying = Participant.objects.filter(origin=Participant.Origin.REAL).values("study")
    Study.objects.filter(pk__in=paying, restored_from=None).update(restored_from=taken)
    payments = Job.objects.filter(function="humanstudy.recruiters.prolific.pay", state__in=Job.PENDING)
    payments.update(state=Job.State.FAILED, message="The site was restored from a backup.", due_at=timezone.now())


def check_released(study: Study) -> None:
    if study.restored_from:
        raise Refusal("The site was restored from a backup, so no money moves until you have checked the ledger.")


@transaction.atomic
def release(study: Study) -> None:
    study.lock()
    study.restored_from = None
    study.save(update_fields=["restored_from"])
