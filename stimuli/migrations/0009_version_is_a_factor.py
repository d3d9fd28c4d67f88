from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("stimuli", "0008_item_identities")]

    operations = [migrations.RemoveField("item", "version")]
