"""Tables as people really save them, and tables that a spreadsheet opens unharmed."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, islice, product, zip_longest
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import openpyxl
from openpyxl.cell import WriteOnlyCell

from iwproject.errors import Refusal
from iwproject.files import archives
from iwproject.files.decoding import decode, suggested

SEPARATORS = ",;\t|"
# Of a table without a header. Under one, trying the second would only hide a stray quotation mark.
QUOTES = "\"'"
HEADER_WITHIN = 20
RANGES_TOLD = 200
# Empty rows and cells count too. A spreadsheet has 1,048,576 rows.
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 1_100_000, 10_000, 10_000_000
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# Text that begins with apostrophes before a formula gets one more too, or it could not be told from the formula.
_FORMULA = re.compile(r"'*\s*[-=+@]")

Cells = Iterator[list[str]]

csv.field_size_limit(2**30)


@dataclass(frozen=True, slots=True)
class Row:
    """`number` is the row that a spreadsheet shows; `cells` are stripped text by `column_key`.

    `sheet` is named only where a workbook has rows on several.
    """

    number: int
    cells: dict[str, str]
    sheet: str = ""

    @property
    def place(self) -> str:
        return f"{self.sheet}!{self.number}" if self.sheet else str(self.number)


class _Miscut(Refusal):
    """Text that makes no sense under one separator, and may under another."""


class Table(NamedTuple):
    """`unread` names the sheets that hold something, but not the needed columns."""

    rows: list[Row]
    unread: list[str]


def refuse_faults(name: str, faults: Mapping[str, list[Row]]) -> None:
    """All at once, each with its rows, if there are any."""
    if faults:
        listed = "; ".join(f"{fault} ({_ranges(rows)})" for fault, rows in faults.items())
        raise Refusal("Nothing was imported from {name}. Mend these rows: {rows}.", name=name, rows=listed)


def _ranges(rows: list[Row]) -> str:
    """Such as “3, 7–9”, with the sheet if there are several."""
    ordered = enumerate(sorted(rows, key=lambda row: (row.sheet, row.number)))
    runs = [
        [row for _, row in run] for _, run in groupby(ordered, lambda pair: (pair[1].sheet, pair[1].number - pair[0]))
    ]
    told = [f"{run[0].place}–{run[-1].number}" if len(run) > 1 else run[0].place for run in runs[:RANGES_TOLD]]
    return ", ".join(told + ["…"] * (len(runs) > RANGES_TOLD))


def column_key(header: str) -> str:
    """`Payee Name`, `payee_name` and ` PAYEE-NAME ` are one column."""
    return "_".join(header.casefold().replace("_", " ").replace("-", " ").split())


def read(
    data: bytes, name: str, needed: Collection[str | Sequence[str]], most: int = MAX_ROWS, encoding: str = ""
) -> Table:
    """The filled rows under the header of a CSV or TSV file, or of each sheet of an XLSX file.

    The header is the first row that has every `needed` column (a sequence stands for any one of its names),
    so neither a title above it nor the separator has to be guessed. Reading stops at the first row too many.
    """
    choices = [[names] if isinstance(names, str) else names for names in needed]
    found, unread, left = {}, [], most
    for sheet, cuts in _sheets(data, name, most, encoding):
        place = f"{name} ({sheet})" if sheet else name
        if table := _under_header(place, cuts(), choices, left + 1):
            found[sheet], left = table, left - len(table[1])
            if left < 0:
                raise too_long(name, most)
        elif any(any(cells) for table in cuts() for cells in _top(table, None)):
            unread.append(place)
    if not found:
        offered = columns(data, name, encoding)
        raise Refusal(
            "{name} has no column named {missing} (its columns: {found}).",
            name=name,
            missing=", ".join(_missing(offered, choices)),
            found=", ".join(offered[:20]) or "—",
        )
    several = sum(bool(rows) for _, rows in found.values()) > 1
    return Table([row for sheet, (keys, own) in found.items() for row in _keyed(keys, own, sheet * several)], unread)


def _keyed(keys: Sequence[str], body: Iterable[tuple[int, Sequence[str]]], sheet: str) -> Iterator[Row]:
    return (Row(number, dict(zip_longest(keys, cells[: len(keys)], fillvalue="")), sheet) for number, cells in body)


def read_by_number(data: bytes, name: str, column: int, most: int, encoding: str = "") -> Table:
    """A table without a header, whose columns are named by their numbers from 1."""
    rows: list[Row] = []
    for sheet, cuts in _sheets(data, name, most, encoding):
        fitting = {
            index: top for index, top in enumerate(map(_even_top, cuts(QUOTES))) if top and len(top[0]) >= column
        }
        if fitting:
            # The right way to cut leaves neither separators nor quotes in the cells.
            best = min(fitting, key=lambda index: sum(map(len, chain(*fitting[index]))))
            keys = [str(number + 1) for number in range(len(fitting[best][0]))]
            body = islice(_body(name, keys, enumerate(next(islice(cuts(QUOTES), best, None)), 1)), most + 1 - len(rows))
            rows += _keyed(keys, body, sheet)
    if len(rows) > most:
        raise too_long(name, most)
    if not rows:
        raise Refusal("The rows of {name} do not all have a column {column}.", name=name, column=column)
    return Table(rows, [])


def width(data: bytes, name: str, encoding: str = "") -> int:
    """How many columns a table without a header may have."""
    tops = (_even_top(table) for _, cuts in _sheets(data, name, MAX_ROWS, encoding) for table in cuts(QUOTES))
    return max((len(top[0]) for top in tops if top), default=0)


def _even_top(table: Cells) -> list[list[str]]:
    """The first filled rows, if they are all as wide."""
    try:
        top = [cells for cells in islice(table, 200) if any(cells)]
    except _Miscut:
        return []
    return top if len({len(cells) for cells in top}) == 1 else []


def too_long(name: str, most: int) -> Refusal:
    return Refusal("{name} has more than {most} rows; split it.", name=name, most=f"{most:,}")


def _under_header(
    name: str, cuts: Iterable[Cells], choices: Sequence[Sequence[str]], count: int
) -> tuple[list[str], list[tuple[int, list[str]]]] | None:
    """By the first way of cutting a sheet that finds the header and makes sense below it; None without a header."""
    faults = []
    for table in cuts:
        for number, cells in enumerate(_top(table, HEADER_WITHIN), 1):
            keys = [column_key(cell) for cell in cells]
            if not _missing(keys, choices):
                if twice := [key for key in chain(*choices) if keys.count(key) > 1]:
                    raise Refusal("{name} has two columns named “{key}”; rename one.", name=name, key=twice[0])
                try:
                    return keys, list(islice(_body(name, keys, enumerate(table, number + 1)), count))
                except _Miscut as fault:
                    faults.append(fault)
                    break
    if faults:
        raise faults[0]
    return None


def columns(data: bytes, name: str, encoding: str = "") -> list[str]:
    """What looks most like the header: near the top, the first row with the most cells, all of them short."""
    tables = (table for _, cuts in _sheets(data, name, MAX_ROWS, encoding) for table in cuts())
    rows = (cells for table in tables for cells in _top(table, 5) if all(len(cell) <= 40 for cell in cells))
    return max(([column_key(cell) for cell in cells if cell.strip()] for cells in rows), key=len, default=[])


def _top(table: Cells, count: int | None) -> Cells:
    """The first rows, as far as they make sense under this separator."""
    with suppress(_Miscut):
        yield from islice(table, count)


def _missing(keys: Collection[str], choices: Sequence[Sequence[str]]) -> list[str]:
    return [names[0] for names in choices if not set(names) & set(keys)]


def _body(name: str, keys: list[str], rows: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    filled = 0
    for number, cells in rows:
        if not any(cells := [cell.strip() for cell in cells]):
            continue
        if any(cells[len(keys) :]):
            raise _Miscut(
                "Row {row} of {name} has more cells than the header; put quotes around text that holds the separator.",
                row=number,
                name=name,
            )
        if (filled := filled + len(keys)) > MAX_CELLS:
            raise _too_wide(name)
        if column_key(cells[0][:100]) != keys[0] or [column_key(cell[:100]) for cell in cells] != keys:
            yield number, cells


def _too_wide(name: str) -> Refusal:
    return Refusal(
        "{name} has more than 10,000 columns, a million rows or ten million cells, empty ones included.", name=name
    )


def _bounded(rows: Iterable[Any], name: str) -> Iterator[Any]:
    cells = 0
    for number, row in enumerate(rows):
        if (cells := cells + len(row)) > MAX_CELLS or len(row) > MAX_COLUMNS or number > MAX_ROWS:
            raise _too_wide(name)
        yield row


def _sheets(data: bytes, name: str, most: int, encoding: str) -> Iterator[tuple[str, Callable[..., Iterator[Cells]]]]:
    """Each sheet's name, and the ways to see it as a table. Text is one sheet, which any separator may cut."""
    if PurePath(name).suffix.lower() == ".xls":
        raise Refusal("{name} is in Excel's old format; save it as .xlsx or .csv.", name=name)
    if not data.startswith(b"PK\x03\x04"):
        yield "", partial(_text_cuts, decode(data, name, encoding or suggested(data)).encode(), name)
        return
    _look_over(data, name, most)
    with _readable(name):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        yield sheet.title, partial(_sheet_cuts, sheet, name)


