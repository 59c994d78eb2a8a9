"""Columns of dates. The order of day and month is one decision for a whole column."""

import datetime
import re
from collections.abc import Sequence

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import EARLIEST_YEAR
from seatcast.engine.errors import InvalidInput
from seatcast.reading.columns import Column
from seatcast.reading.date_spellings import Span, parse_span, parse_time
from seatcast.reading.options import DateOrder
from seatcast.reading.table import Table

LATEST_YEAR = 2200
_ORDERS: tuple[DateOrder, DateOrder] = ("dmy", "mdy")
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SETTLE = "Give `date_order=dmy` (day first) or `date_order=mdy` (month first)."
Readings = dict[DateOrder, list[Span | None]]
"""What each of a column's texts means under each order."""


def read_spans(
    table: Table, columns: Sequence[Column], until: datetime.date | None = None
) -> list[np.ndarray]:
    """For each column, the first and last day of each row, or NaT. Dates with no year are likely to be by `until`."""
    orders = (table.options.date_order,) if table.options.date_order else _ORDERS
    readings: list[Readings] = [
        {
            order: [parse_span(text, order, table.options.year) for text in column.texts.to_pylist()]
            for order in orders
        }
        for column in columns
    ]
    shown = [_order_shown(table, column, reading) for column, reading in zip(columns, readings, strict=True)]
    spans = []
    for column, reading, own in zip(columns, readings, shown, strict=True):
        order = table.options.date_order or own or _order_assumed(table, column, reading, set(shown) - {None})
        column.note = f"Dates, {_ORDER_NAMES[order]}." if order else "Dates."
        days = [span or (None, None) for span in reading[order or "dmy"]]
        spans.append(np.array(days, "datetime64[D]").reshape(-1, 2)[column.codes])
        _fault_unread(table, column, spans[-1], min(until or datetime.date.max, datetime.date.today()))
    return spans


def read_moments(table: Table, column: Column, election: Election) -> np.ndarray:
    """In UTC. A time with no zone is the election's."""
    [days] = read_spans(table, [column])
    written = with_times(table, column, days[:, 1])
    instants = {when: when and election.instant(when).replace(tzinfo=None) for when in set(written)}
    return np.array([instants[when] for when in written], "datetime64[s]")


def with_times(table: Table, column: Column, days: np.ndarray) -> np.ndarray:
    """Each row's day or, where its cell has a time too, its instant as it is written."""
    _, first = np.unique(column.codes, return_index=True)
    texts, read = column.texts.to_pylist(), np.full(len(column.texts), None)
    for code, day in zip(column.codes[first].tolist(), days[first].tolist(), strict=True):
        if day and (time := parse_time(texts[code][:100])):
            clock, zone = time
            read[code] = (
                datetime.datetime.combine(day, datetime.time(), zone) + clock if clock or zone else day
            )
    unread = ~np.isnat(days) & ~read.astype(bool)[column.codes]
    table.fault_cells(unread, column, "has no such time of day. Write it as 21:30.")
    return read[column.codes]


def _order_shown(table: Table, column: Column, readings: Readings) -> DateOrder | None:
    """The order under which some of the dates exist, if they do under no other."""
    if len(readings) == 1:
        return None
    day_first, month_first = (np.array([span is not None for span in readings[o]], bool) for o in _ORDERS)
    only = (day_first & ~month_first)[column.codes], (month_first & ~day_first)[column.codes]
    if only[0].any() and only[1].any():
        raise InvalidInput(
            table.place(int(only[1].argmax()), column),
            f"This date has the month first, and that of row {table.numbers[only[0].argmax()]} has the day "
            "first. Write them in one way.",
        )
    return "dmy" if only[0].any() else "mdy" if only[1].any() else None


def _order_assumed(
    table: Table, column: Column, readings: Readings, elsewhere: set[DateOrder | None]
) -> DateOrder | None:
    unclear = np.array([one != other for one, other in zip(*readings.values(), strict=True)], bool)
    if not unclear.any():
        return None
    if len(elsewhere) == 1:
        return next(iter(elsewhere))
    # No country writes the month first with points.
    if all(re.search(r"\d\. ?\d\d?\.", text) for text in column.texts.filter(unclear).to_pylist()):
        return "dmy"
    row = int(unclear[column.codes].argmax())
    # Read in the wrong order, a run of days is scattered over the months.
    days = {order: [span[0].toordinal() for span in spans if span] for order, spans in readings.items()}
    raise table.unclear(
        table.place(row, column),
        f"{table.quote(row, column)} is ambiguous: no date in the file shows whether the day or the month "
        f"comes first. {_SETTLE}",
        date_order=min(days, key=lambda order: np.ptp(days[order] or [0])),
    )


def _fault_unread(table: Table, column: Column, spans: np.ndarray, until: datetime.date) -> None:
    if (unread := np.isnat(spans[:, 0]) & column.has_value()).any():
        yearless = column.each(lambda text: any(parse_span(text, o, 2000) for o in _ORDERS), bool)
        if not table.options.year and (rows := unread & yearless).any():
            days = [parse_span(column.text(int(rows.argmax())), order, until.year) for order in _ORDERS]
            raise table.unclear(
                table.place(int(rows.argmax()), column),
                f"{table.quote(int(rows.argmax()), column)} has no year. Add it, or give the option `year`.",
                year=until.year - all(span[1] > until for span in days if span),
            )
        table.fault_cells(unread, column, "is not a date. Write it as 2027-09-26, or as 6-8 Dec 2027.")
    unlikely = (spans < np.datetime64(f"{EARLIEST_YEAR}-01-01")) | (
        spans > np.datetime64(f"{LATEST_YEAR}-01-01")
    )
    table.fault_cells(
        unlikely[:, 0] | unlikely[:, 1],
        column,
        f"is not between {EARLIEST_YEAR} and {LATEST_YEAR}. Check the year.",
    )
