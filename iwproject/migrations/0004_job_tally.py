from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("iwproject", "0003_convert_log_and_jobs")]

    operations = [
        migrations.AddField(
            model_name="job",
            name="tally",
            field=models.JSONField(default=list, help_text="What it has done so far, as [sentence, values, total]."),
        ),
    ]
