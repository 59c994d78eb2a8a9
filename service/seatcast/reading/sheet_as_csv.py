"""A script: a workbook on standard input; a line of JSON about its sheets, and one as it shows, on standard output.

It runs as a process of its own because calamine holds a sheet as one rectangle. A tiny file with cells in
two far corners asks for gigabytes, and a failed allocation ends the process.
"""

import csv
import datetime
import io
import json
import re
import sys
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import fromstring, iterparse

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

MAX_MEMORY = 768 * 2**20
MAX_CELLS = 10_000_000
MAX_TEXT = 128 * 2**20
ALL_SHEETS = "*"
UNCALCULATED = "#UNCALCULATED!"
Cell = tuple[int, int]


@dataclass
class Looks:
    """What calamine does not tell of a sheet. Rows and columns count from 0."""

    percent: set[Cell] = field(default_factory=set)
    formulas: set[Cell] = field(default_factory=set)
    """Those with no stored value."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)


def as_text(cell: object) -> str:
    match cell:
        case float():
            text = f"{cell:.15g}"
            # The added zero shows that the point is no thousands mark.
            return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
        case datetime.date():
            return cell.isoformat()
        case CellError():
            return cell.value
    return str(cell)


def _local(attributes: dict[str, str]) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in attributes.items()}


def xlsx_looks(archive: zipfile.ZipFile, name: str) -> Looks:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    link = next(_local(sheet.attrib)["id"] for sheet in sheets if sheet.get("name") == name)
    path = next(
        one.attrib["Target"]
        for one in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if one.get("Id") == link
    )
    styles = fromstring(archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else "<none/>")
    formats = {"9", "10"} | {
        one.get("numFmtId")
        for one in styles.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", one.get("formatCode", ""))
    }
    percent = {
        str(at) for at, one in enumerate(styles.iterfind("{*}cellXfs/*")) if one.get("numFmtId") in formats
    }
    looks, content, row = Looks(), archive.read(path[1:] if path[0] == "/" else f"xl/{path}"), -1
    # Most sheets have none of this, and going through their cells would take several times as long.
    if not (percent or re.search(rb"""hidden=["'][1t]|<(\w+:)?f[ >]""", content)):
        return looks
    for _, element in iterparse(io.BytesIO(content)):
        hidden = element.get("hidden") in ("1", "true")
        if element.tag.endswith("}col") and hidden:
            looks.hidden_columns.update(range(int(element.attrib["min"]) - 1, int(element.attrib["max"])))
        elif element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            looks.hidden_rows.update([row] * hidden)
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")[::-1]
                column = (
                    sum((ord(one) - 64) * 26**at for at, one in enumerate(letters)) - 1
                    if letters
                    else column + 1
                )
                if cell.get("s", "0") in percent:
                    looks.percent.add((row, column))
                if (
                    len(cell)
                    and cell[0].tag.endswith("}f")
                    and cell.get("t") != "str"
                    and not cell.findtext("{*}v")
                ):
                    looks.formulas.add((row, column))
            element.clear()
    return looks


def ods_looks(archive: zipfile.ZipFile, name: str) -> Looks:
    looks, row, column = Looks(), 0, 0
    for _, element in iterparse(archive.open("content.xml")):
        tag, given = element.tag.rpartition("}")[2], _local(element.attrib)
        hidden = given.get("visibility", "visible") != "visible"
        if tag == "table":
            if given.get("name") == name:
                break
            looks, row, column = Looks(), 0, 0
        elif tag == "table-column":
            start, column = column, column + int(given.get("number-columns-repeated", 1))
            looks.hidden_columns.update(range(start, column * hidden))
        elif tag == "table-row":
            rows, at = range(row, row := row + int(given.get("number-rows-repeated", 1))), 0
            looks.hidden_rows.update(rows if hidden else ())
            for cell in (_local(cell.attrib) for cell in element):
                columns = range(at, at := at + int(cell.get("number-columns-repeated", 1)))
                if cell.get("value-type") == "percentage" or ("formula" in cell and "value-type" not in cell):
                    (looks.percent if "value-type" in cell else looks.formulas).update(
                        (r, c) for r in rows for c in columns
                    )
                if (down := int(cell.get("number-rows-spanned", 1))) > 1:
                    looks.merged.append(((rows[0], columns[0]), (rows[0] + down - 1, columns[0])))
            element.clear()
    return looks


