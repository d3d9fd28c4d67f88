"""Working with another survey tool: the prompts list by list, and its answers back."""

import io
from collections import defaultdict
from itertools import groupby

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext

from humanstudy import enrolment
from humanstudy.models import Participant, Study, Trial
from humanstudy.models.participant import ID_LENGTH
from humanstudy.science.lists import Cell
from humanstudy.trials import Layout
from iwproject import sheets
from iwproject.errors import Refusal
from stimuli.science import answers
from stimuli.science.design import NORMAL

COLUMNS = ["participant", "item", "window", "condition", "answer"]
MAX_BYTES = 50 * 2**20
MAX_ROWS = 500_000
NOT_INCLUDED = {"false", "no", "0"}

Answers = dict[str, dict[int, tuple[Cell, str, sheets.Row]]]


def prompts_by_list(study: Study) -> bytes:
    """An XLSX table with a row for each trial of each list."""
    layout = Layout(study)
    texts = dict(layout.prompts.values_list("pk", "text"))
    rows = (
        [number, *cell, texts[layout.prompt_id(cell)]]
        for number in range(1, study.lists + 1)
        for cell in layout.cells(number)
    )
    file = io.BytesIO()
    sheets.write_xlsx(file, {"prompts": (["list", "item", "window", "condition", "text"], rows)})
    return file.getvalue()


def import_responses(study: Study, data: bytes, name: str) -> int:
    """Store every row or none, and say how many were new. Rows that are stored already are passed over."""
    if len(data) > MAX_BYTES or len(rows := sheets.read(data, name, COLUMNS)) > MAX_ROWS:
        raise Refusal("{name} has more than 50 MB or 500,000 rows; split it.", name=name)
    if not rows:
        raise Refusal("{name} has no answers under its header.", name=name)
    layout = Layout(study)
    problems: dict[str, list[int]] = defaultdict(list)
    given = _read(layout, rows, problems)
    with transaction.atomic():
        study.lock()
        if study.simulated_from:
            raise Refusal("“{name}” is simulated and takes no real people; copy it first.", name=study.name)
        known = {person.recruiter_id: person for person in study.participants.exclude(recruiter_id="")}
        _drop_stored(study, given, known, problems)
        if problems:
            listed = "; ".join(f"{problem} ({_ranges(numbers)})" for problem, numbers in problems.items())
            raise Refusal("Nothing was imported from {name}. Mend these rows: {rows}.", name=name, rows=listed)
        return _store(layout, given, known)


def import_upload(study_id: int, upload: str, name: str) -> str:
    """A job. The uploaded file goes whatever happens, since a withdrawal would not reach it."""
    study, path = Study.objects.get(pk=study_id), settings.UPLOADS_DIR / upload
    try:
        import_responses(study, path.read_bytes(), name)
    finally:
        path.unlink(missing_ok=True)
    return study.get_absolute_url()


def _read(layout: Layout, rows: list[sheets.Row], problems: dict[str, list[int]]) -> Answers:
    study = layout.study
    given: Answers = defaultdict(dict)
    for row in rows:
        label, answer, condition = row.cells["participant"], row.cells["answer"], row.cells["condition"].casefold()
        item, window = _whole(row.cells["item"]), _whole(row.cells["window"])
        if condition == NORMAL and not row.cells["window"]:
            # The text is the same at every window, so the answers are dealt out over them.
            window = study.windows[(item + len(given)) % len(study.windows)]
        if not (0 < len(label) <= ID_LENGTH and label.isprintable()):
            problem = gettext("no usable participant")
        elif item not in layout.distances:
            problem = gettext("an item that the study does not have")
        elif window not in study.windows:
            problem = gettext("a window that the study does not have")
        elif condition not in layout.conditions:
            problem = gettext("a condition that the study does not have")
        elif answers.problem(answer, study.language, longest=answers.MAX_CHARACTERS):
            problem = gettext("an answer that is empty, starts with punctuation or is not in the study's language")
        elif item in given[label]:
            problem = gettext("a second answer of one participant to one item")
        else:
            given[label][item] = Cell(item, window, condition), answer, row
            continue
        problems[problem].append(row.number)
    return given


def _whole(text: str) -> int:
    text = text.removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _drop_stored(study: Study, given: Answers, known: dict[str, Participant], problems: dict[str, list[int]]) -> None:
    for label, person in known.items():
        if person.origin != Participant.Origin.IMPORTED:
            for *_, row in given.get(label, {}).values():
                problems[gettext("a participant who took part on this site")].append(row.number)
        if person.origin != Participant.Origin.IMPORTED or person.progress == Participant.Progress.WITHDRAWN:
            given.pop(label, None)
    trials = Trial.objects.filter(participant__study=study, participant__origin=Participant.Origin.IMPORTED)
    columns = ["participant__recruiter_id", "prompt__item__number", "prompt__window", "prompt__condition", "answer"]
    for label, item, *stored in trials.values_list(*columns):
        if again := given.get(label, {}).pop(item, None):
            cell, answer, row = again
            if stored != [None if cell.condition == NORMAL else cell.window, cell.condition, answer]:
                problems[gettext("not what was imported earlier for this participant and item")].append(row.number)


def _store(layout: Layout, given: Answers, known: dict[str, Participant]) -> int:
    study = layout.study
    list_of = {cell: number for number in range(1, study.lists + 1) for cell in layout.cells(number)}
    number = enrolment.next_number(study)
    new: list[Participant] = []
    trials = []
    for label, items in given.items():
        if not items:
            continue
        lists = {list_of[cell] for cell, _, row in items.values() if row.cells["window"]}
        person = known.get(label)
        if person is None:
            excluded = any(row.cells.get("included", "").casefold() in NOT_INCLUDED for *_, row in items.values())
            person = Participant(
                study=study,
                origin=Participant.Origin.IMPORTED,
                number=number + len(new),
                recruiter_id=label,
                list=min(lists) if len(lists) == 1 else None,
                excluded=excluded,
                progress=Participant.Progress.FINISHED,
                finished_at=timezone.now(),
            )
            new.append(person)
        elif lists - {person.list}:
            person.list = None
        for position, (cell, answer, _) in enumerate(items.values(), person.answered + 1):
            trials.append(layout.trial(person, position, cell, answer))
        person.steps = person.answered = person.answered + len(items)
        if person.pk:
            person.save()
    Participant.objects.bulk_create(new, batch_size=500)
    Trial.objects.bulk_create(trials, batch_size=2_000)
    return len(trials)


def _ranges(numbers: list[int]) -> str:
    """Such as “3, 7–9”."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
