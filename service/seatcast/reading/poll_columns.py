"""The columns that hold a table's poll figures. Numbers under an unknown name are never dropped unasked."""

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.reading.columns import Column
from seatcast.reading.groups import count_alike, first_alike
from seatcast.reading.headers import (
    IGNORE,
    headers_seen,
    leave_out,
    require,
    spelling,
    unknown_columns,
    words_of,
)
from seatcast.reading.numbers import is_numeric, peek
from seatcast.reading.parties import Identify, likely_parties, mentions_remainder, party_columns
from seatcast.reading.poll_units import MOST_PERCENT, seat_projection
from seatcast.reading.side_by_side import choose_shares
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import NOT_A_PARTY

SMALLEST_SAMPLE = 200
MOST_SEARCHED = 100


def wide_columns(
    table: Table, found: dict[str, Column], election: Election, identify: Identify
) -> list[Column]:
    choose_shares(table, identify)
    columns, known = party_columns(table, identify), (*election.party_ids, *election.groups)
    strangers = [one for one in _numeric(table) if not NOT_A_PARTY.search(words_of(one.header))]
    present = {one.read_as or "" for one in columns}
    likely = likely_parties(election, [one.header for one in strangers], present)
    if not (columns or likely or (not strangers and any(column.mapped_to for column in table.unread))):
        raise InvalidInput(
            "body",
            f"No column is a party's ({listed(known)}), and there is no `party` column. "
            f"Declare the parties, or name the columns after them.{headers_seen(table)}",
        )
    if not strangers:
        return columns
    values = {column: np.nan_to_num(peek(column)) for column in (*columns, *strangers)}
    small = [one for one in values if values[one].max() < SMALLEST_SAMPLE or one in columns]
    everything = np.sum([values[one] for one in small], axis=0)
    if (
        not table.options.unit
        and (everything % 1 == 0).all()
        and np.median(everything) > MOST_PERCENT
        and (everything == np.median(everything)).mean() > 0.5
        and len(table) > 2
    ):
        raise seat_projection(table.place(0, None), float(np.median(everything)), election)
    total = np.sum([values[one] for one in values if one in columns or one.header in likely], axis=0)
    whole = 1 if total.max() <= 1.05 else 100
    has_rest, has_sample = any(one.read_as == OTHERS for one in columns), "sample_size" in found
    for number, column in enumerate(strangers):
        own = values[column]
        if column.header in likely:
            meaning = likely[column.header]
        elif not has_sample and np.median(own) >= SMALLEST_SAMPLE and total.max() <= MOST_PERCENT:
            meaning, has_sample = "sample_size", True
        # Where the rest has no column, a small party's share is in it by being left out.
        elif (
            (has_rest or mentions_remainder(column.header))
            and own.min() >= 0
            and (total + own <= 1.02 * whole)[own > 0].mean() > 0.9
            and not column.matching(r"^\+").any()
        ):
            meaning, total = OTHERS, total + own
        else:
            meaning = IGNORE
        fix = " Declare it, or give `column=HEADER:MEANING`: a party, a field, `others` or `ignore`."
        message = unknown("", "party", column.header, known).message + fix if number < 1 else "Unknown party."
        table.ask(column, message, column=[table.entry(column, meaning)])
    table.settle()
    return columns


def _numeric(table: Table) -> list[Column]:
    return [one for one in unknown_columns(table) if is_numeric(one)]


def long_column(table: Table, found: dict[str, Column]) -> Column:
    """Beside the poll's share, a table may have the election's, which is the same in every poll."""
    if "percent" in found and "count" in found:
        unused = "percent" if table.options.unit == "counts" or found["count"].mapped_to else "count"
        leave_out(found, unused, "A poll has percent or counts, and the other column was read.")
    chosen = found.get("percent") or found.get("count")
    if chosen and (chosen.mapped_to or "count" in found or spelling(chosen.header) in ("percent", "pct")):
        return chosen
    poll = first_alike(
        np.zeros(len(table)),
        *(one.codes for field, one in found.items() if field not in ("party", "percent")),
    )

    def holds_shares(column: Column) -> bool:
        values = np.nan_to_num(peek(column))
        total = np.median(np.bincount(poll, values)[poll])
        return (
            values.min() >= 0
            and (values != values[poll]).any()
            and (50 < total <= MOST_PERCENT or 0.5 < total <= 1.05)
        )

    numeric = _numeric(table)[:MOST_SEARCHED]
    if rivals := list(filter(holds_shares, numeric)) or ([] if chosen else numeric[-1:]):
        columns = [chosen, *rivals] if chosen else rivals
        values = np.array([peek(one) for one in columns])
        # An estimate lies between the ends of its range.
        between = [((values < own).all(1).any() and (values > own).all(1).any()) for own in values]
        best = max(
            columns,
            key=lambda one: (between[columns.index(one)], count_alike(found["party"].codes, one.codes)),
        )
        headers = listed(repr(one.header) for one in filter(None, (chosen, *rivals)))
        message = f"Which column holds the poll's shares: {headers}?"
        raise table.unclear(best, message, column=[table.entry(best, "percent")])
    require(table, found, "percent")
    return found["percent"]
