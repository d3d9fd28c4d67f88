from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("humanstudy", "0007_entries_without_states"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="declared",
            field=models.JSONField(
                blank=True, default=list, help_text="The question at opening, and after each change."
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="excludes_flagged",
            field=models.BooleanField(default=False, verbose_name="leave out everybody who is flagged"),
        ),
        # Stored studies keep their numbers.
        migrations.AddField(
            model_name="study",
            name="like_windows",
            field=models.BooleanField(
                default=False, help_text="Off in studies whose step took the outer windows first."
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="like_windows",
            field=models.BooleanField(
                default=True, help_text="Off in studies whose step took the outer windows first."
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="measure",
            field=models.CharField(
                choices=[
                    ("js", "the paper's deficit (JS divergence between pooled answers)"),
                    ("surprisal", "surprisal of each answer under the reference model"),
                    ("log_odds", "log odds that each answer owes nothing to the context"),
                ],
                default="js",
                max_length=10,
                verbose_name="measure",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="reference",
            field=models.CharField(blank=True, max_length=500, verbose_name="reference model"),
        ),
        migrations.AddField(
            model_name="study",
            name="shows_normal",
            field=models.BooleanField(default=True, verbose_name="also show intact texts"),
        ),
        migrations.AddField(
            model_name="study",
            name="spellings",
            field=models.JSONField(blank=True, default=dict, help_text="The unit that each variant counts as."),
        ),
    ]
