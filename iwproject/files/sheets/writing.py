"""Writing CSV and XLSX files that a spreadsheet opens without running a formula or changing a value."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# Text that begins with apostrophes before a formula gets one more too, or it could not be told from the formula.
_FORMULA = re.compile(r"'*\s*[-=+@]")


def write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write to a UTF-8 file opened with `newline=""`. None and NaN become empty cells."""
    file.write("\ufeff")  # Excel garbles UTF-8 without the byte-order mark.
    writer = csv.writer(file)
    writer.writerow(map(escaped, columns))
    writer.writerows([_csv_value(value) for value in row] for row in rows)


def _csv_value(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return escaped(value)
    return None if _is_nan(value) else value


def _is_nan(value: Any) -> bool:
    """NaN is the only value that differs from itself. Unlike `math.isnan`, this test takes any type."""
    return bool(value != value)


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
        remaining_rows = chain([columns], rows)
        first_rows = list(islice(remaining_rows, 100))
        _fit_columns(sheet, first_rows)
        for row in chain(first_rows, remaining_rows):
            sheet.append([_cell(sheet, value) for value in row])
    file = io.BytesIO()
    book.save(file)
    return _without_dates(file)


def _fit_columns(sheet: Any, rows: Sequence[Sequence[Any]]) -> None:
    for index, cells in enumerate(zip(*rows, strict=False), 1):
        longest = max(len(cell) for cell in cells if isinstance(cell, str))
        letter = openpyxl.utils.get_column_letter(index)
        sheet.column_dimensions[letter].width = min(60, max(14, longest + 3))


def _without_dates(book: IO[bytes]) -> bytes:
    """Remove the time of writing from a workbook, so that the same tables always give the same bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(book) as dated, zipfile.ZipFile(file, "w") as undated:
        for name in dated.namelist():
            member = dated.read(name)
            if name == "docProps/core.xml":
                member = re.sub(rb"<dcterms:(created|modified).*?</dcterms:\1>", b"", member)
            undated.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return None if _is_nan(value) else value
    cell = WriteOnlyCell(sheet, _NOT_XML.sub("", value))
    cell.data_type = "s"  # A string, even if it starts like a formula.
    cell.number_format = "@"  # Excel's text format.
    return cell
