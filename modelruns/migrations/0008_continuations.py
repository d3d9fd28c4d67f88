from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("modelruns", "0007_runs_by_kind"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="run",
            name="run_once",
        ),
        migrations.AddField(
            model_name="run",
            name="task",
            field=models.JSONField(help_text="What a run of continuations is asked: a `Task`.", null=True),
        ),
        migrations.AddField(
            model_name="shard",
            name="journal",
            field=models.JSONField(help_text="An API's replies so far, until the shard is finished.", null=True),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("task__isnull", True), ("words__isnull", True)),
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
