from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0010_translations")]

    operations = [
        migrations.AddField(
            model_name="transfer",
            name="needs_new_details",
            field=models.BooleanField(
                default=False, help_text="It bounced, and nobody has corrected or confirmed the payee's details since."
            ),
        ),
    ]
