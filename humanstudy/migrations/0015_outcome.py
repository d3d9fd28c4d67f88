from typing import Any

from django.db import migrations, models


def outcome_of(measure: str) -> str:
    """The target was the only outcome whose share could be tested."""
    return "target" if measure == "predictability" else ""


def name_outcomes(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("humanstudy", "Study").objects.all():
        study.outcome = outcome_of(study.measure)
        study.declared = [declared | {"outcome": outcome_of(declared["measure"])} for declared in study.declared]
        study.save(update_fields=["outcome", "declared"])


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0014_paradigms")]

    operations = [
        migrations.AddField(
            model_name="study",
            name="outcome",
            field=models.CharField(blank=True, max_length=200, verbose_name="outcome"),
        ),
        migrations.RunPython(name_outcomes),
    ]
