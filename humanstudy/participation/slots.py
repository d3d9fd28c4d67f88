"""Places on the lists. Slot s is on list s % lists + 1, so full lists differ by at most one person.

Every function here is called with the study locked.
"""

from collections import Counter

from django.db.models import Count, Max, QuerySet

from humanstudy.models import Participant, Study

Origin = Participant.Origin


def _holders(study: Study) -> QuerySet[Participant]:
    return study.participants.filter(slot__isnull=False)


def list_of(study: Study, slot: int) -> int:
    return slot % study.lists + 1


def quota(study: Study, list_number: int) -> int:
    """How many included people a list is to have."""
    return len(range(list_number - 1, study.size, study.lists))


def free(study: Study) -> list[int]:
    held = set(_holders(study).values_list("slot", flat=True))
    return [slot for slot in range(study.size) if slot not in held]


def is_full(study: Study) -> bool:
    return _holders(study).count() >= study.size


def for_newcomer(study: Study) -> int:
    """A free slot on the emptiest list of a study that is not full."""
    held = _holders(study).aggregate(count=Count("slot"), last=Max("slot", default=-1))
    if held["count"] == held["last"] + 1:
        # The held slots have no gap, so the next one is free and a large study's slots need not be read.
        return held["count"]
    slots = free(study)
    room = Counter(slot % study.lists for slot in slots)
    return max(slots, key=lambda slot: room[slot % study.lists])


def promote(study: Study) -> None:
    """Give free slots to people on the same list who have none: finishers, earliest first, then those in progress."""
    waiting = study.participants.filter(slot=None, excluded=False, origin__in=[Origin.REAL, Origin.SIMULATED])
    finished = waiting.filter(progress=Participant.Progress.FINISHED).order_by("finished_at", "pk")
    active = waiting.filter(progress=Participant.Progress.ACTIVE).order_by("pk")
    people = [*finished, *active]
    if not people:
        return
    slots = free(study)
    for person in people:
        slot = next((slot for slot in slots if list_of(study, slot) == person.list), None)
        if slot is not None:
            slots.remove(slot)
            Participant.objects.filter(pk=person.pk).update(slot=slot)
