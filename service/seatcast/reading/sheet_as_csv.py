"""A script: a workbook on standard input; its sheets' names and one sheet, as CSV, on standard output.

It runs as a process of its own because calamine holds a sheet as one rectangle. A tiny file with cells in
two far corners asks for gigabytes, and a failed allocation ends the process.
"""

import csv
import datetime
import io
import json
import re
import sys

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

MAX_MEMORY = 768 * 2**20
MAX_CELLS = 10_000_000
MAX_TEXT = 128 * 2**20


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


def main(wanted: str | None) -> None:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold()]
    chosen = next((sheet for sheet in map(workbook.get_sheet_by_name, names) if sheet.end or wanted), None)
    output = io.StringIO()
    print(json.dumps([chosen and chosen.name, [sheet.name for sheet in sheets]]), file=output)
    if chosen and chosen.end:
        if (chosen.end[0] + 1) * (chosen.end[1] + 1) > MAX_CELLS:
            raise MemoryError
        writer = csv.writer(output)
        for row in chosen.to_python(skip_empty_area=False, preserve_errors=True):
            writer.writerow(map(as_text, row))
            if output.tell() > MAX_TEXT:
                raise MemoryError
    sys.stdout.buffer.write(output.getvalue().encode())


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    main(json.loads(sys.argv[1]))
