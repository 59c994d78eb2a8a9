"""A table of election-night results, long or wide."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.reading.columns import Column
from seatcast.reading.dates import read_moments
from seatcast.reading.doubts import fault_unlikely_results, refuse_unfinished, set_progress_aside
from seatcast.reading.groups import fault_repeats, first_alike, sound_groups
from seatcast.reading.headers import assign, leave_out, missing_column, refuse_unused_mappings, require
from seatcast.reading.labels import fault_unknown, finder, read_labels
from seatcast.reading.numbers import PERCENT, VOTES, read_flags, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import Figures, header_identifier, is_long
from seatcast.reading.reader import read_table
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.vocabulary import BLANK, RESULT_FIELDS
from seatcast.reading.votes import BLANK_BALLOTS, read_district_ids, read_names, read_wide_votes

if TYPE_CHECKING:
    import pandas as pd

MAX_RESULT_ROWS = 500_000
_FIELDS = {**RESULT_FIELDS, "blank": BLANK}


def read_results(source: Source, options: ReadOptions, election: Election) -> tuple[pd.DataFrame, Report]:
    import pandas as pd

    identify = header_identifier(election)
    table = read_table(source, options, _FIELDS, is_party=identify, max_rows=MAX_RESULT_ROWS)
    found = assign(table, RESULT_FIELDS, identify)
    long = is_long(table, found, identify)
    ids = read_district_ids(table, found, election)
    seats_in = _read_places(table, found, election, ids)
    times = np.full(len(table), np.datetime64("NaT", "s"))
    if "reported_at" in found:
        times = read_moments(table, found["reported_at"], election)
    first = first_alike(ids, seats_in, times)
    called = np.zeros(len(table), bool)
    progress = [] if "counted_percent" in found else set_progress_aside(table, identify)
    if long:
        called = _read_calls(table, found, election) if "called" in found else called
        figures = _long_votes(table, found, election, first, called)
    else:
        figures = _wide_votes(table, found, election, first)
    refuse_unused_mappings(table, RESULT_FIELDS)
    voted = np.isin(first, first[figures.rows[figures.values > 0]])
    refuse_unfinished(table, progress, first, voted)
    counted = np.where(voted, _read_counted(table, found.get("counted_percent"), first), 0)
    fault_unlikely_results(table, election, ids, first, figures, counted)

    kept = sound_groups(table, first, "district's report")[figures.rows]
    rows = figures.rows[kept]
    results = pd.DataFrame(
        {
            "district": pd.array(ids[rows], "str"),
            "constituency": pd.array(seats_in[rows], "str"),
            "party": pd.array(figures.names[kept], "str"),
            "votes": np.nan_to_num(figures.values[kept]),
            "counted_percent": counted[rows],
            "reported_at": pd.to_datetime(times[rows], utc=True).as_unit("us"),
            "called": called[rows],
        }
    )
    # Several columns may be one party's, and several rows may be "Others".
    keys = ["district", "constituency", "party", "counted_percent", "reported_at", "called"]
    results = results.groupby(keys, sort=False, dropna=False, as_index=False).sum()[results.columns]
    # Without the column, the table says nothing of calls, and so withdraws none.
    return results if long and "called" in found else results.drop(columns="called"), table.report()


def _read_places(table: Table, found: dict[str, Column], election: Election, ids: np.ndarray) -> np.ndarray:
    """Each row's constituency, or None. Unknown districts and constituencies are faults."""
    districts = {district.id: district for district in election.districts}
    if "district" in found:
        fault_unknown(
            table, np.array([id not in districts for id in ids]), found["district"], "district", districts
        )
    if "constituency" not in found:
        return np.full(len(table), None)
    names = read_labels(table, found["constituency"])
    finders = {id: finder(seat.id for seat in district.constituencies) for id, district in districts.items()}
    seats_in = np.array(
        [(name and id in finders and finders[id](name)) or None for id, name in zip(ids, names, strict=True)],
        object,
    )
    strange = names.astype(bool) & ~seats_in.astype(bool)
    table.fault_cells(
        strange, found["constituency"], "is not among this district's `constituencies`. Declare it there."
    )
    return seats_in


def _read_calls(table: Table, found: dict[str, Column], election: Election) -> np.ndarray:
    """The column says yes on the winner's row, or names the winner."""
    column = found["called"]
    winners, parties = (
        each.each(lambda text: election.identify(text) or text) for each in (column, found["party"])
    )
    if column.filled().any() and np.isin(winners[column.filled()], parties).all():
        column.note = "The winner's name."
        return column.filled() & (winners == parties)
    return read_flags(table, column) == 1


def _long_votes(
    table: Table, found: dict[str, Column], election: Election, first: np.ndarray, called: np.ndarray
) -> Figures:
    names = read_names(table, found, election, first)
    votes = np.full(len(table), np.nan)
    if "votes" in found or "called" not in found:
        require(table, found, "votes")
        votes = read_numbers(table, found["votes"], VOTES)
        # A district that has not reported may be listed with no votes at all.
        voted = np.isin(first, first[~np.isnan(votes)])
        table.fault(np.isnan(votes) & voted & ~called, found["votes"], "A number is missing. Fill it in.")
    return Figures(np.arange(len(table)), names, votes)


def _wide_votes(table: Table, found: dict[str, Column], election: Election, first: np.ndarray) -> Figures:
    for field in ("votes", "called", "candidate"):
        leave_out(found, field, "It is read only beside a `party` column.")
    fault_repeats(table, first, found["district"], "Give each district one row, or add `reported_at`.")
    if blank := assign(table, {"blank": BLANK}, election.identify).get("blank"):
        blank.read_as, blank.mapped_to = None, BLANK_BALLOTS
    figures = read_wide_votes(table, election, header_identifier(election), VOTES)
    if figures is None:
        raise missing_column(table, "party")
    return figures


def _read_counted(table: Table, column: Column | None, first: np.ndarray) -> np.ndarray:
    """A figure on one row of a report holds for its blank rows too."""
    if column is None:
        return np.full(len(table), 100.0)
    percent = read_numbers(table, column, PERCENT)
    table.fault_cells(np.isnan(percent) & column.filled(), column, "would pass for declared. Give a percent.")
    given = np.flatnonzero(~np.isnan(percent))
    if table.options.unit == "fraction":
        table.fault_cells(percent > 1, column, "is over 1, and `unit` is `fraction`. Correct one.")
        percent, column.note = (percent * 100).round(10), "Fractions of 1, made percent."
    elif (
        table.options.unit is None
        and table.source.format == "workbook"
        and 0 < percent[given].max(initial=0) <= 1
    ):
        raise InvalidInput(
            column.label,
            "No figure is above 1, and a spreadsheet stores 100% as 1. Give `unit=fraction` or `unit=percent`.",
        )
    by_report = np.full(len(table), 100.0)
    by_report[first[given[::-1]]] = percent[given[::-1]]
    differs = given[percent[given] != by_report[first[given]]]
    table.fault_cells(differs, column, "differs from an earlier row of this district. Make them agree.")
    return by_report[first]
