"""Tables as people really save them, and tables that a spreadsheet opens unharmed."""

import codecs
import csv
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, islice
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import openpyxl
from openpyxl.cell import WriteOnlyCell

from iwproject.errors import Refusal

ENCODINGS = ["utf-8", "gb18030", "cp1252"]
SEPARATORS = ",;\t|"
HEADER_WITHIN = 20
MAX_UNPACKED_BYTES = 2**30
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

Cells = Iterator[list[str]]

csv.field_size_limit(2**30)


@dataclass(frozen=True)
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
    return ", ".join(f"{run[0].place}–{run[-1].number}" if len(run) > 1 else run[0].place for run in runs)


def decode(data: bytes, name: str) -> str:
    """A statistical guess misreads English with a few accents or curly quotes, so each encoding must fit exactly."""
    readings = []
    for encoding in ["utf-16"] if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else ENCODINGS:
        with suppress(UnicodeError):
            readings.append(data.decode(encoding).lstrip("\ufeff"))
            if encoding == "utf-8":
                break
    if not readings or readings[0][:100].count("\0") > 10:
        raise Refusal("{name} is not text in a known encoding; save it as UTF-8.", name=name)
    return min(readings, key=_oddness) if len(readings) > 1 else readings[0]


def _oddness(text: str) -> int:
    """Where both old encodings fit, the wrong one splits signs in two, or makes rare characters: `n閑` of `née`."""
    han = re.sub("[^\u3400-\u9fff\ue000-\uf8ff]", "", text)
    return len(text) + 2 * len(han) - len(han.encode("gb2312", "ignore"))


def column_key(header: str) -> str:
    """`Payee Name`, `payee_name` and ` PAYEE-NAME ` are one column."""
    return "_".join(header.casefold().replace("_", " ").replace("-", " ").split())


def read(data: bytes, name: str, needed: Collection[str | Sequence[str]], most: int = sys.maxsize - 1) -> Table:
    """The filled rows under the header of a CSV or TSV file, or of each sheet of an XLSX file.

    The header is the first row that has every `needed` column (a sequence stands for any one of its names),
    so neither a title above it nor the separator has to be guessed. Reading stops at the first row too many.
    """
    choices = [[names] if isinstance(names, str) else names for names in needed]
    found, unread, left = {}, [], most
    for sheet, cuts in _sheets(data, name):
        place = f"{name} ({sheet})" if sheet else name
        if (rows := _under_header(place, cuts(), choices, left + 1)) is not None:
            found[sheet], left = rows, left - len(rows)
            if left < 0:
                raise Refusal("{name} has more than {most} rows; split it.", name=name, most=f"{most:,}")
        elif any(any(cells) for table in cuts() for cells in _top(table, None)):
            unread.append(place)
    if not found:
        offered = columns(data, name)
        raise Refusal(
            "{name} has no column named {missing} (its columns: {found}).",
            name=name,
            missing=", ".join(_missing(offered, choices)),
            found=", ".join(offered[:20]) or "—",
        )
    several = sum(map(bool, found.values())) > 1
    return Table([replace(row, sheet=sheet) if several else row for sheet in found for row in found[sheet]], unread)


def _under_header(name: str, cuts: Iterable[Cells], choices: Sequence[Sequence[str]], count: int) -> list[Row] | None:
    """By the first way of cutting a sheet that finds the header and makes sense below it; None without a header."""
    faults = []
    for table in cuts:
        for number, cells in enumerate(_top(table, HEADER_WITHIN), 1):
            keys = [column_key(cell) for cell in cells]
            if not _missing(keys, choices):
                if twice := [key for key in chain(*choices) if keys.count(key) > 1]:
                    raise Refusal("{name} has two columns named “{key}”; rename one.", name=name, key=twice[0])
                try:
                    return list(islice(_body(name, keys, enumerate(table, number + 1)), count))
                except Refusal as fault:
                    faults.append(fault)
                    break
    if faults:
        raise faults[0]
    return None


def columns(data: bytes, name: str) -> list[str]:
    """What looks most like the header: near the top, the first row with the most cells, all of them short."""
    tables = (table for _, cuts in _sheets(data, name) for table in cuts())
    rows = (cells for table in tables for cells in _top(table, 5) if all(len(cell) <= 40 for cell in cells))
    return max(([column_key(cell) for cell in cells if cell.strip()] for cells in rows), key=len, default=[])


def _top(table: Cells, count: int | None) -> Cells:
    """The first rows, as far as they make sense under this separator."""
    with suppress(_Miscut):
        yield from islice(table, count)


def _missing(keys: Collection[str], choices: Sequence[Sequence[str]]) -> list[str]:
    return [names[0] for names in choices if not set(names) & set(keys)]


def _body(name: str, keys: list[str], rows: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        if any(cells[len(keys) :]):
            raise Refusal(
                "Row {row} of {name} has more cells than the header; put quotes around text that holds the separator.",
                row=number,
                name=name,
            )
        if any(cells) and [column_key(cell[:100]) for cell in cells] != keys:
            yield Row(number, dict(zip(keys, chain(cells, [""] * len(keys)), strict=False)))


def _sheets(data: bytes, name: str) -> Iterator[tuple[str, Callable[[], Iterator[Cells]]]]:
    """Each sheet's name, and the ways to see it as a table. Text is one sheet, which any separator may cut."""
    if PurePath(name).suffix.lower() == ".xls":
        raise Refusal("{name} is in Excel's old format; save it as .xlsx or .csv.", name=name)
    if not data.startswith(b"PK\x03\x04"):
        yield "", partial(_text_cuts, decode(data, name), name)
        return
    unpack(data, name)
    with _readable(name):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        yield sheet.title, partial(_sheet_cuts, sheet, name)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    """Every XML parser's error is a `SyntaxError`. A sheet is only parsed as its rows are asked for."""
    try:
        yield
    except (LookupError, ValueError, TypeError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise Refusal("{name} is not a workbook that can be read; save it again as .xlsx.", name=name) from error


def _sheet_cuts(sheet: Any, name: str) -> Iterator[Cells]:
    yield _sheet_rows(sheet, name)


def _sheet_rows(sheet: Any, name: str) -> Cells:
    with _readable(name):
        for row in sheet.iter_rows(values_only=True):
            yield [_as_text(value) for value in row]


def _text_cuts(text: str, name: str) -> Iterator[Cells]:
    for separator in SEPARATORS:
        yield _cut(text, name, delimiter=separator)
    yield _cut(text, name, delimiter="\t", quoting=csv.QUOTE_NONE)


def _cut(text: str, name: str, **dialect: Any) -> Cells:
    reader = csv.reader(io.StringIO(text, newline=None), skipinitialspace=True, strict=True, **dialect)
    try:
        yield from reader
    except csv.Error as error:
        raise _Miscut(
            "{name} has a stray quotation mark at or before line {line}.", name=name, line=reader.line_num
        ) from error


def _as_text(value: object) -> str:
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def unpack(data: bytes, name: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile as error:
        raise Refusal("{name} is damaged or incomplete; save it again.", name=name) from error
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise Refusal("{name} unpacks to more than 1 GB; split it.", name=name)
    return archive


def member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        return archive.read(entry)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise Refusal("{name} is damaged or has a password; zip it again without one.", name=entry.filename) from error


def write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write to a UTF-8 file opened with `newline=""`. None and NaN become empty cells."""
    file.write("\ufeff")  # Excel garbles UTF-8 without the mark.
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows([_harmless(value) for value in row] for row in rows)


def _harmless(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return None if value != value else value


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
