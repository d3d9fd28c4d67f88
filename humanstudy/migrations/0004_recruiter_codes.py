"""Prolific's four columns become one that any recruiter can use."""

from typing import Any

from django.db import migrations, models

import humanstudy.recruiters

CODES = ("prolific_study", "completion_code", "no_consent_code", "screen_out_code")


def gather(apps: Any, editor: Any) -> None:
    studies = apps.get_model("humanstudy", "Study").objects
    for row in studies.values("pk", *CODES):
        studies.filter(pk=row["pk"]).update(recruiter_codes={name: row[name] for name in CODES if row[name]})


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0003_erased_submissions")]
    operations = [
        migrations.AddField("study", "recruiter_codes", models.JSONField(blank=True, default=dict)),
        migrations.RunPython(gather, migrations.RunPython.noop),
        *(migrations.RemoveField("study", name) for name in CODES),
        migrations.AlterField(
            "study",
            "recruiter",
            models.CharField("who can take part", choices=humanstudy.recruiters.choices, default="link", max_length=30),
        ),
    ]
