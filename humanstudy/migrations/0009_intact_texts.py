from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("humanstudy", "0008_declared_question"),
    ]

    operations = [
        migrations.AlterField(
            model_name="study",
            name="conditions",
            field=models.JSONField(blank=True, verbose_name="damaged conditions"),
        ),
        migrations.AlterField(
            model_name="study",
            name="windows",
            field=models.JSONField(blank=True, verbose_name="windows"),
        ),
    ]
