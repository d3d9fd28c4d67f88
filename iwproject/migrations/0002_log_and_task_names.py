"""The log gets a table of its own, and a job names its task and what it made instead of code and a page."""

import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("iwproject", "0001_initial"), ("admin", "0003_logentry_add_action_flag_choices")]
    operations = [
        migrations.RenameField("job", "function", "task"),
        migrations.RenameField("job", "result_url", "made"),
        migrations.AlterField(
            "job",
            "made",
            models.CharField(blank=True, help_text="A kind of thing and its key, such as study/7.", max_length=500),
        ),
        migrations.DeleteModel("Entry"),
        migrations.CreateModel(
            "Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.DateTimeField(default=django.utils.timezone.now, verbose_name="when")),
                ("kind", models.CharField(max_length=100)),
                ("subject_id", models.BigIntegerField()),
                ("subject", models.CharField(max_length=200)),
                ("template", models.TextField()),
                ("values", models.JSONField(default=dict)),
                ("user", models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")),
            ],
            options={"verbose_name": "log entry", "verbose_name_plural": "log entries", "ordering": ["-pk"]},
        ),
    ]
