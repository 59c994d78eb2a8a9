"""A table of polls with a column for each poll, and a row for each party."""

import csv
import io
from dataclasses import replace
from itertools import zip_longest

from seatcast.reading.columns import clean
from seatcast.reading.date_spellings import parse_span
from seatcast.reading.layout import split
from seatcast.reading.limits import MAX_ROW_BYTES
from seatcast.reading.options import SEPARATORS
from seatcast.reading.parties import Identify
from seatcast.reading.source import Source

MOST_ROWS = 200
TURNED = "Each column is a poll, so rows and columns have changed places, in this report and in any fault."


def with_polls_in_rows(source: Source, identify: Identify) -> Source:
    """It is known by a row of dates, and by parties that stand once each in the first column."""
    if source.format == "json" or len(source.text) > MAX_ROW_BYTES or source.text.count(b"\n") > MOST_ROWS:
        return source
    lines = source.text.decode().splitlines()
    separator = max(SEPARATORS.values(), key=lambda mark: sum(mark in line for line in lines) + (mark != ","))
    cells = (
        [cell for at, cell in enumerate(split(line, separator)) if at not in source.hidden_columns]
        for line in lines
    )
    rows = [row for row in cells if any(row[1:])]
    parties = [identify(clean(row[0])) for row in rows]
    if not 1 < len(named := list(filter(None, parties))) == len(set(named)):
        return source
    for at, (label, *texts) in enumerate(rows):
        names, dates = zip(*(_name_and_date(clean(cell)) for cell in texts), strict=True)
        if not parties[at] and sum(map(bool, dates)) > max(len(texts) / 2, 1):
            rows[at : at + 1] = [["pollster", *names], ["date", *dates]] if any(names) else [[label, *dates]]
            csv.writer(text := io.StringIO(), delimiter=separator).writerows(zip_longest(*rows, fillvalue=""))
            notes = (*source.notes, TURNED)
            return replace(
                source, text=text.getvalue().encode(), notes=notes, hidden_rows=(), hidden_columns=()
            )
    return source


def _name_and_date(text: str) -> tuple[str, str]:
    """Of `Tide 3 Dec 2026`, or of a date alone. A bare number is none."""
    words = text.split()[:12]
    for at in range(len(words)):
        date = " ".join(words[at:]).strip("()")
        if not date.isdecimal() and (parse_span(date, "dmy") or parse_span(date, "mdy")):
            return " ".join(words[:at]).rstrip(","), date
    return "", ""
