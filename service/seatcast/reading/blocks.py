"""Tables that are made long: those with a block of columns for each list in turn, or a column for each district."""

import re
from collections import defaultdict

import numpy as np

from seatcast.reading.columns import MADE_UP, Column, column_of, encode
from seatcast.reading.headers import IGNORE, words_of
from seatcast.reading.numbers import VOTES, is_numeric, peek, read_numbers
from seatcast.reading.parties import Identify
from seatcast.reading.sheet_as_csv import as_text
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import CANDIDATE_WORDS, PARTY_WORDS, mentions

MOST_SEARCHED = 500


def stack_blocks(table: Table, identify: Identify, figure: str) -> None:
    """For rows that name their own parties: `list 1`, `votes 1`, `list 2`, `votes 2`. `figure` is the field."""
    names, figures, people = (
        [one for one in table.columns if one.mapped_to == field] for field in ("party", figure, "candidate")
    )
    if len(names) == len(figures) > 1:
        for series in _series([one for one in table.unread if not one.mapped_to]):
            for column in series if len(series) == len(names) else ():
                column.mapped_to, column.note = IGNORE, "Of each party, only its name and figure are read."
        _stack(table, [names, figures, *[people] * (len(people) == len(names))], 2)
    elif len(figures) > 1 and len(names) < 2 and figure == "votes":
        _add_up(table, figures)
    elif not names and not any(identify(column.name) for column in table.unread):
        free = [one for one in table.unread[:MOST_SEARCHED] if not one.mapped_to]
        if found := _numbered_blocks(free, identify, figure) or _named_pairs(free, identify, figure):
            entries = [table.entry(one, field) for field, columns in found.items() for one in columns]
            message = "Each row names its own parties. Are these their names and their figures?"
            raise table.unclear(found["party"][0], message, column=entries)


def _add_up(table: Table, columns: list[Column]) -> None:
    """Give the first column the votes of all, such as a list's own and its candidates'."""
    votes = np.array([read_numbers(table, column, VOTES) for column in columns])
    sums = np.where(np.isnan(votes).all(axis=0), np.nan, np.nansum(votes, axis=0))
    columns[0].replace([as_text(one) for one in sums.tolist()])
    columns[0].note = None
    for column in columns[1:]:
        column.read_as, column.note = "votes", f"Added to {columns[0].label}."


def stack_districts(table: Table, identify: Identify, is_district: Identify) -> None:
    """For a row for each party, and a column for each district."""
    labels, *rest = table.columns
    if labels.mapped_to or len(set(map(identify, labels.texts[:500].to_pylist())) - {None}) < 2:
        return
    free = [one for one in rest if not (one.mapped_to or one.note or identify(one.name))]
    if len(votes := [one for one in free if is_district(one.header)]) < 2:
        return
    for column in rest:
        if column not in votes and not column.mapped_to and is_numeric(column):
            table.ask(column, "It is none of the election's districts.", column=[table.entry(column, IGNORE)])
    names = [column_of(MADE_UP, "district", encode([one.header] * len(table))) for one in votes]
    labels.mapped_to, labels.note = "party", None
    for column in votes:
        column.mapped_to = "votes"
    _stack(table, [votes, names], 1)
    table.columns.append(names[0])


def _series(columns: list[Column]) -> list[list[Column]]:
    """The columns whose headers differ only by a number."""
    by_stem = defaultdict(list)
    for column in columns:
        by_stem[re.sub(r"[\W\d_]+$|\d+", "", column.header.casefold())].append(column)
    return [series for stem, series in by_stem.items() if stem and len(series) > 1]


def _numbered_blocks(columns: list[Column], identify: Identify, figure: str) -> dict[str, list[Column]]:
    def merit(series: list[Column]) -> tuple[int, bool]:
        named = {identify(text) for one in series for text in one.texts[:200].to_pylist()} - {None}
        return len(named) * (len(named) > 1), mentions(series[0].header, PARTY_WORDS)

    texts = [series for series in _series(columns) if not is_numeric(series[0])]
    if not texts or not any(merit(names := max(texts, key=merit))):
        return {}
    beside = [series for series in _series(columns) if len(series) == len(names) and series != names]
    if not (numbers := [series for series in beside if series not in texts]):
        return {}
    people = (series for series in beside if series in texts and mentions(series[0].header, CANDIDATE_WORDS))
    found = {"party": names, figure: max(numbers, key=lambda series: np.nansum(peek(series[0])))}
    return found | {"candidate": next(people, []) if figure == "votes" else []}


def _named_pairs(columns: list[Column], identify: Identify, figure: str) -> dict[str, list[Column]]:
    """As in `a`, `b`, `a_percent`, `b_percent`."""
    pairs = [
        (name, one)
        for name in columns[:100]
        for one in columns[:100]
        if words_of(one.header).startswith(f"{words_of(name.header)} ")
        and is_numeric(one)
        and name.each(identify).astype(bool).mean() > 0.5
    ]
    names, figures = [name for name, _ in pairs], [one for _, one in pairs]
    return {"party": names, figure: figures} if len(set(names)) == len(figures) > 1 else {}


def _stack(table: Table, fields: list[list[Column]], telling: int) -> None:
    """Each field's columns become one. A row is made wherever one of the first `telling` has a cell."""
    cells = [np.stack([one.each(str) for one in columns], 1) for columns in fields]
    used = np.any([texts.astype(bool) for texts in cells[:telling]], axis=0)
    rows = used.nonzero()[0]
    table.numbers, table.bad, table.aside = table.numbers[rows], table.bad[rows], table.aside[rows]
    for column in table.columns:
        column.keep(rows)
    for (column, *rest), texts in zip(fields, cells, strict=True):
        column.replace(texts[used].tolist())
        for other in rest:
            other.read_as, other.note = other.mapped_to, f"Read with {column.label}."
    table.require_rows()
