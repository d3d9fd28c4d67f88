"""A restored ledger lacks what was paid since its backup, so no money moves until a person has checked it."""

from datetime import datetime

from django.utils import timezone

from humanstudy.access import PAYERS, action
from humanstudy.models import Participant, Study
from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from iwproject.models import Job


def hold_ledgers(taken: datetime) -> None:
    """A ledger that was held in the backup already keeps its earlier time."""
    paying = Participant.objects.filter(origin=Participant.Origin.REAL).values("study")
    Study.objects.filter(pk__in=paying, restored_from=None).update(restored_from=taken)
    payments = Job.objects.filter(task__startswith="pay_", state__in=Job.PENDING)
    payments.update(state=Job.State.FAILED, message="The site was restored from a backup.", due_at=timezone.now())


def check_released(study: Study) -> None:
    if study.restored_from:
        raise Refusal("The site was restored from a backup, so no money moves until you have checked the ledger.")


@action(*PAYERS)
def release(actor: Actor, study: Study) -> None:
    study.restored_from = None
    study.save(update_fields=["restored_from"])
    log(actor, study, "Checked the restored ledger")
