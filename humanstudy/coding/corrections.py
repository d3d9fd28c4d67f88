"""Corrections of answers. Whoever makes them sees no condition or participant, and the raw answers stay."""

from humanstudy.models import Study
from stimuli.models import StimulusSet
from stimuli.science import answers
from stimuli.science.counting import Counting


def targets_of(stimuli: StimulusSet) -> dict[int, str]:
    """Each item's target as it was typed, where it has one that an answer can match."""
    typed = stimuli.items.exclude(target="").values_list("number", "target")
    whole = stimuli.language_rules.whole
    return {item: target for item, target in typed if any(map(whole, answers.alternatives(target)))}


def counting_of(study: Study) -> Counting:
    """How the study counts its answers now."""
    corrections = {(None, variant): kept for variant, kept in study.spellings.items()}
    return Counting(study.language, study.unit, targets_of(study.stimuli), corrections)