def _look_over(data: bytes, name: str, most: int) -> None:
    """Parsing a workbook is a hundred times slower than counting its tags."""
    archive, tags = archives.unpack(data, name, min(archives.MAX_BYTES, 2**24 + 1_500 * most)), Counter[bytes]()
    for part in archive.namelist():
        for chunk in archives.chunks(partial(archive.open, part), name):
            tags.update({tag: chunk.count(tag) for tag in (b"</c></row>", b"<row", b"<c", b"<si")})
            if tags[b"</c></row>"] > most + 1_000:
                raise too_long(name, most)
            if tags[b"<row"] > MAX_ROWS or max(tags.values()) > MAX_CELLS:
                raise _too_wide(name)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    """Every XML parser's error is a `SyntaxError`. A sheet is only parsed as its rows are asked for."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError, *archives.DAMAGE) as error:
        raise Refusal("{name} is not a workbook that can be read; save it again as .xlsx.", name=name) from error


def _sheet_cuts(sheet: Any, name: str, quotes: str = "") -> Iterator[Cells]:
    yield _sheet_rows(sheet, name)


def _sheet_rows(sheet: Any, name: str) -> Cells:
    with _readable(name):
        for row in _bounded(sheet.iter_rows(values_only=True), name):
            yield [_as_text(value) for value in row]


def _text_cuts(utf8: bytes, name: str, quotes: str = '"') -> Iterator[Cells]:
    for quote, separator in product(quotes, SEPARATORS):
        yield _cut(utf8, name, delimiter=separator, quotechar=quote)
    yield _cut(utf8, name, delimiter="\t", quoting=csv.QUOTE_NONE)


def _cut(utf8: bytes, name: str, **dialect: Any) -> Cells:
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(utf8), "utf-8"), skipinitialspace=True, strict=True, **dialect)
    try:
        yield from _bounded(reader, name)
    except csv.Error as error:
        raise _Miscut(
            "{name} has a stray quotation mark at or before line {line}.", name=name, line=reader.line_num
        ) from error


def _as_text(value: object) -> str:
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write to a UTF-8 file opened with `newline=""`. None and NaN become empty cells."""
    file.write("\ufeff")  # Excel garbles UTF-8 without the mark.
    writer = csv.writer(file)
    writer.writerow(map(escaped, columns))
    writer.writerows([_harmless(value) for value in row] for row in rows)


