import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0012_declared_statistic")]

    operations = [
        migrations.RenameModel("Payment", "Earning"),
        migrations.AlterField(
            "earning",
            "participant",
            models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="earnings", to="humanstudy.participant"
            ),
        ),
    ]
