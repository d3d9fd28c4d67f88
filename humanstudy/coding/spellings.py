"""Counting several spellings as one answer. Whoever decides sees no condition or window; the raw answers stay."""

from collections import Counter
from collections.abc import Mapping

from humanstudy.access import OWNER, action
from humanstudy.models import Study, Trial
from iwproject.actions import Actor, log
from iwproject.errors import Refusal
from stimuli.science.answers import unit


def units(study: Study) -> Counter[str]:
    """How often each was given, over the whole study."""
    given = Trial.objects.filter(participant__study=study, participant__number__isnull=False, kind=Trial.Kind.MAIN)
    return Counter(filter(None, (unit(answer, study.language) for answer in given.values_list("answer", flat=True))))


@action(OWNER)
def merge(actor: Actor, study: Study, changes: Mapping[str, str]) -> None:
    """Have each variant count as the unit beside it, or as itself again if that is empty."""
    spellings = dict(study.spellings)
    for variant, typed in changes.items():
        if unit(variant, study.language) != variant:
            raise Refusal("“{text}” is not one word or character.", text=variant[:40])
        spellings.pop(variant, None)
        if not typed.strip():
            continue
        if (kept := unit(typed, study.language)) is None or len(typed.split()) > 1 or len(typed) > 100:
            raise Refusal("“{text}” is not one word or character.", text=typed[:40])
        kept = spellings.get(kept, kept)
        if kept != variant:
            spellings = {other: kept if into == variant else into for other, into in spellings.items()}
            spellings[variant] = kept
    if spellings != study.spellings:
        study.spellings = spellings
        study.save(update_fields=["spellings"])
        log(actor, study, "Merged spellings: {count} in all", count=len(spellings))


def forget_unused(study: Study) -> None:
    """With the study locked: a variant that only somebody who withdrew had typed."""
    if study.spellings:
        given = units(study)
        study.spellings = {variant: kept for variant, kept in study.spellings.items() if variant in given}
        study.save(update_fields=["spellings"])
