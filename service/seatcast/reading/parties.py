"""Figures by party, from a column for each party (wide) or a row for each (long)."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.names import OTHERS, is_remainder
from seatcast.reading.columns import Column
from seatcast.reading.headers import ignores_the_rest, leave_out, refuse_twins, spelling, words_of
from seatcast.reading.limits import check_size
from seatcast.reading.numbers import Number, read_numbers, share_of_numbers
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import NOT_A_PARTY

MAX_FIGURES = 1_000_000
Identify = Callable[[str], str | None]
_UNIT = re.compile(
    r"[ _]*(\((%|pct|percent|votes)\)|%|(?<=[ _])(pct|percent|share|votes))$|^(votes|pct)[ _]", re.I
)


class Figures(NamedTuple):
    """One entry for each cell that holds a figure, in the order of the rows."""

    rows: np.ndarray
    names: np.ndarray
    values: np.ndarray

    def entries(self, kept_rows: np.ndarray) -> Iterator[tuple[int, str, float]]:
        return zip(*(array[kept_rows[self.rows]].tolist() for array in self), strict=True)


def header_identifier(election: Election) -> Identify:
    """The party, group or `OTHERS` that a header means, though it be typed as `Grune (%)` or `cdu_csu`."""
    labels = [
        (party.id, label) for party in election.parties for label in (party.id, party.name, *party.aliases)
    ]
    pairs = {(spelling(label), id) for id, label in (*labels, *((g, g) for g in election.groups)) if label}
    times = Counter(spelled for spelled, _ in pairs)
    by_spelling = {spelled: id for spelled, id in pairs if times[spelled] == 1 and len(spelled) > 2}

    def identify(header: str) -> str | None:
        bare = _UNIT.sub("", header[:400])
        # `A+B` and `Die Linke+` are not `AB` and `Die Linke`.
        loose = None if "+" in bare else by_spelling.get(spelling(bare))
        party = election.identify(header) or election.identify(bare) or loose
        return party or (OTHERS if is_remainder(bare.split("/")[0]) else None)

    return identify


def is_long(table: Table, found: dict[str, Column], identify: Identify) -> bool:
    """Beside a column for each party, a `party` column only says who won."""
    parties = [column for column in table.unread if identify(column.name) not in (None, OTHERS)]
    if "party" in found and not found["party"].mapped_to and sum(map(share_of_numbers, parties[:20])) > 1:
        leave_out(found, "party", "Each party has a column of its own.")
    return "party" in found


def party_columns(table: Table, identify: Identify) -> list[Column]:
    """Several columns may be one party's, if the caller says so; their figures are added up."""
    by_party: dict[str, list[Column]] = {}
    for column in table.unread:
        if party := identify(column.name):
            column.read_as = party
            by_party.setdefault(party, []).append(column)
    for party, columns in by_party.items():
        if party != OTHERS:
            refuse_twins(table, [column for column in columns if not column.mapped_to], party)
    return [column for columns in by_party.values() for column in columns]


def unknown_figures(table: Table) -> list[Column]:
    """The columns that are left and look like a party's."""
    if ignores_the_rest(table):
        return []
    found = []
    for column in table.unread:
        if not NOT_A_PARTY.search(words_of(column.header)) and share_of_numbers(column) > 0.5:
            found.append(column)
    return found


def wide_figures(table: Table, columns: Sequence[Column], kind: Number) -> Figures:
    rows, places, values = [], [], []
    for place, column in enumerate(columns):
        numbers = read_numbers(table, column, kind)
        rows.append(np.flatnonzero(~np.isnan(numbers)))
        places.append(np.full(len(rows[-1]), place))
        values.append(numbers[rows[-1]])
        check_size(sum(map(len, rows)), MAX_FIGURES, "figures")
    names = np.array([column.read_as for column in columns], object)
    order = np.argsort(np.concatenate(rows), kind="stable")
    return Figures(
        np.concatenate(rows)[order], names[np.concatenate(places)[order]], np.concatenate(values)[order]
    )


def long_figures(names: np.ndarray, values: np.ndarray) -> Figures:
    rows = np.flatnonzero(~np.isnan(values) & names.astype(bool))
    return Figures(rows, names[rows], values[rows])
