"""Laying out a person's trials."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet

from humanstudy.models import Participant, Study, Trial
from humanstudy.science import lists
from humanstudy.wording import translating
from iwproject.errors import Refusal
from iwproject.storage import staging
from stimuli.models import Prompt
from stimuli.science import randomness
from stimuli.science.design import NORMAL

# With its nine columns, within the 999 values that older builds of SQLite take.
AT_ONCE = 100


class Row(NamedTuple):
    """A new trial. Making a `Trial` and its SQL would take most of an enrolment, and a crowd enrols one at a time."""

    participant_id: int
    step: int = 0
    position: int | None = None
    prompt_id: int | None = None
    window: int | None = None
    answer: str = ""
    kind: str = Trial.Kind.MAIN.value
    text: str = ""
    expected: str = ""


def insert(rows: Iterable[Row]) -> None:
    """Many to a statement: after each, a thread must wait for its turn again, with the write lock held."""
    names, slots, left = '", "'.join(Row._fields), f"({', '.join(['%s'] * len(Row._fields))})", iter(rows)
    with connection.cursor() as cursor:
        while batch := list(islice(left, AT_ONCE)):
            statement = f'INSERT INTO humanstudy_trial ("{names}") VALUES {", ".join([slots] * len(batch))}'
            cursor.execute(statement, [value for row in batch for value in row])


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

    def trial(self, person: Participant, position: int, cell: lists.Cell, answer: str = "") -> Row:
        return Row(person.pk, position, position, self.prompt_id(cell), cell.window, answer)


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
    for index, chosen in enumerate(randomness.permutation(len(checks), "checks", person.token)[: study.checks]):
        text, expected = checks[chosen]
        check = Row(person.pk, kind=Trial.Kind.CHECK.value, text=text, expected=expected)
        trials.insert(index + study.trials * (index + 1) // (study.checks + 1), check)
    passages = translating.lines(study, "practice")[: study.practice]
    trials[:0] = [Row(person.pk, kind=Trial.Kind.PRACTICE.value, text=text) for text in passages]
    insert(trial._replace(step=step) for step, trial in enumerate(trials, 1))


def discard(people: QuerySet[Participant]) -> None:
    """Delete the previews and simulated participants among `people`."""
    unreal = people.filter(origin__in=[Participant.Origin.PREVIEW, Participant.Origin.SIMULATED])
    Trial.objects.filter(participant__in=unreal).delete()
    unreal.delete()


def discard_in_batches(study: Study) -> None:
    for batch in staging.batches(study.participants.values_list("pk", flat=True), lambda pk: 1 + study.trials / 3):
        with transaction.atomic():
            discard(study.participants.filter(pk__in=batch))
