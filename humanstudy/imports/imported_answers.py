"""Working with another survey tool: the prompts list by list, and its answers back."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from humanstudy.access import OWNER, READERS, action
from humanstudy.imports import survey_exports
from humanstudy.models import Participant, Study, Trial
from humanstudy.models.participant import ID_LENGTH
from humanstudy.participation import enrolment
from humanstudy.participation.trials import TRIAL_WEIGHT, Layout
from humanstudy.science.lists import Cell
from iwproject import jobs
from iwproject.actions import Actor, log
from iwproject.errors import Refusal, noop
from iwproject.files import decoding, sheets
from iwproject.storage import staging
from stimuli.models import Prompt
from stimuli.science import answers
from stimuli.science.design import NORMAL

COLUMNS = ["participant", "item", "window", "condition", "answer"]
MAX_BYTES = 50 * 2**20
MAX_ROWS = 500_000
NOT_INCLUDED = {"false", "no", "0"}

Answers = dict[str, dict[int, tuple[Cell, str, sheets.Row]]]
Problems = dict[str, list[sheets.Row]]


class Imported(NamedTuple):
    added: int
    unread: list[str]
    unusable: int = 0

    def __str__(self) -> str:
        told = gettext("Added {count:,} answers.") if self.added else gettext("All these answers were there already.")
        sentences = [told.format(count=self.added)]
        if self.unusable:
            told = gettext("Of the file's answers, {count:,} are empty or start with no word.")
            sentences.append(told.format(count=self.unusable))
        if self.unread:
            sentences.append(gettext("Not read: {what}.").format(what=", ".join(self.unread)))
        return " ".join(sentences)


@action(*READERS, locks=False)
def prompts_by_list(actor: Actor, study: Study) -> bytes:
    """An XLSX table with a row for each trial of each list."""
    layout = Layout(study)
    texts = dict(Prompt.objects.filter(item__stimuli=study.stimuli_id).values_list("pk", "text"))
    names = study.stimuli.item_names()
    columns = ["list", "item", "window", "condition", "text"]
    if study.stimuli.versions().factors:
        columns.append("version")

    def row(list_number: int, cell: Cell) -> list[str | int | None]:
        item, version = names[cell.item]
        return [list_number, item, cell.window, cell.condition, texts[layout.prompt_id(cell)], version][: len(columns)]

    rows = (row(number, cell) for number in range(1, study.lists + 1) for cell in layout.cells(number))
    log(actor, study, "Exported the prompts by list")
    return sheets.workbook({"prompts": (columns, rows)})


@action(OWNER, locks=False)
def import_responses(actor: Actor, study: Study, data: bytes, name: str, encoding: str = "") -> Imported:
    """Store nothing unless every row is sound. Rows that are stored already are passed over.

    People are stored a few at a time, each of them whole, so an import that was cut short is finished by another.
    """
    layout = Layout(study)
    if len(data) > MAX_BYTES:
        raise Refusal("{name} has more than 50 MB or 500,000 rows; split it.", name=name)
    if not (table := _table(layout, data, name, encoding)).rows:
        raise Refusal("{name} has no answers under its header.", name=name)
    problems: Problems = defaultdict(list)
    given = _read(layout, table.rows, problems)
    unusable = sum(answers.unit(row.cells["answer"], study.language) is None for row in table.rows)
    if unusable == len(table.rows):
        raise Refusal("No answer in {name} is in the study's language.", name=name)
    _drop_stored(study.participants.exclude(recruiter_id=""), given, problems)
    sheets.refuse_faults(name, problems)

    store, design, added = Store(layout, given), study.design, 0
    for labels in staging.batches(given, lambda label: 1 + TRIAL_WEIGHT * len(given[label])):
        with transaction.atomic():
            study.lock()
            if study.simulated_from:
                raise Refusal("“{name}” is simulated and takes no real people; copy it first.", name=study.name)
            if study.design != design:
                raise Refusal("The design of “{name}” changed meanwhile; import the file again.", name=study.name)
            batch = {label: given[label] for label in labels}
            known = _drop_stored(
                study.participants.filter(recruiter_id__in=labels).exclude(recruiter_id=""), batch, problems
            )
            sheets.refuse_faults(name, problems)
            if (count := store.add(batch, known)) and not added:
                log(actor, study, "Uploaded answers from elsewhere")
            added += count
            jobs.tally(noop("It stored {total} answers before it stopped."), count)
    return Imported(added, table.unread, unusable)


def _table(layout: Layout, data: bytes, name: str, encoding: str) -> sheets.Table:
    """A row an answer. Version, window and condition are needed only where they vary."""
    versions = list(layout.study.stimuli.versions().by_name)
    levels = {"version": versions, "window": layout.study.windows, "condition": layout.conditions}
    varying = [column for column, own in levels.items() if len(own) > 1]
    encoding = encoding or decoding.suggested(data, layout.study.stimuli.language_rules.code_page)
    if not varying and (
        wide := survey_exports.read(data, name, layout.study.stimuli.item_names().values(), MAX_ROWS, encoding)
    ):
        return wide
    return sheets.read(data, name, ["participant", "item", *varying, "answer"], MAX_ROWS, encoding)


def _read(layout: Layout, rows: list[sheets.Row], problems: Problems) -> Answers:
    study = layout.study
    given: Answers = defaultdict(dict)
    numbers = {
        (str(item).casefold(), version.casefold()): n for n, (item, version) in study.stimuli.item_names().items()
    }
    versions = study.stimuli.versions()
    first_version = next(iter(versions.by_name))
    seen = set()
    for row in rows:
        label, answer = row.cells["participant"], row.cells["answer"]
        condition = row.cells.get("condition", layout.conditions[0]).casefold()
        named = row.cells["item"].casefold()
        version = (row.cells["version"] if versions.factors else first_version).casefold()
        item = numbers.get((named, version)) or numbers.get((str(_whole(named)), version), 0)
        typed = row.cells.get("window", str(study.windows[0]) if study.windows else "")
        window = _whole(typed)
        if not (0 < len(label) <= ID_LENGTH and label.isprintable()):
            problem = gettext("no usable participant")
        elif item not in layout.distances:
            problem = gettext("an item that the study does not have")
        elif window not in study.windows and (typed or condition != NORMAL):
            problem = gettext("a window that the study does not have")
        elif condition not in layout.conditions:
            problem = gettext("a condition that the study does not have")
        elif not answers.is_storable(answer):
            problem = gettext("an answer of over 200 characters, or with control characters")
        elif (label, versions.by_number[item].identity) in seen:
            problem = gettext("a second answer of one participant to one item")
        else:
            given[label][item] = Cell(item, window or None, condition), answer, row
            seen.add((label, versions.by_number[item].identity))
            continue
        problems[problem].append(row)
    return {label: dict(sorted(given[label].items())) for label in sorted(given, key=_in_natural_order)}


def _in_natural_order(label: str) -> tuple[str, str]:
    """P2 before P10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(ID_LENGTH), label), label


