"""Finish the erasures that left Prolific's submission ids in the ledger, as the references of approvals."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q


def erase(apps: Any, editor: Any) -> None:
    entries = apps.get_model("humanstudy", "Payment").objects
    erased = entries.filter(participant__recruiter_id="", participant__submission_status="APPROVED")
    for fee in erased.filter(Q(paid_by="Prolific") | Q(batch=F("reference")), kind="fee").exclude(reference=""):
        for field in ("reference", "batch"):
            erased.filter(participant=fee.participant_id, **{field: fee.reference}).update(**{field: "…"})


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0002_restored_ledgers")]
    operations = [migrations.RunPython(erase, migrations.RunPython.noop)]
