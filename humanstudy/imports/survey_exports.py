"""A survey tool's wide export, as Qualtrics writes it: a row a person, and a column an item."""

import re
from collections.abc import Iterable

from iwproject.files import sheets

PERSON = ("responseid", "response_id", "participant")


def read(
    data: bytes, name: str, items: Iterable[tuple[str | int, str]], most: int, encoding: str
) -> sheets.Table | None:
    """As a row an answer; None for another kind of file. A column is an item's name, perhaps before `_Q5`."""
    columns, labels = (
        sheets.columns(data, name, encoding),
        {sheets.column_key(str(label)): str(label) for label, _ in items},
    )
    stems = {column: column if column in labels else re.sub(r"_q\d+$", "", column) for column in columns}
    asked = {column: labels[stem] for column, stem in stems.items() if stem in labels}
    if "answer" in columns or not (asked and (person := next((key for key in PERSON if key in columns), None))):
        return None
    table = sheets.read(data, name, [person], most, encoding)
    if sum(bool(row.cells[column]) for row in table.rows for column in asked) > most + 2 * len(asked):
        raise sheets.too_long(name, most)
    # Under its header, Qualtrics repeats it as questions and as ids.
    headers = next((n for n, row in enumerate(table.rows[:2], 1) if row.cells[person].startswith('{"ImportId"')), 0)
    rows = [
        sheets.Row(
            row.number,
            {"participant": row.cells[person], "item": label, "answer": row.cells[column]}
            | {"included": row.cells.get("finished", "")},
            row.sheet,
        )
        for row in table.rows[headers:]
        for column, label in asked.items()
        if row.cells[column]
    ]
    return sheets.Table(rows, table.unread)
