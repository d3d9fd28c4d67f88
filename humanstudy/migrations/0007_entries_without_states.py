from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0006_split_ledgers")]
    operations = [
        migrations.RemoveConstraint(model_name="payment", name="paid_says_when"),
        migrations.RemoveField(model_name="credential", name="payment_notes"),
        migrations.RemoveField(model_name="payment", name="batch"),
        migrations.RemoveField(model_name="payment", name="paid_at"),
        migrations.RemoveField(model_name="payment", name="paid_by"),
        migrations.RemoveField(model_name="payment", name="reference"),
        migrations.RemoveField(model_name="payment", name="sent_at"),
        migrations.RemoveField(model_name="payment", name="state"),
    ]
