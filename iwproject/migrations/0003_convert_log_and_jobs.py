"""Apart from the changes to the tables, which PostgreSQL does not take in one transaction with changes to rows."""

import re
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db import migrations

TASKS = {
    "stimuli.uploads.make_preview": "preview_corpus",
    "stimuli.uploads.import_upload": "import_corpus",
    "stimuli.sets.make_in_background": "make_stimuli",
    "stimuli.sets.strike_in_background": "strike_items",
    "humanstudy.imported.import_upload": "import_responses",
    "humanstudy.recruiters.prolific.check": "check_prolific",
    "humanstudy.recruiters.prolific.pay": "pay_prolific",
    "analysis.downloads.export_in_background": "export",
    "analysis.planning.plan_in_background": "plan",
    "analysis.planning.create_in_background": "create_planned_study",
    "analysis.runs.compute_in_background": "analyse_runs",
    "analysis.studies.compute_in_background": "analyse_study",
    "analysis.simulation.simulate_in_background": "simulate",
}
PAGES = {
    "upload": "stimuli/corpus/upload/{}/",
    "corpus": "stimuli/corpus/{}/change/",
    "stimuli": "stimuli/stimulusset/{}/change/",
    "study": "humanstudy/study/{}/change/",
    "payments": "humanstudy/study/{}/payments/",
    "results": "results/study/{}/",
    "plan": "results/plan/{}/",
    "export": "results/download/{}/",
}


def convert(apps: Any, editor: Any) -> None:
    for job in apps.get_model("iwproject", "Job").objects.all():
        found = {kind: re.fullmatch("/admin/" + page.format("([^/]+)"), job.made) for kind, page in PAGES.items()}
        job.made = next((f"{kind}/{match[1]}" for kind, match in found.items() if match), "")
        job.task = TASKS.get(job.task, job.task)
        job.arguments = {name: value for name, value in job.arguments.items() if name not in ("by", "detail")}
        job.save()
    old = apps.get_model("admin", "LogEntry").objects
    for entry in old.select_related("content_type").order_by("pk"):
        apps.get_model("iwproject", "Entry").objects.create(
            time=entry.action_time,
            user_id=entry.user_id,
            kind=entry.content_type.model if entry.content_type else "",
            subject_id=int(entry.object_id),
            subject=entry.object_repr,
            template=LogEntry(change_message=entry.change_message).get_change_message(),
        )
    old.all().delete()


class Migration(migrations.Migration):
    dependencies = [("iwproject", "0002_log_and_task_names"), ("contenttypes", "0002_remove_content_type_name")]
    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
