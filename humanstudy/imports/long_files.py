"""Files with a row for each answer, and the logs of PCIbex, jsPsych and Gorilla, which have one for each event."""

import hashlib
import re
from collections.abc import Sequence

from humanstudy.imports.choices import Choices
from humanstudy.imports.plans import Plan, Slot
from humanstudy.imports.tables import Table, fields_of

# The jsPsych plugins in which nobody types a text.
_UNTYPED = re.compile(
    r"(keyboard|button|slider|audio|video)-response|likert|multi-|instructions|preload|fullscreen|call-function"
    r"|browser-check|external-html|chinrest|resize|pipe"
)
_TYPED_IN_GORILLA = re.compile(r"(?i)text.?(entry|area|input|box)")


def is_long(table: Table, choices: Choices) -> bool:
    return bool(choices.item) or _is_log(table) or table.find("item") is not None


def _is_log(table: Table) -> bool:
    return table.is_pcibex or table.find("trialtype", "eventindex") is not None


def plan(table: Table, choices: Choices, tables: Sequence[Table]) -> Plan:
    """It has no slot if the table lacks the item column or the answer column. `tables` are all those of the file."""
    made = Plan(table, is_long=True)
    item = table.named(choices.item or "item")
    answer = table.named(choices.answer) if choices.answer else usual_answer_column(table)
    if item is None or answer is None:
        return made
    made.slots = [Slot(answer, item_column=item)]
    if table.is_pcibex:
        _for_pcibex(made, answer, tables)
    elif table.find("eventindex") is not None:
        _for_gorilla(made, answer)
    elif table.find("trialindex", "timeelapsed") is not None or _has_plugin_names(table):
        _for_jspsych(made, answer)
    return made


def usual_answer_column(table: Table) -> int | None:
    """In a log, a column named `answer` comes from the researcher's spreadsheet, and holds the expected one."""
    if table.is_pcibex:
        return table.find("value", "fieldvalue")
    if _is_log(table):
        return table.find("response", "responses", "answer")
    return table.find("answer", "response")


def _has_plugin_names(table: Table) -> bool:
    column = table.find("trialtype")
    return column is not None and any(kind.startswith(("survey", "cloze")) for kind in table.values(column))


def _for_pcibex(made: Plan, answer: int, tables: Sequence[Table]) -> None:
    """A text box logs its first key, each Enter and its final text. Any other column is repeated in a trial's rows."""
    table = made.table
    kind, event = table.find("pennelementtype"), table.find("parameter")
    element = table.find("pennelementname", "fieldname")
    # A person is known by the time of their results and a hash of their address, which must not be stored.
    made.session = lambda _number, cells: hashlib.sha256(f"{cells[0]} {cells[1]}".encode()).hexdigest()[:8]
    is_value = table.keys[answer] in ("value", "fieldvalue")
    if kind is None or event is None:
        made.is_answer = lambda cells: element is None or cells[element] != "_REACTION_TIME_"
    elif is_value:
        wanted = _logged_answer(tables)
        made.is_answer = lambda cells: (cells[kind], cells[event]) == wanted
    else:
        value = table.find("value")
        made.is_answer = lambda cells: cells[event] == "_Trial_" and value is not None and cells[value] == "End"
    if is_value and element is not None:
        made.fields = lambda cells: {cells[element]: cells[answer]}


def _logged_answer(tables: Sequence[Table]) -> tuple[str, str] | None:
    """The type of element and the event that hold the answers, which depends on what the experiment logs."""
    for wanted in (("TextInput", "Final"), ("TextInput", "EnterReturn"), ("Var", "Final")):
        for table in tables:
            kind, event = table.find("pennelementtype"), table.find("parameter")
            if kind and event and any((cells[kind], cells[event]) == wanted for _number, cells in table.rows):
                return wanted
    return None


def _for_gorilla(made: Plan, answer: int) -> None:
    """The first task builder names the type of each zone. The second has a type of response, and a component."""
    table = made.table
    zone, kind = table.find("zonetype", "componentname"), table.find("responsetype")
    name = table.find("objectname", "zonename")
    zones = table.values(zone) if zone is not None else set()
    typed = set(filter(_TYPED_IN_GORILLA.search, zones))

    def is_answer(cells: list[str]) -> bool:
        # A file of the first task builder may have an empty column for the type of response.
        is_response = kind is None or cells[kind] in ("response", "")
        return is_response and (zone is None or not zones or cells[zone] in typed)

    made.is_answer = is_answer
    if name is not None:
        made.fields = lambda cells: {cells[name]: cells[answer]}


def _for_jspsych(made: Plan, answer: int) -> None:
    """A survey's response is a JSON object, and that of the cloze plugin a list. Each person's trials count from 0."""
    table = made.table
    kind, index = table.find("trialtype"), table.find("trialindex")
    is_response = table.keys[answer] in ("response", "responses")

    def is_answer(cells: list[str]) -> bool:
        is_typed = kind is None or not _UNTYPED.search(cells[kind])
        return is_typed or (not is_response and bool(cells[answer]))

    made.is_answer = is_answer
    made.fields = lambda cells: fields_of("" if cells[answer] == "null" else cells[answer])
    if index is not None:
        sessions = _sessions(table, index)
        made.session = lambda number, _cells: sessions[number]


def _sessions(table: Table, index: int) -> dict[int, str]:
    """For each row, a digest of all the rows of its run of the experiment, whose times no other run shares."""
    runs: list[list[tuple[int, list[str]]]] = []
    last = None
    for row in table.rows:
        trial = int(row[1][index][:9]) if row[1][index].isdecimal() else last
        if last is None or trial is None or trial < last or trial == 0:
            runs.append([])
        runs[-1].append(row)
        last = trial
    sessions: dict[int, str] = {}
    for run in runs:
        content = repr([sorted(filter(None, cells)) for _number, cells in run])
        digest = hashlib.sha256(content.encode()).hexdigest()[:12]
        sessions.update((number, digest) for number, _cells in run)
    return sessions
