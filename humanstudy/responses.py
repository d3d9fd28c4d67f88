"""What the analysis may know of a study: answers and people by number, without tokens, recruiter ids or payees."""

import hashlib
from collections import Counter
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from humanstudy import questions
from humanstudy.access import READERS, action
from humanstudy.models import INCLUDED, Participant, Study, Trial
from iwproject.actions import Actor, log

Progress = Participant.Progress


class Response(NamedTuple):
    """`list` is None for imported answers that follow no list; a measure is None where none was taken."""

    participant: int
    list: int | None
    position: int
    item: int
    window: int | None
    condition: str
    answer: str
    included: bool
    flagged: bool
    first_key_ms: int | None
    submit_ms: int | None
    pastes: int | None
    focus_losses: int | None


class Person(NamedTuple):
    number: int
    list: int | None
    origin: str
    progress: str
    inclusion: str
    consent_version: int | None
    duration_seconds: int | None
    flags: tuple[str, ...]
    background: dict[str, str]


def people(study: Study) -> QuerySet[Participant]:
    """Everybody but previews."""
    return study.participants.exclude(origin=Participant.Origin.PREVIEW)


def responses(study: Study, item: int | None = None) -> list[Response]:
    """The answered main trials, by participant and position; with `item`, only those of that item number."""
    rows = people(study).annotate(included=INCLUDED).values_list("pk", "number", "list", "included", "flags")
    who = {pk: ((number, list_), (bool(included), bool(flags))) for pk, number, list_, included, flags in rows}
    trials = Trial.objects.filter(participant__study=study, kind=Trial.Kind.MAIN)
    trials = trials.filter(~Q(answer="") | Q(participant__origin=Participant.Origin.IMPORTED))
    if item is not None:
        trials = trials.filter(prompt__item__stimuli=study.stimuli_id, prompt__item__number=item)
    columns = ["participant", "position", "prompt__item__number", "window", "prompt__condition", "answer"]
    found = [
        Response._make(who[row[0]][0] + row[1:6] + who[row[0]][1] + row[6:])
        for row in trials.values_list(*columns, *Response._fields[-4:])
        if row[0] in who
    ]
    return sorted(found, key=lambda response: (response.participant, response.position))


def fingerprint(study: Study) -> str:
    """Changes whenever the included people, their flags or their answers do: a stored answer is never edited."""
    included = study.participants.filter(INCLUDED).order_by("number").values_list("token", "flags", "answered")
    return hashlib.sha256(repr(list(included)).encode()).hexdigest()


def flow(study: Study) -> dict[str, int]:
    """How many consented, and where they are now. Each person is in exactly one of the other counts."""
    groups = people(study).annotate(included=Q(INCLUDED)).values_list("progress", "excluded", "included")
    counts: Counter[str] = Counter()
    for progress, excluded, included, count in groups.annotate(Count("pk")):
        if excluded and progress not in (Progress.WITHDRAWN, Progress.SCREENED_OUT):
            counts["excluded"] += count
        elif progress == Progress.FINISHED:
            counts["included" if included else "surplus"] += count
        else:
            counts[Progress.DROPPED if progress == Progress.STOPPED else progress] += count
    names = ["in progress", "dropped out", "withdrawn", "screened out", "excluded", "surplus", "included"]
    return {"consented": counts.total()} | {name: counts[name] for name in names}


def participants(study: Study) -> list[Person]:
    asked = [question.text for question in questions.parse(study.questions)]
    versions = dict(study.consents.values_list("pk", "version"))
    return [
        Person(
            person.number or 0,
            person.list,
            person.origin,
            person.progress,
            person.inclusion.value,
            versions.get(person.consent_id or 0),
            round(person.duration.total_seconds()) if person.duration else None,
            tuple(person.flags.split()),
            # PostgreSQL does not keep the order of a JSON object.
            {text: person.background[text] for text in asked if text in person.background},
        )
        for person in people(study).order_by("number")
    ]


@action(*READERS, locks=False)
def export_people(actor: Actor, study: Study) -> list[Person]:
    log(actor, study, "Exported participants through the API")
    return participants(study)


@action(*READERS, locks=False)
def export_answers(actor: Actor, study: Study) -> list[dict[str, Any]]:
    log(actor, study, "Exported answers through the API")
    names, origin = study.stimuli.item_names(), "simulated" if study.simulated_from else "human"
    return [row._asdict() | {"origin": origin, "version": names[row.item][1]} for row in responses(study)]
