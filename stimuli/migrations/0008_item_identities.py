from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models import F


def identify_items(apps: Any, schema_editor: Any) -> None:
    """The versions of an item followed each other, and every item had them all."""
    for stimuli in apps.get_model("stimuli", "StimulusSet")._base_manager.all():
        count = len(stimuli.settings.get("versions", [])) or 1
        stimuli.items.update(identity=(F("number") - 1) / count + 1)
        for version in set(stimuli.items.exclude(version="").values_list("version", flat=True)):
            stimuli.items.filter(version=version).update(levels={"version": version})


def release_own_items(apps: Any, schema_editor: Any) -> None:
    """The texts of a researcher's own items were also kept as a corpus. It stays if a set was drawn from it."""
    sets = apps.get_model("stimuli", "StimulusSet")._base_manager
    for stimuli in sets.filter(preset="own"):
        corpus = stimuli.corpus
        stimuli.items.update(article=None)
        sets.filter(pk=stimuli.pk).update(corpus=None, random_from=corpus.filters.get("random_from", ""))
        if not sets.filter(corpus=corpus).exists():
            corpus.delete()


class Migration(migrations.Migration):
    dependencies = [("stimuli", "0007_staged")]

    operations = [
        migrations.AddField(
            "item",
            "identity",
            models.PositiveIntegerField(default=0, help_text="From 1. The versions of one item share it."),
            preserve_default=False,
        ),
        migrations.AddField("item", "levels", models.JSONField(default=dict, help_text="Its level of each factor.")),
        migrations.AlterField(
            "item",
            "article",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="items", to="stimuli.article"
            ),
        ),
        migrations.AlterField(
            "stimulusset",
            "corpus",
            models.ForeignKey(
                help_text="None for the researcher's own items.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="stimulus_sets",
                to="stimuli.corpus",
                verbose_name="corpus",
            ),
        ),
        migrations.AddField(
            "stimulusset",
            "random_from",
            models.TextField(blank=True, help_text="The name of the corpus that gave own items their random words."),
        ),
        migrations.RunPython(identify_items),
        migrations.RunPython(release_own_items),
    ]
