"""A table of election-night results, long or wide."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.counties import reports_by_county
from seatcast.reading import progress
from seatcast.reading.columns import Column
from seatcast.reading.counties import COUNTY_FIELDS, read_reporting_places
from seatcast.reading.dates import read_moments
from seatcast.reading.gauges import ask_about_progress
from seatcast.reading.groups import sound_groups
from seatcast.reading.headers import missing_column, refuse_unused_mappings
from seatcast.reading.labels import finder, read_labels
from seatcast.reading.numbers import VOTES, peek, read_flags, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import Figures, Identify, header_identifier
from seatcast.reading.reader import read_table
from seatcast.reading.repeats import ask_about_offices
from seatcast.reading.roles import find_roles, read_district_ids
from seatcast.reading.rounds import MOST_ROUNDS, read_rounds, read_withdrawn, round_fields
from seatcast.reading.side_by_side import ask_for_votes
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tally import PROGRESS, Tally
from seatcast.reading.vocabulary import BLANK, RESULT_FIELDS
from seatcast.reading.votes import read_long_labels, read_long_names, read_wide_votes, skip_what_is_no_vote

if TYPE_CHECKING:
    import pandas as pd

MAX_RESULT_ROWS = 500_000
# `electors` may be years old, so only a wide excess is impossible.
MOST_VOTES_AN_ELECTOR = 2
_FLAGS = ("called", "withdrawn")
_FIELDS = {**RESULT_FIELDS, "blank": BLANK}


def read_results(source: Source, options: ReadOptions, election: Election) -> tuple[pd.DataFrame, Report]:
    import pandas as pd

    identify = header_identifier(election)
    by_county = COUNTY_FIELDS if reports_by_county(election) else {}
    by_round = round_fields(election, results=True)
    table = read_table(
        source, options, {**_FIELDS, **by_county, **by_round}, is_party=identify, max_rows=MAX_RESULT_ROWS
    )
    found = find_roles(
        table, {**by_county, **RESULT_FIELDS, **by_round}, election, identify, new_districts=False
    )
    skip_what_is_no_vote(table, found, election)
    ids = read_district_ids(table, found, election, new_districts=False)
    ask_about_offices(table, election, ids)
    if options.counted_percent:
        _count_all_alike(table, found, options.counted_percent)
    times = np.full(len(table), np.datetime64("NaT", "s"))
    if "reported_at" in found:
        times = read_moments(table, found["reported_at"], election)
    two_rounds = election.rule.method is not None and election.rule.method.type == "two-round"
    rounds = read_rounds(table, found, election, 2 if two_rounds else MOST_ROUNDS)
    tally = Tally(
        table, found, election, ids, _read_constituencies(table, found, election, ids), times, rounds
    )
    called, withdrawn, in_rows = np.zeros(len(table), bool), read_withdrawn(table, found), {}
    if "party" in found:
        in_rows = _progress_rows(tally)
        called = _read_calls(table, found, identify) if "called" in found else called
        figures = _long_votes(tally, identify, called | withdrawn)
    else:
        figures = _wide_votes(tally, identify)
    refuse_unused_mappings(table, (*RESULT_FIELDS, *by_round))
    tally.fault_unknown_districts()
    ask_about_progress(tally, figures)
    table.settle()
    counted = progress.read_counted(tally, figures, in_rows)
    _check_turnout(tally, figures, counted)

    kept = sound_groups(table, tally.report, "district's report")[figures.rows]
    rows = figures.rows[kept]
    results = pd.DataFrame(
        {
            "district": pd.array(ids[rows], "str"),
            "constituency": pd.array(tally.constituencies[rows], "str"),
            "party": pd.array(figures.names[kept], "str"),
            "votes": np.nan_to_num(figures.values[kept]),
            "counted_percent": counted[rows],
            "reported_at": pd.to_datetime(times[rows], utc=True).as_unit("us"),
            "called": called[rows],
        }
    )
    # Several columns, lines or precincts may be one party's.
    keys = ["district", "constituency", "party", "counted_percent", "reported_at"]
    merged = {"votes": "sum", "called": "any"}
    if by_round:
        people = found["candidate"].each(str)[rows] if "candidate" in found else [""] * len(rows)
        results = results.assign(
            round=rounds[rows], candidate=pd.array(people, "str"), withdrawn=withdrawn[rows]
        )
        keys += ["round", "candidate"] if tally.election.rule.has_slates else ["round"]
        merged |= {"withdrawn": "any"} | ({} if tally.election.rule.has_slates else {"candidate": "first"})
    results = results.groupby(keys, sort=False, dropna=False, as_index=False).agg(merged)[results.columns]
    # Without its column, the table says nothing of calls or withdrawals, and so undoes none.
    return results.drop(
        columns=[flag for flag in _FLAGS if flag in results and flag not in found]
    ), table.report()


def _count_all_alike(table: Table, found: dict[str, Column], percent: float) -> None:
    if found.keys() & PROGRESS:
        raise InvalidInput(
            progress.COUNTED, "The table says how far the count has come. Leave the option out."
        )
    column = found[progress.COUNTED] = table.add_column(progress.COUNTED, [f"{percent:g}%"] * len(table))
    column.read_as = progress.COUNTED


def _read_constituencies(
    table: Table, found: dict[str, Column], election: Election, ids: np.ndarray
) -> np.ndarray:
    """Each row's constituency, or None."""
    if reports_by_county(election) and found.keys() & {*COUNTY_FIELDS, "constituency"}:
        return read_reporting_places(table, found, election, ids)
    if "constituency" not in found:
        return np.full(len(table), None)
    names = read_labels(table, found["constituency"])
    finders = {one.id: finder(seat.id for seat in one.constituencies) for one in election.districts}
    seats_in = np.array(
        [(name and id in finders and finders[id](name)) or None for id, name in zip(ids, names, strict=True)],
        object,
    )
    strange = names.astype(bool) & ~seats_in.astype(bool) & np.array([id in finders for id in ids])
    table.fault_cells(
        strange, found["constituency"], "is not among this district's `constituencies`. Declare it there."
    )
    return seats_in


