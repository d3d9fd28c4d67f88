"""The rows of items in a file, from all of its sheets that hold items."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from iwproject.errors import Refusal, noop
from iwproject.files import decoding, sheets
from stimuli.item_sheets import names
from stimuli.item_sheets.findings import Findings
from stimuli.languages import LANGUAGES
from stimuli.science import blanks

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 10 * 2**20, 20_000, 500
TURK_INPUT, TURK_ANSWER = "input.", "answer."


@dataclass(frozen=True)
class Table:
    """`columns` has each column's header as it was typed, by the key that it has in a row's cells.

    A row has the cells of its own sheet's columns. `repeated` are the keys whose header stands twice in a sheet.
    """

    name: str
    columns: dict[str, str]
    rows: list[sheets.Row]
    repeated: set[str] = field(default_factory=set)

    def key_of(self, header: str) -> str:
        key = names.column_key(header)
        if key not in self.columns:
            raise Refusal(
                "{name} has no column named {missing} (its columns: {found}).",
                name=self.name,
                missing=header,
                found=self.listed(list(self.columns)),
            )
        return key

    def listed(self, keys: list[str]) -> str:
        """The headers of these columns, for a message."""
        headers = [self.columns[key][:40] for key in keys]
        if len(headers) > 25:
            headers[20:-1] = ["…"]
        return ", ".join(headers)


def read_file(path: Path) -> bytes:
    """No more than is needed to see that a file is too large."""
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def open_sheets(data: bytes, name: str, language: str, encoding: str = "") -> list[sheets.Sheet]:
    if len(data) > MAX_BYTES:
        raise _wrong_size(name)
    encoding = encoding or decoding.suggested(data, LANGUAGES[language].code_page)
    found = sheets.read_whole(data, name, names.is_known, MAX_ROWS, encoding)
    if not any(sheet.rows for sheet in found):
        raise _wrong_size(name)
    return found


def _wrong_size(name: str) -> Refusal:
    return Refusal("{name} must have 1 to 20,000 rows and at most 10 MB.", name=name)


def table_of(name: str, found: list[sheets.Sheet], title: str, findings: Findings) -> Table:
    """The sheet with this title, or without one all sheets that hold items."""
    chosen = _named(name, found, title) if title else _holding_items(found)
    skipped = [sheet.title for sheet in found if sheet not in chosen]
    if skipped:
        read = ", ".join(sheet.title for sheet in chosen)
        findings.note(noop("Sheets read: {read}. Sheets skipped: {skipped}."), read=read, skipped=", ".join(skipped))

    if any(map(_lacks_header, chosen)):
        findings.note(noop("There is no header row, so the first row is read as an item."))
        chosen = [_with_header(name, sheet) if _lacks_header(sheet) else sheet for sheet in chosen]

    table = Table(name, {}, [])
    for sheet in chosen:
        keys = _add_columns(table, sheet)
        for number, cells in sheet.rows:
            own_cells = {key: cells[index] for index, key in keys.items()}
            table.rows.append(sheets.Row(number, own_cells, sheet.title if len(chosen) > 1 else ""))
    if not table.rows:
        raise _wrong_size(name)
    if all(any(key.startswith(prefix) for key in table.columns) for prefix in (TURK_INPUT, TURK_ANSWER)):
        findings.note(noop("This is a results file of Mechanical Turk, so only its Input columns are read."))
        table = _turk_inputs(table)
    if len(table.columns) > MAX_COLUMNS:
        raise Refusal("{name} has more than {most} columns; remove some.", name=name, most=MAX_COLUMNS)
    return table


def _named(name: str, found: list[sheets.Sheet], title: str) -> list[sheets.Sheet]:
    chosen = [sheet for sheet in found if names.folded(sheet.title) == names.folded(title)]
    if not chosen:
        titles = ", ".join(sheet.title for sheet in found) or "—"
        raise Refusal(
            "{name} has no sheet named {title} (its sheets: {titles}).", name=name, title=title, titles=titles
        )
    return chosen[:1]


def _holding_items(found: list[sheets.Sheet]) -> list[sheets.Sheet]:
    """All but helper sheets, which have a name such as Notes, or no column that is named like a text."""
    filled = [sheet for sheet in found if sheet.rows]
    candidates = [sheet for sheet in filled if not names.is_helper_sheet(sheet.title)] or filled
    return [sheet for sheet in candidates if any(map(names.is_text, sheet.header))] or candidates


def _lacks_header(sheet: sheets.Sheet) -> bool:
    """Whether the first row is an item: it has a sentence with a blank or after a number, or nothing but sentences."""
    cells = list(filter(None, sheet.header))
    longest = max(cells, key=names.length, default="")
    if names.length(longest) < names.SENTENCE_LENGTH or any(map(names.is_known, cells)):
        return False
    are_sentences = all(names.length(cell) >= names.SENTENCE_LENGTH and not names.is_text(cell) for cell in cells)
    return are_sentences or any(map(blanks.BLANK.search, cells)) or cells[0].isdecimal()


def _with_header(name: str, sheet: sheets.Sheet) -> sheets.Sheet:
    """The first row's longest cell shows which column has the texts."""
    longest = max(sheet.header, key=names.length)
    place = sheet.header.index(longest)
    before, after = sheet.header[:place], sheet.header[place + 1 :]
    # Other words than a number before it and a target after it may be the rest of a sentence that has a comma.
    if any(cell and not cell.isdecimal() for cell in before) or any(names.length(cell) > 1 for cell in after):
        raise Refusal("{name} seems to have no header row. Add one, with the word text above the sentences.", name=name)
    header = ["text" if cell == longest else "" for cell in sheet.header]
    number = sheet.rows[0][0] - 1 if sheet.rows else 1
    return sheets.Sheet(sheet.title, header, [(number, sheet.header), *sheet.rows])


