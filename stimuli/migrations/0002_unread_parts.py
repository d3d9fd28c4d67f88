from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stimuli", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="corpus",
            name="unread",
            field=models.JSONField(
                default=list, help_text="The files, sheets and parts of JSON that were passed over."
            ),
        ),
    ]
