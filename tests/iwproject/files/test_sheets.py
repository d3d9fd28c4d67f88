import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iwproject.errors import Refusal
from iwproject.files import sheets

HOSTILE = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "0012345678901234567890"]


def test_a_spreadsheet_runs_no_text_and_rounds_no_id():
    text, book = io.StringIO(), io.BytesIO()
    sheets.write_csv(text, ["a", "b", "c"], [[value, -0.5, float("nan")] for value in HOSTILE])
    assert text.getvalue().startswith("\ufeffa,b,c")
    expected = [[f"'{value}", "-0.5", ""] for value in HOSTILE[:-1]] + [[HOSTILE[-1], "-0.5", ""]]
    assert list(csv.reader(io.StringIO(text.getvalue())))[1:] == expected

    book.write(sheets.workbook({"sheet": (["a"], [[value] for value in HOSTILE])}))
    cells = [cell for (cell,) in openpyxl.load_workbook(book)["sheet"].iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(value, "s") for value in HOSTILE]


@given(st.text("'=+-@ \t\n\",a", min_size=1))
def test_any_header_or_cell_is_no_formula_and_can_be_read_back(text):
    sheets.write_csv(file := io.StringIO(newline=""), [text], [[text]])
    cells = [cell for (cell,) in csv.reader(io.StringIO(file.getvalue().removeprefix("\ufeff"), newline=""))]
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
    assert [sheets.unescaped(cell) for cell in cells] == [text, text]


def test_no_character_makes_a_workbook_unreadable():
    text = "".join(map(chr, [*range(0x100), 0xD800, 0xFFFD, 0xFFFE, 0xFFFF, 0x20BB7]))
    book = io.BytesIO(sheets.workbook({"sheet": (["a"], [[text]])}))
    assert openpyxl.load_workbook(book).active["A2"].value.endswith("þÿ\ufffd𠮷")


cells = st.text('aé好 ,;|\t"\n', min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(cells, cells), max_size=4), st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16"]))
def test_what_a_spreadsheet_saves_is_read_back(rows, separator, encoding):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["A title"], ["Payee Name", "AMOUNT"], *rows])
    read = sheets.read(file.getvalue().encode(encoding), "a.csv", ["payee_name", "amount"]).rows
    assert [(row.number, *row.cells.values()) for row in read] == [(n, *row) for n, row in enumerate(rows, 3)]


def test_reading_stops_at_the_first_row_too_many():
    assert len(sheets.read(b"a\n1\n\n2\n", "a.csv", ["a"], most=2).rows) == 2
    with pytest.raises(Refusal, match="more than 2 rows"):
        sheets.read(b'a\n1\n2\n3\n"never reached', "a.csv", ["a"], most=2)
    with pytest.raises(Refusal, match="more than 3 rows"):
        sheets.read(sheets.workbook(dict.fromkeys("xy", (["a"], [[1], [2]]))), "a.xlsx", ["a"], most=3)


@pytest.mark.parametrize("part", ["xl/workbook.xml", "xl/styles.xml", "xl/worksheets/sheet1.xml"])
@pytest.mark.parametrize("rows", [1, 3_000])
def test_a_workbook_with_broken_xml_is_refused(part, rows):
    whole, broken = zipfile.ZipFile(io.BytesIO(sheets.workbook({"x": (["a"], [[1]] * rows)}))), io.BytesIO()
    with zipfile.ZipFile(broken, "w") as book:
        for name in whole.namelist():
            book.writestr(name, whole.read(name)[: -20 if name == part else None])
    with pytest.raises(Refusal, match="not a workbook that can be read"):
        sheets.read(broken.getvalue(), "a.xlsx", ["a"])


def test_a_sheet_that_is_broken_above_its_header_is_not_passed_over():
    whole, broken = zipfile.ZipFile(io.BytesIO(sheets.workbook(dict.fromkeys("xy", (["a"], [[1]]))))), io.BytesIO()
    with zipfile.ZipFile(broken, "w") as book:
        for name in whole.namelist():
            part = whole.read(name)
            if name.endswith("sheet2.xml"):
                part = part.replace(b"<sheetViews", b'<dimension ref="A1:A2"/><sheetViews').replace(b"<row ", b"<<", 1)
            book.writestr(name, part)
    with pytest.raises(Refusal, match="not a workbook that can be read"):
        sheets.read(broken.getvalue(), "a.xlsx", ["a"])