def as_shown(rows: list[list[Any]], looks: Looks) -> None:
    for row, column in looks.percent:
        with suppress(IndexError):
            if isinstance(value := rows[row][column], int | float):
                rows[row][column] = f"{as_text(value * 100.0)}%"
    for row, column in looks.formulas:
        rows += [[""] * len(rows[0]) for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = UNCALCULATED
    # A cell holds for every row that it spans. Across columns it does not: one figure would count twice.
    for (top, column), (bottom, _) in looks.merged:
        for cells in rows[top + 1 : bottom + 1]:
            cells[column : column + 1] = rows[top][column : column + 1]
    for row in looks.hidden_rows.intersection(range(len(rows))):
        rows[row] = [""] * len(rows[row])


def shown(file: io.BytesIO, sheet: CalamineSheet) -> tuple[list[list[Any]], Looks]:
    looks = Looks()
    if not sheet.end:
        return [], looks
    if (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise MemoryError
    parts = (archive := zipfile.ZipFile(file)).namelist() if file.getvalue().startswith(b"PK") else ()
    if "xl/workbook.xml" in parts or "content.xml" in parts:
        looks = (xlsx_looks if "xl/workbook.xml" in parts else ods_looks)(archive, sheet.name)
    with suppress(MergedCellsNotSupported):
        looks.merged = sheet.merged_cell_ranges
    as_shown(rows := sheet.to_python(skip_empty_area=False, preserve_errors=True), looks)
    return rows, looks


def stacked(sheets: dict[str, tuple[list[list[Any]], Looks]]) -> tuple[list[list[Any]], Looks]:
    """The sheets that have the first one's header, one below another, with a column that names them."""
    first, looks = next(iter(sheets.values()))
    header = max(first[:20], key=lambda row: sum(isinstance(cell, str) and cell != "" for cell in row))
    stack = [*first[: first.index(header)], [*header, "sheet"]]
    for name, (rows, own) in sheets.items():
        if header in rows:
            below = rows.index(header) + 1
            shift, merged = len(stack) - below, own.merged if own is not looks else []
            looks.merged += [((top + shift, at), (bottom + shift, at)) for (top, at), (bottom, _) in merged]
            stack += [[*row, name * (len(row) - row.count("") > 1)] for row in rows[below:]]
    return stack, looks


def main(wanted: str | None) -> None:
    file = io.BytesIO(sys.stdin.buffer.read())
    workbook = CalamineWorkbook.from_filelike(file)
    sheets = [one for one in workbook.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    if wanted in (None, ALL_SHEETS):
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [sheet.name for sheet in sheets if sheet.name.casefold() == str(wanted).casefold()]
    chosen, opened = None, map(workbook.get_sheet_by_name, names)
    for sheet in opened:
        chosen = chosen or (sheet if sheet.end or wanted else None)
        # A cover or a page of notes has one column.
        if sheet.width > 1:
            chosen = sheet
            break
    rows, looks = shown(file, chosen) if chosen else ([], Looks())
    title = chosen and chosen.name
    if chosen and rows and wanted == ALL_SHEETS:
        read = {chosen.name: (rows, looks)} | {sheet.name: shown(file, sheet) for sheet in opened}
        rows, looks = stacked(read)
        title = ", ".join(dict.fromkeys(row[-1] for row in rows if row[-1] in read))
    hidden = [sorted(looks.hidden_rows.intersection(range(len(rows)))), sorted(looks.hidden_columns)]
    output, width = io.StringIO(), max(map(len, rows), default=0)
    merged = [
        (top, min(bottom, len(rows)), column) for (top, column), (bottom, _) in looks.merged if bottom > top
    ]
    print(json.dumps([title, [sheet.name for sheet in sheets], *hidden, merged]), file=output)
    writer = csv.writer(output)
    for row in rows:
        writer.writerow([*map(as_text, row), *[""] * (width - len(row))])
        if output.tell() > MAX_TEXT:
            raise MemoryError
    sys.stdout.buffer.write(output.getvalue().encode())


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    main(json.loads(sys.argv[1]))
