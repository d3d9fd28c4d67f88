from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("modelruns", "0004_margins")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="kind_name",
            field=models.CharField(default="grid", help_text="A class in modelruns/kinds.", max_length=30),
            preserve_default=False,
        ),
    ]
