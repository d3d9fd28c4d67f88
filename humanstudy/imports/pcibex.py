"""The results file of PCIbex and Ibex, whose comment lines name the columns of the lines below them."""

import io
import re
from urllib.parse import unquote

from iwproject.files import sheets

SIGNATURE = re.compile(r'(?m)^"?# (Columns below this comment|The lines below this comment are in groups)')
_COLUMN = re.compile(r"#\s+(?:Col\. )?(\d{1,3})[.:] (.*?)\.?")
_LINE_OF_GROUP = re.compile(r"# Line \d+:")


def read(text: str, name: str, most: int) -> list[sheets.Sheet]:
    """A sheet for each set of columns. Values are not quoted; their commas and line breaks are percent-encoded."""
    by_names: dict[tuple[str, ...], sheets.Sheet] = {}
    # The lines under a comment take these formats in turn. There is usually one.
    formats: list[dict[int, str]] = [{}]
    lines_under_comment = count = 0
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        line = line.strip()
        if line.startswith("#"):
            comment = line.rstrip(",")
            column = _COLUMN.fullmatch(comment)
            if column:
                # A later comment names only the columns that change.
                formats[-1][int(column[1])] = column[2]
            elif SIGNATURE.match(comment):
                formats, lines_under_comment = [{}], 0
            elif _LINE_OF_GROUP.fullmatch(comment) and formats[-1]:
                formats.append({})
        elif line.strip(","):
            columns = formats[lines_under_comment % len(formats)]
            lines_under_comment += 1
            count += 1
            if count > most:
                raise sheets.too_long(name, most)
            cells = [unquote(cell).strip() for cell in line.split(",")[: len(columns)]]
            names = tuple(columns.get(place, "") for place in range(1, len(cells) + 1))
            if names not in by_names:
                by_names[names] = sheets.Sheet("", list(names), [])
            by_names[names].rows.append((number, cells))
    return list(by_names.values())