def _harmless(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return escaped(value)
    return None if value != value else value


def escaped(text: str) -> str:
    """The text as a CSV file holds it, with an apostrophe before anything that a spreadsheet would run."""
    return "'" + text if _FORMULA.match(text) else text


def unescaped(cell: str) -> str:
    """The text that `escaped` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def workbook(tables: Mapping[str, tuple[Sequence[str], Iterable[Sequence[Any]]]]) -> bytes:
    """XLSX, with a sheet for each name from its columns and rows. Strings stay text: no formula, no rounded id."""
    book = openpyxl.Workbook(write_only=True)
    for name, (columns, rows) in tables.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        rest = chain([columns], rows)
        top = list(islice(rest, 100))
        for index, cells in enumerate(zip(*top, strict=False), 1):
            longest = max(len(cell) for cell in cells if isinstance(cell, str))
            sheet.column_dimensions[openpyxl.utils.get_column_letter(index)].width = min(60, max(14, longest + 3))
        for row in chain(top, rest):
            sheet.append([_cell(sheet, value) for value in row])
    dated, file = io.BytesIO(), io.BytesIO()
    book.save(dated)
    # Without the time of writing, the same tables give the same bytes.
    with zipfile.ZipFile(dated) as parts, zipfile.ZipFile(file, "w") as undated:
        for name in parts.namelist():
            part = parts.read(name)
            if name == "docProps/core.xml":
                part = re.sub(rb"<dcterms:(created|modified).*?</dcterms:\1>", b"", part)
            undated.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return None if value != value else value
    cell = WriteOnlyCell(sheet, _NOT_XML.sub("", value))
    cell.data_type, cell.number_format = "s", "@"
    return cell
