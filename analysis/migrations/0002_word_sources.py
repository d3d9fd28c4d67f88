from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def link_existing_runs(apps: Any, schema_editor: Any) -> None:
    """Earlier versions pooled the words of all studies of a stimulus set, so a run may hold the answers of any."""
    Run, Study = apps.get_model("modelruns", "Run"), apps.get_model("humanstudy", "Study")
    WordSource = apps.get_model("analysis", "WordSource")
    for run_id, stimuli_id in Run.objects.filter(words__isnull=False).values_list("pk", "stimuli"):
        for study_id in Study.objects.filter(stimuli=stimuli_id).values_list("pk", flat=True):
            WordSource.objects.create(run_id=run_id, study_id=study_id)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial"), ("humanstudy", "0001_initial"), ("modelruns", "0002_word_runs")]

    operations = [
        migrations.CreateModel(
            name="WordSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="word_sources", to="modelruns.run"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="humanstudy.study"
                    ),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("run", "study"), name="word_source_once")]},
        ),
        migrations.RunPython(link_existing_runs, migrations.RunPython.noop),
    ]
