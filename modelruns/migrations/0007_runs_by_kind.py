from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("modelruns", "0006_convert_runs")]

    operations = [
        migrations.RemoveField(model_name="run", name="error"),
        migrations.RemoveConstraint(model_name="run", name="run_once"),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("words__isnull", True)),
                fields=(
                    "stimuli",
                    "kind_name",
                    "model",
                    "stamp",
                    "untrained",
                    "seeds",
                    "samples",
                    "asked_precision",
                    "until",
                ),
                name="run_once",
            ),
        ),
    ]
