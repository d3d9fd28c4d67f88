from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0011_bounced_transfers")]

    operations = [
        migrations.AddField(
            model_name="study",
            name="statistic",
            field=models.CharField(
                choices=[
                    ("step", "step: the deficit falls faster at the boundary than elsewhere"),
                    ("drop", "drop: the deficit falls at the boundary at all"),
                ],
                default="step",
                max_length=10,
                verbose_name="statistic",
            ),
        ),
    ]
