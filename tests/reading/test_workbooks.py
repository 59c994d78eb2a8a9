"""A workbook reads as it shows."""

import io

import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from openpyxl import Workbook

from tests.reading.files import in_two_calls, read, refusal, xlsx

ROWS = [["pollster", "A", "B", "published"], ["P", 41, 0.39, "2099-03-01"], ["Draft", 1, 2], ["Q", 42, 0.385]]


def excel(change=lambda sheet: None):
    sheet = (book := Workbook()).active
    for row in ROWS:
        sheet.append(row)
    sheet["C2"].number_format, sheet["C4"].number_format = "0%", '0.0" "%'
    sheet.row_dimensions[3].hidden = True
    sheet.merge_cells("D2:D4")
    change(sheet)
    book.save(file := io.BytesIO())
    return file.getvalue()


def open_document():
    table = Table(name="Polls")
    for number, cells in enumerate(ROWS):
        table.addElement(row := TableRow(visibility="collapse" if number == 2 else "visible"))
        for value in cells:
            kind = {str: "string", int: "float", float: "percentage"}[type(value)]
            cell = TableCell(valuetype=kind, **({} if kind == "string" else {"value": value}))
            cell.setAttribute("numberrowsspanned", 3 if value == "2099-03-01" else 1)
            cell.addElement(P(text=str(value)))
            row.addElement(cell)
        if len(cells) < 4:
            row.addElement(CoveredTableCell())
    (document := OpenDocumentSpreadsheet()).spreadsheet.addElement(table)
    document.write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("book", [excel, open_document])
def test_merged_cells_percent_formats_and_hidden_rows(book):
    polls, report = read("polls", book())
    assert [(poll.pollster, poll.percent["B"], str(poll.published)) for poll in polls] == [
        ("P", 39, "2099-03-01"),
        ("Q", 38.5, "2099-03-01"),
    ]
    assert [(row.row, row.reason) for row in report.skipped] == [(3, "It is hidden.")]


def test_a_formula_with_no_value_is_not_a_party_left_unasked():
    book = excel(lambda sheet: sheet.cell(4, 2, "=B2+1"))
    assert refusal("polls", book).startswith("row 4, column B ('A'): This formula has no stored value")


def test_a_hidden_column_is_asked_about():
    book = excel(lambda sheet: setattr(sheet.column_dimensions["B"], "hidden", True))
    assert in_two_calls("polls", book)[0][0].percent == {"B": 39}
    assert read("polls", book, column=["A:A"])[0][0].percent == {"A": 41, "B": 39}


@pytest.mark.parametrize("unit", [None, "fraction"])
def test_a_count_shown_as_a_hundred_percent_is_declared(unit):
    sheet = (book := Workbook()).active
    for row in (["district", "counted_percent", "A", "B"], ["North", 1, 500, 400], ["01", "75%", 25, 20]):
        sheet.append(row)
    sheet["B2"].number_format = "0%"
    book.save(file := io.BytesIO())
    assert read("results", file.getvalue(), unit=unit)[0]["counted_percent"].tolist() == [100, 100, 75, 75]


def test_a_cover_sheet_is_passed_over():
    polls, report = read("polls", xlsx([["Exported today"], ["Free to use"]], [["A", "B"], [40, 30]]))
    assert (polls[0].percent, report.sheet) == ({"A": 40, "B": 30}, "Sheet2")
