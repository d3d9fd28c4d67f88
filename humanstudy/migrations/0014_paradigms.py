import hashlib
from pathlib import Path
from typing import Any

from django.db import migrations, models

import humanstudy.paradigms
from stimuli.science.answers import unit

WORDING = Path(__file__).parents[1] / "wording"
# The default debriefing of every study told of damaged contexts. These are its digests, with its language.
WINDOWED_DEBRIEFINGS = {
    "d1c70bab0d65b03c": "en",
    "6899b44e6e37c479": "es",
    "2355330632b7e691": "zh",
    "c38dcf90bcf156bf": "de",
}


def paradigm_and_measure(study: Any) -> tuple[str, str]:
    """A study of intact texts had the measure `js`, but computed these."""
    has_versions = bool(study.stimuli.settings.get("versions"))
    if study.conditions:
        return "windowed-factors" if has_versions else "boundary", study.measure
    if not has_versions:
        return "norms", "cloze"
    targets = study.stimuli.items.values_list("target", flat=True)
    has_targets = any(unit(target, study.stimuli.language) for target in targets)
    return "factors", "predictability" if has_targets else "entropy"


def name_paradigms(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("humanstudy", "Study").objects.all():
        study.paradigm, study.measure = paradigm_and_measure(study)
        study.declared = [{"statistic": "step"} | declared for declared in study.declared]
        if not study.conditions:
            study.declared = [declared | {"measure": study.measure} for declared in study.declared]
            language = WINDOWED_DEBRIEFINGS.get(hashlib.sha256(study.debriefing.encode()).hexdigest()[:16])
            if language:
                file = "factors/debriefing.md" if study.paradigm == "factors" else "debriefing.md"
                study.debriefing = (WORDING / language / file).read_text(encoding="utf-8").strip()
        study.save(update_fields=["paradigm", "measure", "declared", "debriefing"])


class Migration(migrations.Migration):
    dependencies = [("humanstudy", "0013_earnings")]

    operations = [
        migrations.RemoveField("study", "like_windows"),
        migrations.AddField(
            "study",
            "paradigm",
            models.CharField(
                choices=humanstudy.paradigms.choices, default="", max_length=30, verbose_name="kind of study"
            ),
            preserve_default=False,
        ),
        migrations.AlterField(
            "study",
            "measure",
            models.CharField(choices=humanstudy.paradigms.measure_choices, max_length=30, verbose_name="measure"),
        ),
        migrations.RunPython(name_paradigms),
    ]
