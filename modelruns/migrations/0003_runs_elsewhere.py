from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("modelruns", "0002_word_runs"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="frees_disk",
            field=models.BooleanField(
                default=False, help_text="A worker deletes the download when it is done with it."
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "waiting"),
                    ("running", "running"),
                    ("away", "scored elsewhere"),
                    ("done", "done"),
                    ("failed", "failed"),
                    ("cancelled", "cancelled"),
                ],
                db_index=True,
                default="waiting",
                max_length=10,
                verbose_name="state",
            ),
        ),
    ]
