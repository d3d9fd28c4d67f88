import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("humanstudy", "0015_outcome"),
    ]

    operations = [
        migrations.AlterField(
            model_name="study",
            name="longest",
            field=models.PositiveSmallIntegerField(
                default=6,
                validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(200)],
                verbose_name="longest answer",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="practice",
            field=models.PositiveSmallIntegerField(
                default=0,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(2000),
                ],
                verbose_name="practice trials",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="trials",
            field=models.PositiveSmallIntegerField(
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(2000),
                ],
                verbose_name="trials per person",
            ),
        ),
        migrations.AlterField(
            model_name="trial",
            name="kind",
            field=models.CharField(
                choices=[
                    ("main", "main"),
                    ("filler", "filler"),
                    ("practice", "practice"),
                    ("check", "attention check"),
                ],
                default="main",
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="trial",
            name="position",
            field=models.PositiveIntegerField(help_text="From 1, over main trials and fillers.", null=True),
        ),
        migrations.AlterField(
            model_name="trial",
            name="text",
            field=models.TextField(blank=True, help_text="What a built-in practice trial or an attention check shows."),
        ),
    ]
