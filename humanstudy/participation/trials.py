"""Laying out a person's trials."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from humanstudy.models import Participant, Study, Trial
from humanstudy.science import lists
from humanstudy.wording import translating
from iwproject.errors import Refusal
from iwproject.storage import staging
from stimuli.models import Prompt, StimulusSet
from stimuli.science import randomness
from stimuli.science.design import NORMAL

# Inserting a trial holds the write lock about as long as inserting this many small rows.
TRIAL_WEIGHT = 2


class _Frozen(NamedTuple):
    """Each text's distance by its number, each item's numbers, and each prompt's id."""

    distances: dict[int, int]
    items: list[list[int]]
    prompt_ids: dict[tuple[int, str, int | None], int]


@lru_cache(maxsize=8)
def _frozen(stimuli: StimulusSet, created: object, digest: str, distances: tuple[int, ...]) -> _Frozen:
    """A set that a study uses never changes. Its creation time and digest tell it from an earlier one with its id."""
    used = stimuli.items.filter(distance__in=distances)
    distance_of = dict(used.values_list("number", "distance"))
    versions = stimuli.versions().only(distance_of)
    items = sorted(versions.items.values(), key=lambda numbers: (distance_of[numbers[0]], numbers[0]))
    prompts = Prompt.objects.filter(item__in=used).values_list("item__number", "condition", "window", "pk")
    return _Frozen(distance_of, items, {(number, condition, window): pk for number, condition, window, pk in prompts})


class Layout:
    """A study's lists, and the prompts behind their cells."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.conditions = study.shown_conditions
        stimuli = study.stimuli
        frozen = _frozen(stimuli, stimuli.created_at, stimuli.digest, tuple(study.distances))
        self.distances, self._items, self._prompt_ids = frozen

    def cells(self, list_number: int) -> list[lists.Cell]:
        return lists.one(list_number, self._items, self.study.windows or [None], self.conditions, self.study.trials)

    def order(self, person: Participant) -> list[lists.Cell]:
        return lists.shuffled(self.cells(person.list or 1), self.study.stimuli.digest, person.number or person.token)

    def prompt_id(self, cell: lists.Cell) -> int:
        return self._prompt_ids[cell.item, cell.condition, None if cell.condition == NORMAL else cell.window]

    def trial(self, person: Participant, position: int, cell: lists.Cell, answer: str = "") -> Trial:
        """An unsaved main trial."""
        return Trial(
            participant_id=person.pk,
            step=position,
            position=position,
            prompt_id=self.prompt_id(cell),
            window=cell.window,
            answer=answer,
        )


def check_apart(study: Study) -> None:
    """No list may hold two items of which one shows the other's target. A key ends in its target's place."""
    layout = Layout(study)
    rows = study.stimuli.items.exclude(article=None).values_list("number", "article", "key")
    places = {item: (article, int(found[1])) for item, article, key in rows if (found := re.search(r"-(\d+)$", key))}
    for number in range(1, study.lists // study.cells + 1):
        shown = sorted((*places[cell.item], cell.item) for cell in layout.cells(number) if cell.item in places)
        for (article, place, one), (same, later, other) in pairwise(shown):
            if article == same and later - place <= study.stimuli.design.span:
                raise Refusal(
                    "Items {one} and {other} give each other's answer away; draw a new stimulus set.",
                    one=one,
                    other=other,
                )


def lay_out(person: Participant) -> None:
    """Store the practice trials, then the person's list in their own order, with the checks spread through it."""
    study = person.study
    layout = Layout(study)
    trials = [layout.trial(person, position, cell) for position, cell in enumerate(layout.order(person), 1)]
    checks = [line.split(" | ") for line in translating.lines(study, "checks")]
    chosen_checks = randomness.permutation(len(checks), "checks", person.token)[: study.checks]
    for checks_before, chosen in enumerate(chosen_checks):
        text, expected = checks[chosen]
        check = Trial(participant=person, kind=Trial.Kind.CHECK, text=text, expected=expected)
        main_trials_before = study.trials * (checks_before + 1) // (study.checks + 1)
        trials.insert(main_trials_before + checks_before, check)
    passages = translating.lines(study, "practice")[: study.practice]
    practice = [Trial(participant=person, kind=Trial.Kind.PRACTICE, text=text) for text in passages]
    trials = practice + trials
    for step, trial in enumerate(trials, 1):
        trial.step = step
    Trial.objects.bulk_create(trials)


def discard(people: QuerySet[Participant]) -> None:
    """Delete the previews and simulated participants among `people`."""
    unreal = people.filter(origin__in=[Participant.Origin.PREVIEW, Participant.Origin.SIMULATED])
    Trial.objects.filter(participant__in=unreal).delete()
    unreal.delete()


def discard_in_batches(study: Study) -> None:
    people = study.participants.values_list("pk", flat=True)
    for batch in staging.batches(people, lambda pk: 1 + study.trials / 3):
        with transaction.atomic():
            discard(study.participants.filter(pk__in=batch))
