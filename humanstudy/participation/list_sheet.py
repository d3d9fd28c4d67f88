"""A study's lists as a sheet, for checking them or for running the study in another tool."""

from collections.abc import Iterator

from humanstudy.access import READERS, action
from humanstudy.models import Study
from humanstudy.participation.trials import Layout
from iwproject.actions import Actor, log
from iwproject.files import sheets
from stimuli.models import Prompt


@action(*READERS, locks=False)
def prompts_by_list(actor: Actor, study: Study) -> bytes:
    """An XLSX table with a row for each trial of each list: practice items, critical items, and then fillers."""
    layout = Layout(study)
    texts = dict(Prompt.objects.filter(item__stimuli=study.stimuli_id).values_list("pk", "text"))
    items = {item.number: item for item in study.stimuli.items.defer("words", "columns")}
    # These columns are there only if the study has something to put in them.
    optional = {
        "version": any(item.levels for item in items.values()),
        "kind": any(item.kind != item.Kind.CRITICAL for item in items.values()),
        "own_list": bool(layout.lists.own_names),
        "next_word": any(item.next_word for item in items.values()),
    }
    columns = ["list", "item", "window", "condition", "text", *(name for name, used in optional.items() if used)]

    def rows() -> Iterator[list[object]]:
        for number in range(1, study.lists + 1):
            for cell in (*layout.own_practice, *layout.cells(number), *layout.lists.fillers(number)):
                item = items[cell.item]
                row = {
                    "list": number,
                    "item": item.name,
                    "window": cell.window,
                    "condition": cell.condition,
                    "text": texts[layout.prompt_id(cell)],
                    "version": item.version,
                    "kind": item.kind,
                    "own_list": layout.lists.own_name(number),
                    "next_word": item.next_word,
                }
                yield [row[column] for column in columns]

    log(actor, study, "Exported the prompts by list")
    return sheets.workbook({"prompts": (columns, rows())})
