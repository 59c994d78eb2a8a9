"""Rows between the data that are not data: empty rows, notes, units, totals and repeated headers."""

import numpy as np
import pyarrow.compute as pc

from seatcast.reading.columns import NAMELESS, Column, matches
from seatcast.reading.table import Table

_NOTE = r"^(# |#$|```|(sources?|notes?|quellen?|fuentes?|fontes?|bron|kilde|källa|hinweis|nota)\s*:)"
_LONE_NOTE = r"^([*#†©(\[]|.*: |(\S+ ){5}|.* .*\.$)"
_UNIT = r"^(|-+|%|#|n|pct|percent|per cent|votes|count|number|date|text|days|people|in \D+|[(\[]\D*[)\]])$"
_TOTAL = (
    r"^((grand |sub-? ?)?totals?|total (valid )?votes|valid votes|(?-i:Sum)|(ins)?gesamt|summe"
    r"|totaal|total[et]|razem|celkem|yhteensä):?$"
)


def skip_what_is_not_data(table: Table) -> None:
    if not len(table):
        return
    filled = np.zeros(len(table), np.int16)
    for column in table.columns:
        filled += column.filled()
    first = next((column for column in table.columns if column.header), table.columns[0])
    empty = filled == 0
    note = table.columns[0].matching(_NOTE)
    if len(table.columns) > 1 and (lone := filled == 1).any():
        last_data = np.flatnonzero((filled > 1) & ~note).max(initial=-1)
        below_gap = np.maximum.accumulate(empty & (np.arange(len(table)) > last_data))
        note |= lone & table.columns[0].filled() & (below_gap | table.columns[0].matching(_LONE_NOTE))
    table.remarks += [table.columns[0].text(row)[:300] for row in np.flatnonzero(note)[:20].tolist()]
    reasons = {
        "It is empty.": empty,
        "It is a note.": note,
        "It repeats the header.": _repeats_header(table),
        "It gives the columns' units.": _gives_units(table, int(empty.argmin())),
    }
    numbers = table.numbers
    for reason, rows in reasons.items():
        if rows.any():
            table.skip(np.isin(table.numbers, numbers[rows]), reason)
    if (totals := first.matching(_TOTAL))[-1:].any() and totals.sum() == 1:
        skip_totals(table, first)


def skip_totals(table: Table, column: Column) -> None:
    """Skip the rows that this column labels as sums of others, which would be counted twice."""
    if not (totals := column.matching(_TOTAL)).all():
        table.skip(totals, "It is a total of other rows.")


def _repeats_header(table: Table) -> np.ndarray:
    """Scraped from a page, the header comes again with gaps where the parties' colours were."""
    rows, named = np.ones(len(table), bool), []
    for column in table.columns:
        named.append(column.by_row(pc.equal(column.texts, column.header).to_numpy(zero_copy_only=False)))
        if not (rows := rows & (named[-1] | column.matching(NAMELESS))).any():
            return rows
    return rows & (np.sum(named, axis=0) >= min(2, len(named)))


def _gives_units(table: Table, row: int) -> np.ndarray:
    rows = np.zeros(len(table), bool)
    rows[row] = all(matches(column.texts.take([column.codes[row]]), _UNIT)[0] for column in table.columns)
    return rows
