from typing import Any

from django.db import migrations


def name_kinds(apps: Any, schema_editor: Any) -> None:
    """Every run has been called a grid so far."""
    runs = apps.get_model("modelruns", "Run").objects
    runs.filter(stimuli__for_people=True).update(kind_name="answers")
    runs.filter(until__gt=0).update(kind_name="margin")
    runs.filter(words__isnull=False).update(kind_name="words")


def keep_errors_as_refusals(apps: Any, schema_editor: Any) -> None:
    """A refusal without values is shown as it stands, even if it has braces."""
    for run in apps.get_model("modelruns", "Run").objects.exclude(error="").only("error", "refusal"):
        if not run.refusal:
            run.refusal = [run.error, {}]
            run.save(update_fields=["refusal"])


class Migration(migrations.Migration):
    dependencies = [("modelruns", "0005_run_kinds")]

    operations = [migrations.RunPython(name_kinds), migrations.RunPython(keep_errors_as_refusals)]
