"""ZIP files and workbooks, put together by hand."""

import io
import zipfile

from iwproject.files import sheets


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def workbook_with(rows):
    """With that XML after its rows."""
    parts, name = unzipped(sheets.workbook({"x": (["text"], [["A text."]])})), "xl/worksheets/sheet1.xml"
    return zipped(parts | {name: parts[name].replace(b"</sheetData>", rows + b"</sheetData>")})
