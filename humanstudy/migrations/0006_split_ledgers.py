"""Entries that moved together become one transfer. A study that the log shows as erased is marked so."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import F


def way(entries: list[Any]) -> str:
    first, person = entries[0], entries[0].participant
    if person.study.recruiter != "prolific":
        return "sheet" if first.batch else "hand"
    is_approved = person.submission_status == "APPROVED" and first.state == "paid"
    if any(entry.kind == "fee" for entry in entries) and (is_approved or first.batch == person.submission != ""):
        return "approval"
    return "bonus" if first.batch else "hand"


def split(apps: Any, editor: Any) -> None:
    entries, groups = apps.get_model("humanstudy", "Payment").objects, defaultdict(list)
    for e in entries.exclude(state__in=["owed", "approved"]).select_related("participant__study").order_by("pk"):
        groups[e.participant_id, e.state, e.batch, e.paid_at, e.reference].append(e)
    for (person, state, batch, paid_at, reference), own in groups.items():
        transfer = apps.get_model("humanstudy", "Transfer").objects.create(
            participant_id=person,
            way=way(own),
            state=state,
            amount=sum(entry.amount for entry in own),
            batch=batch,
            reference=reference,
            created_at=own[0].sent_at or paid_at or own[0].created_at,
            settled_at=paid_at,
            settled_by=own[0].paid_by,
        )
        entries.filter(pk__in=[entry.pk for entry in own]).update(transfer=transfer)
    entries.exclude(state="owed").filter(approved_at=None).update(approved_at=F("created_at"))


def mark_erased(apps: Any, editor: Any) -> None:
    log = apps.get_model("iwproject", "Entry").objects.filter(kind="study", template__startswith="Erased recruiter ids")
    for line in log.order_by("pk"):
        studies = apps.get_model("humanstudy", "Study").objects.filter(pk=line.subject_id, created_at__lte=line.time)
        studies.filter(state="closed").update(erased_at=line.time)


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0005_transfers"), ("iwproject", "0003_convert_log_and_jobs")]
    operations = [migrations.RunPython(split), migrations.RunPython(mark_erased)]
