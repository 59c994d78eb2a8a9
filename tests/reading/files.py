"""A small election, and short ways to read a file for it."""

import io

import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.features.uploads.kinds import KINDS
from seatcast.platform.validation import validate
from seatcast.reading.asking import Unclear, ask_at_once
from seatcast.reading.districts import read_districts
from seatcast.reading.options import ReadOptions
from seatcast.reading.polls import read_polls
from seatcast.reading.source import open_source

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


def read(kind, content, election=ELECTION, memory=(), **options):
    """What was read, and the report."""
    body = content.encode() if isinstance(content, str) else content
    return ask_at_once(
        ReadOptions(**options),
        lambda tried: READERS[kind](open_source(body, tried, memory), tried, election),
    )


def refusal(kind, content, election=ELECTION, **options):
    with pytest.raises(InvalidInput) as caught:
        read(kind, content, election, **options)
    return str(caught.value)


def proposal(kind, content, election=ELECTION, **options):
    with pytest.raises(Unclear) as caught:
        read(kind, content, election, **options)
    assert caught.value.mapping, str(caught.value)
    return caught.value.mapping


def in_two_calls(kind, content, election=ELECTION, **options):
    """As `read`, with the proposed mapping if there are questions."""
    try:
        return read(kind, content, election, **options)
    except Unclear as error:
        if not error.mapping:
            raise
        return read(kind, content, election, **error.mapping)


def xlsx(*sheets, names=()):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(names[number - 1] if number <= len(names) else f"Sheet{number}")
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()
