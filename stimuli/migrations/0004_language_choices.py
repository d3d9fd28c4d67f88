from django.db import migrations, models

import stimuli.labels


class Migration(migrations.Migration):
    dependencies = [
        ("stimuli", "0003_strikes_name_articles"),
    ]

    operations = [
        migrations.AlterField(
            model_name="corpus",
            name="language",
            field=models.CharField(choices=stimuli.labels.language_choices, max_length=20, verbose_name="language"),
        ),
        migrations.AlterField(
            model_name="stimulusset",
            name="language",
            field=models.CharField(choices=stimuli.labels.language_choices, max_length=20, verbose_name="language"),
        ),
    ]
