"""Filling a study with answers that a model gave."""

from collections.abc import Callable

from django.db import transaction
from django.utils import timezone

from humanstudy import slots, trials
from humanstudy.models import Participant, Study, Trial
from iwproject.actions import Actor, log
from iwproject.errors import Refusal


def check_fillable(study: Study) -> None:
    if study.participants.filter(origin__in=[Participant.Origin.REAL, Participant.Origin.IMPORTED]).exists():
        raise Refusal("“{name}” has real participants; copy it and simulate the copy.", name=study.name)


def fill(actor: Actor, study: Study, source: str, answer: Callable[[list[tuple[int, str, int]]], list[str]]) -> None:
    """Replace the study's simulated participants with `size` new ones, and mark it simulated for good.

    `answer` is called once, with every trial's (item number, condition, window), and before the transaction
    starts: a slow model must not keep other studies' participants waiting for the database.
    """
    check_fillable(study)
    layout = trials.Layout(study)
    people = [
        Participant(
            study=study,
            origin=Participant.Origin.SIMULATED,
            number=slot + 1,
            slot=slot,
            list=slots.list_of(study, slot),
            progress=Participant.Progress.FINISHED,
            steps=study.trials,
            answered=study.trials,
            finished_at=timezone.now(),
        )
        for slot in range(study.size)
    ]
    asked = [(person, position, cell) for person in people for position, cell in enumerate(layout.order(person), 1)]
    answers = answer([(cell.item, cell.condition, cell.window or 0) for _, _, cell in asked])
    rows = [layout.trial(*trial, text) for trial, text in zip(asked, answers, strict=True)]
    design = _design(study)
    with transaction.atomic():
        study.lock()
        check_fillable(study)
        if _design(study) != design:
            raise Refusal("The design of “{name}” changed meanwhile; simulate it again.", name=study.name)
        trials.discard(study.participants.all())
        Participant.objects.bulk_create(people, batch_size=500)
        Trial.objects.bulk_create(rows, batch_size=2_000)
        study.simulated_from, study.state = source, Study.State.CLOSED
        study.save(update_fields=["simulated_from", "state"])
        log(actor, study, "Simulated from {model}", model=source)


def _design(study: Study) -> tuple[object, ...]:
    return study.size, study.trials, study.distances, study.windows, study.conditions
