"""Reading a file's sheets whole, for files whose columns are not known beforehand."""

from collections.abc import Callable
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from iwproject.files.sheets.cells import CannotParse, Parsing, TextSheet, WorkbookSheet, open_sheets, too_long
from iwproject.files.sheets.tables import HEADER_WITHIN_ROWS, NumberedCells, body, column_key, first_rows

SAMPLE_ROWS = 50


class Sheet(NamedTuple):
    """`header` is as it was typed, so names may be empty or repeated. Every row has a cell for each of them.

    A text file is one sheet with an empty title.
    """

    title: str
    header: list[str]
    rows: list[NumberedCells]


class _Header(NamedTuple):
    number: int
    cells: list[str]
    is_recognized: bool

    @property
    def merit(self) -> tuple[bool, int]:
        return self.is_recognized, _filled(self.cells)


def read_whole(data: bytes, name: str, is_known: Callable[[str], bool], most: int, encoding: str = "") -> list[Sheet]:
    """Every sheet that is not empty, with at most `most` rows in all.

    `is_known` tells whether a cell is the name of a column that the caller expects. That helps to find the separator,
    and the header below a title.
    """
    sheets = []
    rows_left = most
    for source in open_sheets(data, name, most, encoding):
        sheet = _sheet(source, is_known, rows_left + 1)
        if sheet is None:
            continue
        sheets.append(sheet)
        rows_left -= len(sheet.rows)
        if rows_left < 0:
            raise too_long(name, most)
    return sheets


def _sheet(source: TextSheet | WorkbookSheet, is_known: Callable[[str], bool], count: int) -> Sheet | None:
    """Of the parsings that find the best header, the first that can read `count` rows or reaches the end."""
    headers = [_header(parsing, is_known) for parsing in source.parsings()]
    best = max((header.merit for header in headers if header), default=None)
    errors = []
    for header, parsing in zip(headers, source.parsings(), strict=True):
        if header is None or header.merit != best:
            continue
        keys = [column_key(cell) for cell in header.cells]
        numbered = islice(enumerate(parsing, 1), header.number, None)
        try:
            rows = list(islice(body(source.file_name, keys, numbered, may_be_wider=bool(source.title)), count))
        except CannotParse as error:
            errors.append(error)
            continue
        width = max([len(keys), *(_extent(cells) for _number, cells in rows)])
        return Sheet(source.title, _fitted(header.cells, width), [(n, _fitted(cells, width)) for n, cells in rows])
    if errors:
        raise errors[0]
    return None


def _header(parsing: Parsing, is_known: Callable[[str], bool]) -> _Header | None:
    """The first row with a known name, or else the first row, that is not much narrower than those below it."""
    sample = [[cell.strip() for cell in cells] for cells in first_rows(parsing, SAMPLE_ROWS)]
    widths = [_filled(cells) for cells in sample if any(cells)]
    if not widths:
        return None
    least_width = min(2, median_low(widths))
    rows = [
        _Header(number, cells, any(map(is_known, cells)))
        for number, cells in enumerate(sample, 1)
        if number <= HEADER_WITHIN_ROWS and any(cells)
    ]
    recognized = [row for row in rows if row.is_recognized]
    wide_enough = [row for row in recognized or rows if _filled(row.cells) >= least_width]
    return next(iter(wide_enough or recognized), None)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1]), 0)


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))
