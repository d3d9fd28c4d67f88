from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stimuli", "0005_planned_study"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="columns",
            field=models.JSONField(default=dict, help_text="What else items.csv says of it."),
        ),
        migrations.AddField(
            model_name="item",
            name="label",
            field=models.CharField(
                blank=True, help_text="The researcher's, in a set of their own items.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="version",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AlterField(
            model_name="item",
            name="number",
            field=models.PositiveIntegerField(help_text="From 1, in order of distance or of the sheet."),
        ),
    ]