def _whole(text: str) -> int:
    text = text.removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _drop_stored(people: QuerySet[Participant], given: Answers, problems: Problems) -> dict[str, Participant]:
    """Returns `people` by their labels."""
    known = {person.recruiter_id: person for person in people}
    for label, person in known.items():
        if person.origin != Participant.Origin.IMPORTED:
            for *_, row in given.get(label, {}).values():
                problems[gettext("a participant who took part on this site")].append(row)
        if person.origin != Participant.Origin.IMPORTED or person.progress == Participant.Progress.WITHDRAWN:
            given.pop(label, None)
    trials = Trial.objects.filter(participant__in=people.filter(origin=Participant.Origin.IMPORTED))
    columns = ["participant__recruiter_id", "prompt__item__number", "prompt__window", "prompt__condition", "answer"]
    for label, item, *stored in trials.values_list(*columns):
        if again := given.get(label, {}).pop(item, None):
            cell, answer, row = again
            if stored != [None if cell.condition == NORMAL else cell.window, cell.condition, answer]:
                problems[gettext("not what was imported earlier for this participant and item")].append(row)
    return known


def _is_left_out(items: dict[int, tuple[Cell, str, sheets.Row]]) -> bool:
    return any(row.cells.get("included", "").casefold() in NOT_INCLUDED for *_, row in items.values())


class Store:
    """It gives a window to `normal` answers that have none: their text is the same at every window.

    Each gets the one at which its item has fewest. People who are left out are counted apart.
    """

    def __init__(self, layout: Layout, given: Answers) -> None:
        self.layout, self.study, self.windows = layout, layout.study, layout.study.windows
        self.list_of = {cell: number for number in range(1, self.study.lists + 1) for cell in layout.cells(number)}
        stored = Trial.objects.filter(participant__study=self.study, prompt__condition=NORMAL).exclude(answer="")
        self.counts = Counter(stored.values_list("participant__excluded", "prompt__item__number", "window"))
        known = dict(self.study.participants.values_list("recruiter_id", "excluded"))
        for label, items in given.items():
            excluded = known.get(label, _is_left_out(items))
            self.counts.update((excluded, *cell[:2]) for cell, *_ in items.values() if cell.condition == NORMAL)

    def _placed(self, cell: Cell, excluded: bool) -> Cell:
        if cell.window or not self.windows:
            return cell
        # Items begin at different windows, so that what does not divide is spread too.
        first = cell.item % len(self.windows)
        in_turn = self.windows[first:] + self.windows[:first]
        window = min(in_turn, key=lambda window: self.counts[excluded, cell.item, window])
        self.counts[excluded, cell.item, window] += 1
        return cell._replace(window=window)

    def add(self, given: Answers, known: dict[str, Participant]) -> int:
        number = enrolment.next_number(self.study)
        new: list[Participant] = []
        trials = []
        for label, items in given.items():
            if not items:
                continue
            lists = {self.list_of[cell] for cell, *_ in items.values() if cell in self.list_of}
            person = known.get(label)
            if person is None:
                person = Participant(
                    study=self.study,
                    origin=Participant.Origin.IMPORTED,
                    number=number + len(new),
                    recruiter_id=label,
                    list=min(lists) if len(lists) == 1 else None,
                    excluded=_is_left_out(items),
                    progress=Participant.Progress.FINISHED,
                    finished_at=timezone.now(),
                )
                new.append(person)
            elif lists - {person.list}:
                person.list = None
            for position, (cell, answer, _) in enumerate(items.values(), person.answered + 1):
                trials.append((person, position, self._placed(cell, person.excluded), answer))
            person.steps = person.answered = person.answered + len(items)
            if person.pk:
                person.save()
        Participant.objects.bulk_create(new)
        Trial.objects.bulk_create(self.layout.trial(*trial) for trial in trials)
        return len(trials)
