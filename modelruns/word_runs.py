"""Asking a model how likely given words are after each item.

A host is told which words there are for an item, in alphabetical order: never whose, how often, or in which cell.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from modelruns import names
from modelruns.models import Run, first_state
from stimuli.models import StimulusSet


def of(stimuli: StimulusSet) -> QuerySet[Run]:
    return stimuli.runs.filter(words__isnull=False)


@transaction.atomic
def covering(
    stimuli: StimulusSet,
    model: str,
    wanted: Mapping[int, Collection[str]],
    usable: Q,
    on_create: Callable[[Run], None],
) -> list[Run]:
    """The `usable` runs that between them have all the words, with a new one for those that none of them has.

    `on_create` is given the new run in the same transaction, before anybody else can see it.
    """
    StimulusSet.objects.select_for_update().get(pk=stimuli.pk)
    work = {"model": (model := names.canonical(model)), "stamp": names.stamp(model)}
    runs = list(of(stimuli).filter(usable, **work).order_by("pk"))
    asked = {(item, word) for run in runs for item, words in (run.words or {}).items() for word in words}
    missing = {str(item): sorted(w for w in words if (str(item), w) not in asked) for item, words in wanted.items()}
    if missing := {item: words for item, words in sorted(missing.items()) if words}:
        # The same weights and arithmetic as before.
        settled = stimuli.runs.filter(untrained=False, **work).exclude(precision="").order_by("pk")
        alike: Any = next(iter(settled.values("revision", "precision", "parameters")[:1]), {})
        runs.append(
            stimuli.runs.create(**work, **alike, words=missing, items=stimuli.items.count(), state=first_state())
        )
        runs[-1].shards.create(first=1, last=runs[-1].items)
        on_create(runs[-1])
    return runs
