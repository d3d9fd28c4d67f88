from typing import Any

from django.db import migrations, models


def keep_units(apps: Any, schema_editor: Any) -> None:
    """Every Chinese study was counted by its first character."""
    apps.get_model("humanstudy", "Study").objects.filter(stimuli__language="zh").update(unit="character")


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0016_fillers_and_longer_answers")]

    operations = [
        migrations.AddField(
            "study",
            "unit",
            models.CharField(
                choices=[("character", "first character"), ("word", "first word"), ("answer", "whole answer")],
                default="word",
                max_length=10,
                verbose_name="count answers by",
            ),
        ),
        migrations.RunPython(keep_units),
    ]
