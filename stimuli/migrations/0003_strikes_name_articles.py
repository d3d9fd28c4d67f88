"""A waiting job that strikes out items names their articles instead of their numbers."""

from typing import Any

from django.db import migrations


def convert(apps: Any, editor: Any) -> None:
    items = apps.get_model("stimuli", "Item").objects
    strikes = apps.get_model("iwproject", "Job").objects.filter(task="strike_items")
    for job in strikes.filter(arguments__has_key="numbers"):
        struck = items.filter(stimuli=job.arguments["pk"], number__in=job.arguments.pop("numbers"))
        job.arguments["articles"] = list(struck.values_list("article", flat=True))
        job.save()


class Migration(migrations.Migration):
    dependencies = [("stimuli", "0002_unread_parts"), ("iwproject", "0003_convert_log_and_jobs")]
    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
