import io
from datetime import date, datetime
from itertools import count, islice
from zoneinfo import ZoneInfo

import fastexcel
import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from warehouse.web import workbooks


def written(names, rows):
    return b"".join(workbooks.workbook_parts("Simulated allocation by employer", names, rows))


def test_cells_keep_their_kinds():
    local = datetime(2026, 3, 2, 6, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    row = ["007", 3, -1.5e-7, True, None, float("nan"), date(2026, 3, 2), local]
    sheet = openpyxl.load_workbook(io.BytesIO(written(list("abcdefgh"), [row]))).active
    expected = ["007", 3, -1.5e-7, True, None, None, *map(datetime.fromisoformat, ["2026-03-02", "2026-03-02 06:30"])]
    assert [cell.value for cell in sheet[2]] == expected
    assert [cell.number_format for cell in sheet[2][-2:]] == ["yyyy-mm-dd", "yyyy-mm-dd hh:mm"]
    assert (sheet["A1"].font.bold, sheet.freeze_panes, sheet.auto_filter.ref) == (True, "A2", "A1:H2")


@pytest.mark.parametrize(
    "text", ["=1+1", "</t></is></c> & ]]>", " two\r\nlines\t", "a\x01b\uffff", "_x0041_x0042\x01", "Zoë 😀"]
)
def test_text_stays_text(text):
    book = written(["name"], [[text]])
    cell = openpyxl.load_workbook(io.BytesIO(book)).active["A2"]
    assert (unescape(cell.value), cell.data_type) == (text, "s")
    assert fastexcel.read_excel(book).load_sheet(0).to_polars()["name"].to_list() == [text]


@pytest.mark.parametrize(("rows", "sheets"), [(0, [[]]), (2, [[0, 1]]), (5, [[0, 1], [2, 3], [4]])])
def test_rows_beyond_a_sheet_go_on_in_the_next(monkeypatch, rows, sheets):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 2)
    book = openpyxl.load_workbook(io.BytesIO(written(["n"], ([n] for n in range(rows)))))
    assert [[cell.value for cell in sheet["A"]] for sheet in book] == [["n", *each] for each in sheets]


def test_workbook_is_sent_before_its_rows_end():
    parts = workbooks.workbook_parts("Workload", ["n"], ([n] for n in count()))
    assert b"".join(islice(parts, 3)).startswith(b"PK")
