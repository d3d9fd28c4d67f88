"""Asking a model how likely given words are after each item.

A host is told which words there are for an item, in alphabetical order: never whose, how often, or in which cell.
"""

from collections.abc import Callable, Collection, Mapping

from django.db import transaction
from django.db.models import Q

from modelruns import names, runs
from modelruns.models import Run
from stimuli.models import StimulusSet


@transaction.atomic
def covering(
    stimuli: StimulusSet,
    model: str,
    kind: str,
    wanted: Mapping[int, Collection[str]],
    usable: Q,
    on_create: Callable[[Run], None],
) -> list[Run]:
    """The `usable` runs of this kind that have the words between them, with a new one for those that none has.

    `on_create` is given the new run in the same transaction, before anybody else can see it.
    """
    StimulusSet.objects.select_for_update().get(pk=stimuli.pk)
    model = names.canonical(model)
    runs.check_needs_no_instructions(model)
    stamp = names.stamp(model)
    found = list(stimuli.runs.filter(usable, kind_name=kind, model=model, stamp=stamp).order_by("pk"))
    missing = _missing_words(wanted, found)
    if not missing:
        return found

    run = Run(stimuli=stimuli, kind_name=kind, model=model, stamp=stamp, words=missing)
    # The new run uses the same weights and arithmetic as the model's first run on this set.
    earlier = (
        stimuli.runs.filter(model=model, stamp=stamp, untrained=False).exclude(precision="").order_by("pk").first()
    )
    if earlier:
        run.revision = earlier.revision
        run.precision = earlier.precision
        run.parameters = earlier.parameters
    runs.queue(run)
    on_create(run)
    return [*found, run]


def _missing_words(wanted: Mapping[int, Collection[str]], found: list[Run]) -> dict[str, list[str]]:
    """Return the wanted words that none of the runs has, in the form of `Run.words`."""
    asked = {(item, word) for run in found for item, words in (run.words or {}).items() for word in words}
    missing = {}
    for item in sorted(wanted, key=str):
        words = sorted(word for word in wanted[item] if (str(item), word) not in asked)
        if words:
            missing[str(item)] = words
    return missing
