from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("humanstudy", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="restored_from",
            field=models.DateTimeField(
                blank=True,
                help_text="The time of the backup that was restored, until the ledger is checked.",
                null=True,
            ),
        ),
    ]
