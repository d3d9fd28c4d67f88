"""Laying out a person's trials."""

import re
from itertools import pairwise
from operator import attrgetter

from django.db import connection
from django.db.models import QuerySet

from humanstudy import texts
from humanstudy.models import Participant, Study, Trial
from humanstudy.science import lists
from iwproject.errors import Refusal
from stimuli.models import Prompt
from stimuli.science import randomness
from stimuli.science.design import NORMAL

# In SQL, since `bulk_create` takes a third of an enrolment, and a crowd enrols one person at a time.
_COLUMNS = [field.attname for field in Trial._meta.concrete_fields if not field.primary_key]
_INSERT = f"""INSERT INTO humanstudy_trial ("{'", "'.join(_COLUMNS)}") VALUES ({", ".join(["%s"] * len(_COLUMNS))})"""
_VALUES = attrgetter(*_COLUMNS)


class Layout:
    """A study's lists, and the prompts behind their cells."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.conditions = study.shown_conditions
        self.prompts = Prompt.objects.filter(item__stimuli=study.stimuli_id, item__distance__in=study.distances)
        rows = list(self.prompts.values_list("item__number", "item__distance", "condition", "window", "pk"))
        self.distances = {item: distance for item, distance, *_ in rows}
        self._prompt_ids = {(item, condition, window): pk for item, _, condition, window, pk in rows}

    def cells(self, list_number: int) -> list[lists.Cell]:
        study, versions = self.study, self.study.stimuli.design.forms
        return lists.one(list_number, self.distances, study.windows or [None], self.conditions, study.trials, versions)

    def order(self, person: Participant) -> list[lists.Cell]:
        return lists.shuffled(self.cells(person.list or 1), self.study.stimuli.digest, person.number or person.token)

    def prompt_id(self, cell: lists.Cell) -> int:
        return self._prompt_ids[cell.item, cell.condition, None if cell.condition == NORMAL else cell.window]

    def trial(self, person: Participant, position: int, cell: lists.Cell, answer: str = "") -> Trial:
        return Trial(
            participant=person,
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
    checks = [line.split(" | ") for line in texts.template("checks", study.language).splitlines()]
    for index, chosen in enumerate(randomness.permutation(len(checks), "checks", person.token)[: study.checks]):
        text, expected = checks[chosen]
        check = Trial(participant=person, kind=Trial.Kind.CHECK, text=text, expected=expected)
        trials.insert(index + study.trials * (index + 1) // (study.checks + 1), check)
    passages = texts.template("practice", study.language).splitlines()[: study.practice]
    trials[:0] = [Trial(participant=person, kind=Trial.Kind.PRACTICE, text=text) for text in passages]
    for step, trial in enumerate(trials, 1):
        trial.step = step
    with connection.cursor() as cursor:
        cursor.executemany(_INSERT, list(map(_VALUES, trials)))


def discard(people: QuerySet[Participant]) -> None:
    """Delete the previews and simulated participants among `people`."""
    unreal = people.filter(origin__in=[Participant.Origin.PREVIEW, Participant.Origin.SIMULATED])
    Trial.objects.filter(participant__in=unreal).delete()
    unreal.delete()
