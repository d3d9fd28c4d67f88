from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from humanstudy.models.correction import digest_of
from stimuli.science import answers


def keep_spellings(apps: Any, schema_editor: Any) -> None:
    """A merged spelling is a correction for all items of one unit into another. Nobody recorded who merged it."""
    correction = apps.get_model("humanstudy", "Correction")
    for study in apps.get_model("humanstudy", "Study").objects.select_related("stimuli"):
        by_key = {answers.key(variant, study.stimuli.language): kept for variant, kept in study.spellings.items()}
        correction.objects.bulk_create(
            correction(study=study, answer=key, digest=digest_of(None, key), corrected=kept, made_at=None)
            for key, kept in by_key.items()
        )


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0018_coding")]

    operations = [
        migrations.CreateModel(
            "Correction",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "item",
                    models.PositiveIntegerField(
                        help_text="The identity that its versions share. None: all items.", null=True
                    ),
                ),
                (
                    "answer",
                    models.TextField(help_text="In lower case and without punctuation, as answers are compared."),
                ),
                ("digest", models.CharField(max_length=32)),
                ("corrected", models.TextField()),
                (
                    "made_by",
                    models.CharField(blank=True, help_text="Empty for a spelling that 0.3.0 merged.", max_length=150),
                ),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="corrections",
                        to="humanstudy.study",
                    ),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("study", "digest"), name="correction_once")]},
        ),
        migrations.RunPython(keep_spellings),
        migrations.RemoveField("study", "spellings"),
    ]
