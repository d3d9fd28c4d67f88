"""Reading XLS and ODS files with calamine, in a process of its own.

calamine lays a sheet out as one rectangle of cells, and aborts its process if that does not fit into memory. A small
file with two cells far apart is enough for that, so it must not run inside the site. For the same reason XLSX files
are left to openpyxl, which reads them row by row.
"""

import io
import json
import subprocess
import sys
from typing import Any

MAX_MEMORY = 2**30
MAX_SECONDS = 60


def rows_by_sheet(data: bytes) -> dict[str, list[list[Any]]] | None:
    """Each sheet's rows from the first, by its title. None if the file is damaged or too large."""
    # -P keeps this folder's modules from hiding those of the standard library.
    command = [sys.executable, "-P", __file__]
    try:
        converted = subprocess.run(command, input=data, capture_output=True, check=True, timeout=MAX_SECONDS)
    except subprocess.SubprocessError:
        return None
    return json.loads(converted.stdout)


def _convert() -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    rows = {title: book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in titles}
    sys.stdout.write(json.dumps(rows, default=str))


if __name__ == "__main__":
    _convert()
