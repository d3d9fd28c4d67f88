"""Laying out a person's trials."""

import re
from functools import lru_cache
from itertools import pairwise

from django.db import transaction
from django.db.models import QuerySet

from humanstudy.models import Participant, Study, Trial
from humanstudy.science import lists
from humanstudy.wording import translating
from iwproject.errors import Refusal
from iwproject.storage import staging
from stimuli.models import Prompt
from stimuli.science import randomness
from stimuli.science.design import NORMAL


@lru_cache(maxsize=8)
def _frozen(stimuli: int, created: object, digest: str, distances: tuple[int, ...]) -> tuple[dict, dict]:
    """Each item's distance and each prompt's id. A set that a study uses never changes."""
    prompts = Prompt.objects.filter(item__stimuli=stimuli, item__distance__in=distances)
    rows = list(prompts.values_list("item__number", "item__distance", "condition", "window", "pk"))
    return {item: distance for item, distance, *_ in rows}, {(item, c, w): pk for item, _, c, w, pk in rows}


class Layout:
    """A study's lists, and the prompts behind their cells."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.conditions = study.shown_conditions
        stimuli = study.stimuli
        self.distances, self._prompt_ids = _frozen(stimuli.pk, stimuli.created_at, stimuli.digest, (*study.distances,))

    def cells(self, list_number: int) -> list[lists.Cell]:
        study, versions = self.study, self.study.stimuli.design.forms
        return lists.one(list_number, self.distances, study.windows or [None], self.conditions, study.trials, versions)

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
    layout, rows = Layout(study), study.stimuli.items.values_list("number", "article", "key")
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
    for batch in staging.batches(study.participants.values_list("pk", flat=True), lambda pk: 1 + study.trials / 3):
        with transaction.atomic():
            discard(study.participants.filter(pk__in=batch))
