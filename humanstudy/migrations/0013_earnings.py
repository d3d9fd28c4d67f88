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
        migrations.AlterField(
            "earning",
            "transfer",
            models.ForeignKey(
                help_text="The one that pays it in full.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="earnings",
                to="humanstudy.transfer",
            ),
        ),
    ]
