"""A small election, and short ways to read a file for it."""

import io

import pytest

from seatcast.engine.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.reading.districts import read_districts
from seatcast.reading.options import ReadOptions
from seatcast.reading.polls import read_polls
from seatcast.reading.source import open_source
from seatcast.uploads.kinds import KINDS
from seatcast.validation import validate

DECLARED = {
    "rules": "dhondt",
    "parties": ["A", {"id": "B", "name": "Party B", "aliases": ["Blues"]}, "Grüne"],
    "districts": [
        {"id": "North", "seats": 7, "region": "Coast", "votes": {"A": 1200, "B": 900}},
        {"id": "01", "seats": 5, "name": "Capital"},
    ],
}
READERS = {
    "polls": read_polls,
    "districts": lambda *arguments: read_districts(*arguments, patch=False),
    "more districts": lambda *arguments: read_districts(*arguments, patch=True),
    **{kind.path.partition("/")[0]: kind.read for kind in KINDS},
}


def election(**changes):
    return validate(Election, DECLARED | changes)


ELECTION = election()


def read(kind, content, election=ELECTION, **options):
    """What was read, and the report."""
    options = ReadOptions(**options)
    source = open_source(content.encode() if isinstance(content, str) else content, options)
    return READERS[kind](source, options, election)


def refusal(kind, content, election=ELECTION, **options):
    with pytest.raises(InvalidInput) as caught:
        read(kind, content, election, **options)
    return str(caught.value)


def xlsx(*sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet{number}")
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()
