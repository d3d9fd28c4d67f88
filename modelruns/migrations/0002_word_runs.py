from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("modelruns", "0001_initial"),
        ("stimuli", "0005_planned_study"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="run",
            name="run_once",
        ),
        migrations.AddField(
            model_name="run",
            name="words",
            field=models.JSONField(
                help_text="By item. A run with these gives their probabilities, and no more.", null=True
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("words__isnull", True)),
                fields=("stimuli", "model", "stamp", "untrained", "seeds", "samples", "asked_precision"),
                name="run_once",
            ),
        ),
    ]
