"""Splitting a CSV, XLSX, XLS or ODS file into rows of cells, within limits on its size."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any
from zipfile import ZipFile

import openpyxl

from iwproject.errors import Refusal
from iwproject.files import archives, decoding
from iwproject.files.sheets import converting

SEPARATORS = ",;\t|"
# Empty rows and cells count too. A spreadsheet has 1,048,576 rows.
MAX_ROWS = 1_100_000
MAX_COLUMNS = 10_000
MAX_CELLS = 10_000_000
ZIP_SIGNATURE = b"PK\x03\x04"
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

# The rows of a sheet as one separator and quotation mark split them. A row is parsed only when it is asked for.
Parsing = Iterator[list[str]]

csv.field_size_limit(2**30)


class CannotParse(Refusal):
    """The text cannot be parsed with this separator, although it may be with another."""


@dataclass(frozen=True)
class TextSheet:
    """A CSV or TSV file, which is one sheet without a title."""

    utf8: bytes
    file_name: str
    title: str = ""

    def parsings(self, quotes: str = '"') -> Iterator[Parsing]:
        """One for each separator with each of the quotation marks, and one for tabs without any quoting."""
        for quote, separator in product(quotes, SEPARATORS):
            yield self._parse(delimiter=separator, quotechar=quote)
        yield self._parse(delimiter="\t", quoting=csv.QUOTE_NONE)

    def _parse(self, **dialect: Any) -> Parsing:
        lines = io.TextIOWrapper(io.BytesIO(self.utf8), "utf-8")
        reader = csv.reader(lines, skipinitialspace=True, strict=True, **dialect)
        try:
            yield from _within_limits(reader, self.file_name)
        except csv.Error as error:
            raise CannotParse(
                "{name} has a stray quotation mark at or before line {line}.", name=self.file_name, line=reader.line_num
            ) from error


@dataclass(frozen=True)
class WorkbookSheet:
    """One sheet of an XLSX, XLS or ODS file. `values` starts to read its rows."""

    values: Callable[[], Iterable[Sequence[Any]]]
    file_name: str
    title: str

    def parsings(self, quotes: str = '"') -> Iterator[Parsing]:
        """There is only one, because a workbook stores its cells apart."""
        yield self._parse()

    def _parse(self) -> Parsing:
        with _refusing_damage(self.file_name):
            for row in _within_limits(self.values(), self.file_name):
                yield [_as_text(value) for value in row]


def open_sheets(data: bytes, name: str, most: int, encoding: str) -> Iterator[TextSheet | WorkbookSheet]:
    """The file's sheets. A workbook with many more than `most` filled rows is refused before it is parsed."""
    if data.startswith(XLS_SIGNATURE):
        yield from _converted_sheets(data, name)
    elif data.startswith(ZIP_SIGNATURE):
        archive = archives.unpack(data, name, min(archives.MAX_BYTES, 2**24 + 1_500 * most))
        if "content.xml" in archive.namelist():
            yield from _converted_sheets(data, name)
        else:
            _check_workbook_size(archive, name, most)
            yield from _xlsx_sheets(data, name)
    else:
        text = decoding.decode(data, name, encoding or decoding.suggested(data))
        yield TextSheet(text.encode(), name)


def _converted_sheets(data: bytes, name: str) -> Iterator[WorkbookSheet]:
    sheets = converting.rows_by_sheet(data)
    if sheets is None:
        raise _unreadable(name)
    for title, rows in sheets.items():
        yield WorkbookSheet(rows.__iter__, name, title)


def _xlsx_sheets(data: bytes, name: str) -> Iterator[WorkbookSheet]:
    with _refusing_damage(name):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for worksheet in book.worksheets:
        worksheet.reset_dimensions()
        yield WorkbookSheet(partial(worksheet.iter_rows, values_only=True), name, worksheet.title)


def too_long(name: str, most: int) -> Refusal:
    return Refusal("{name} has more than {most} rows; split it.", name=name, most=f"{most:,}")


def too_wide(name: str) -> Refusal:
    return Refusal(
        "{name} has more than 10,000 columns, a million rows or ten million cells, empty ones included.", name=name
    )


def _within_limits(rows: Iterable[Any], name: str) -> Iterator[Any]:
    cell_count = 0
    for number, row in enumerate(rows):
        cell_count += len(row)
        if cell_count > MAX_CELLS or len(row) > MAX_COLUMNS or number > MAX_ROWS:
            raise too_wide(name)
        yield row


def _check_workbook_size(archive: ZipFile, name: str, most: int) -> None:
    """Count the XML tags of rows, cells and strings, which is a hundred times faster than parsing them."""
    filled_row, any_row, cell, shared_string = b"</c></row>", b"<row", b"<c", b"<si"
    counts: Counter[bytes] = Counter()
    for member in archive.namelist():
        for chunk in archives.chunks(partial(archive.open, member), name):
            for tag in (filled_row, any_row, cell, shared_string):
                counts[tag] += chunk.count(tag)
            if counts[filled_row] > most + 1_000:
                raise too_long(name, most)
            if counts[any_row] > MAX_ROWS or max(counts.values()) > MAX_CELLS:
                raise too_wide(name)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    """Turn openpyxl's errors into a refusal. Every XML parser's error is a `SyntaxError`."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError, *archives.DAMAGE) as error:
        raise _unreadable(name) from error


def _unreadable(name: str) -> Refusal:
    return Refusal("{name} is not a workbook that can be read; save it again as .xlsx.", name=name)


def _as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # Excel stores a carriage return in this form, which openpyxl leaves as it is.
    return str(value).replace("_x000D_", "\r")