def _progress_rows(tally: Tally) -> dict[str, np.ndarray]:
    """By meaning, the figures of the rows that the caller's labels make a measure of progress."""
    table, found = tally.table, tally.found
    meanings = table.told(found["party"])
    given = {meaning: meanings == meaning for meaning in progress.FIGURES if meaning in table.labels.values()}
    for rows in given.values():
        table.set_aside(rows, "It says how far the count has come.")
    return {
        meaning: np.where(rows, peek(found["votes"]), np.nan)
        for meaning, rows in given.items()
        if "votes" in found
    }


def _read_calls(table: Table, found: dict[str, Column], identify: Identify) -> np.ndarray:
    """The column says yes on the winner's row, or names the winner."""
    column = found["called"]
    for names in filter(None, (found["party"], found.get("candidate"))):
        winners, own = (each.each(lambda text: identify(text) or text) for each in (column, names))
        if column.filled().any() and set(winners[column.filled()]) <= set(own):
            column.note = "The winner's name."
            return column.filled() & (winners == own)
    return read_flags(table, column) == 1


def _long_votes(tally: Tally, identify: Identify, flagged: np.ndarray) -> Figures:
    table, found = tally.table, tally.found
    if not found.keys() & _FLAGS or any(np.nanmax(peek(one), initial=0) > 100 for one in table.unread):
        ask_for_votes(tally)
    labels, votes = read_long_labels(tally, identify), np.full(len(table), np.nan)
    if "votes" in found:
        votes = np.where(table.aside, np.nan, read_numbers(table, found["votes"], VOTES))
    names = read_long_names(tally, labels, votes)
    # A district that has not reported may be listed with no votes at all.
    voted = np.isin(tally.part, tally.part[~np.isnan(votes)])
    table.fault(np.isnan(votes) & voted & ~flagged, found.get("votes"), "A number is missing. Fill it in.")
    rows = np.flatnonzero(names.astype(bool) & ~table.aside)
    return Figures(rows, names[rows], votes[rows])


def _wide_votes(tally: Tally, identify: Identify) -> Figures:
    figures = read_wide_votes(tally, identify, VOTES, set(RESULT_FIELDS))
    if figures is None:
        raise missing_column(tally.table, "party")
    return Figures(*(array[~tally.table.aside[figures.rows]] for array in figures))


def _check_turnout(tally: Tally, figures: Figures, counted: np.ndarray) -> None:
    table, election = tally.table, tally.election
    totals = np.bincount(tally.report[figures.rows], np.nan_to_num(figures.values), len(table))
    districts, thin = {district.id: district for district in election.districts}, []
    fractions = (
        counted.max() <= 1 and not table.options.unit and (column := tally.found.get("counted_percent"))
    )
    for row in np.flatnonzero((totals > 0) & ~table.bad).tolist():
        district, total = districts[tally.ids[row]], totals[row]
        previous, each = sum(district.votes.values()), district.seats if election.rule.biproportional else 1
        if district.electors and total > MOST_VOTES_AN_ELECTOR * each * district.electors:
            fault = (
                f"{district.id} has {total:,.0f} votes, but {district.electors:,.0f} `electors`. Correct one."
            )
            table.fault(np.array([row]), None, fault)
        elif fractions and column and not column.matching("[%/]").any() and total > previous / 5 > 200:
            message = f"{total:,.0f} votes are many for {counted[row]:g}% counted. Give `unit=fraction` or `percent`."
            raise table.unclear(table.place(row, column), message, unit="fraction")
        elif (
            counted[row] == 100
            and total < previous / 10
            and not (district.constituencies or tally.constituencies[row])
        ):
            thin.append(district.id)
    if thin:
        table.notes.append(
            f"These are declared with under a tenth of their previous votes: {listed(thin)}. "
            "If they are partly counted, give `counted_percent`; if these are shares, give votes."
        )