def _add_columns(table: Table, sheet: sheets.Sheet) -> dict[int, str]:
    """Add the sheet's columns that have a name or a filled cell. Returns their keys by their places."""
    keys: dict[str, int] = {}
    for index, typed in enumerate(sheet.header):
        header = "".join(filter(str.isprintable, names.tidy(typed)))
        if not names.column_key(header):
            if not any(cells[index] for _number, cells in sheet.rows):
                continue
            header = f"column {index + 1}"
        while names.column_key(header) in keys:
            table.repeated.add(names.column_key(header))
            header = f"{header} ({index + 1})"
        keys[names.column_key(header)] = index
        table.columns.setdefault(names.column_key(header), header)
    return {index: key for key, index in keys.items()}


def _turk_inputs(results: Table) -> Table:
    """The distinct inputs that workers saw. `Input.sentence01` and `Input.sentence02` are two rows of `sentence`.

    Nothing about a worker is kept.
    """
    by_place: dict[int, dict[str, str]] = defaultdict(dict)
    for key in results.columns:
        if key.startswith(TURK_INPUT):
            name = key.removeprefix(TURK_INPUT)
            stem, place = names.numbered(name) or (name, 0)
            by_place[place][stem] = key
    # Inputs without a number, such as the name of a list, hold for the whole task.
    shared = by_place.pop(0, {})
    places = [shared | keys for keys in by_place.values()] or [shared]

    rows: dict[tuple[str, ...], sheets.Row] = {}
    for row in results.rows:
        for keys in places:
            cells = {stem: row.cells.get(key, "") for stem, key in keys.items()}
            if any(cells.values()):
                rows.setdefault(tuple(cells.values()), sheets.Row(row.number, cells, row.sheet))
        if len(rows) > MAX_ROWS:
            raise _wrong_size(results.name)
    return Table(results.name, {stem: stem for keys in places for stem in keys}, list(rows.values()))
