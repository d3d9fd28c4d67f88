from django.db import migrations


class Migration(migrations.Migration):
    # The second of these reads the log under its old name.
    dependencies = [("iwproject", "0004_job_tally"), ("humanstudy", "0006_split_ledgers")]

    operations = [
        migrations.RenameModel("Entry", "LogLine"),
        migrations.AlterModelOptions(
            "logline", {"ordering": ["-pk"], "verbose_name": "log line", "verbose_name_plural": "log lines"}
        ),
    ]
