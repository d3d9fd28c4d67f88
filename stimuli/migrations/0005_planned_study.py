from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stimuli", "0004_language_choices"),
    ]

    operations = [
        migrations.AddField(
            model_name="stimulusset",
            name="planned",
            field=models.JSONField(default=dict, help_text="The settings of the study that it was drawn for, if any."),
        ),
    ]
