"""A table of polls: a row for each poll, or a row for each party in each poll."""

from typing import Any

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import MAX_POLLS, MAX_SAMPLE, Poll, in_terms_of
from seatcast.engine.errors import InvalidInput
from seatcast.reading import fivethirtyeight
from seatcast.reading.blocks import stack_blocks
from seatcast.reading.groups import first_alike, sound_groups
from seatcast.reading.headers import apply_skips, assign, leave_out, reassign, refuse_unused_mappings
from seatcast.reading.limits import check_size
from seatcast.reading.long_polls import NO_PARTY, ask_about_answers, group_rows, read_answers
from seatcast.reading.no_polls import ask_about_results, keep_one_question, skip_what_is_no_poll
from seatcast.reading.numbers import Number, read_numbers, share_of_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import (
    Figures,
    has_party_columns,
    header_identifier,
    joined,
    long_figures,
    party_column_by_cells,
    wide_figures,
)
from seatcast.reading.poll_columns import long_column, wide_columns
from seatcast.reading.poll_details import read_details, take_years_from_headings
from seatcast.reading.poll_kinds import ask_about_kinds
from seatcast.reading.poll_units import settle_unit
from seatcast.reading.reader import read_table
from seatcast.reading.repeats import ask_about_contests
from seatcast.reading.rounds import ask_about_duels, map_pairs, read_rounds, round_fields
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tidying import skip_totals
from seatcast.reading.turned import with_polls_in_rows
from seatcast.reading.vocabulary import POLL_CONTEST, POLL_FIELDS

MAX_POLL_ROWS = 200_000
_LONG_ONLY = ("party", "percent", "count")


def read_polls(source: Source, options: ReadOptions, election: Election) -> tuple[list[Poll], Report]:
    identify = header_identifier(election)
    source = with_polls_in_rows(source, identify)
    fields = {**POLL_FIELDS, **round_fields(election, results=False)}
    table = read_table(source, options, fields, is_party=identify, max_rows=MAX_POLL_ROWS)
    if fivethirtyeight.is_theirs(table, election):
        return fivethirtyeight.read_polls(table, election), table.report()
    map_pairs(table, election, identify)
    stack_blocks(table, identify, "percent")
    found = assign(table, fields, identify)
    if (firm := found.get("pollster")) and firm.name != "pollster" and share_of_numbers(firm) == 1:
        leave_out(found, "pollster", None)
    if has_party_columns(table, identify) and "party" in found and not found["party"].mapped_to:
        leave_out(found, "party", "Each party has a column of its own.")
    elif not any(identify(one.name) for one in table.unread) and (
        party := party_column_by_cells(table, found, identify)
    ):
        found = reassign(table, found, {party: "party"}, fields, identify)
    if "year" not in found:
        take_years_from_headings(table, found)
    for field in ("year", "month"):
        if field in found:
            found[field].carry_down()
    # The rest of a poll goes with a row that is skipped.
    about = [one.codes for field, one in found.items() if field not in _LONG_ONLY]
    apply_skips(table, first_alike(*about) if "party" in found and about else None)
    ask_about_contests(table, election, POLL_CONTEST, np.full(len(table), None))
    if long := "party" in found:
        skip_totals(table, found["party"])
        columns = [long_column(table, found)]
    else:
        for field in _LONG_ONLY:
            leave_out(found, field, None)
        columns = wide_columns(table, found, election, identify)
    refuse_unused_mappings(table, (*fields, *election.party_ids, *election.groups, OTHERS))
    skip_what_is_no_poll(table, found, columns)
    check_size(0 if long else len(table), MAX_POLLS, "polls")
    details = read_details(table, found, election)
    details["round"] = read_rounds(table, found, election, 2).astype(object)

    counted = options.unit == "counts" or "count" in found
    kind = Number(
        high=MAX_SAMPLE, three_digits="thousands" if counted else None, percent_sign=True, remarks=True
    )
    if long:
        names, values = read_answers(table, found["party"], identify), read_numbers(table, columns[0], kind)
        first = group_rows(table, found, details, names)
        ask_about_answers(table, found["party"], election, names, values, first)
        parts = [long_figures(names, values)]
    else:
        parts, first = [wide_figures(table, columns, kind)], np.arange(len(table))
    for field, stand_in in NO_PARTY.items():
        if field in found:
            values = read_numbers(table, found[field], kind)
            values[first != np.arange(len(table))] = np.nan
            parts.append(long_figures(np.full(len(table), stand_in, object), values))
    figures = joined(*parts)
    check_size(len(np.unique(first)), MAX_POLLS, "polls")

    ask_about_duels(table, found, election, figures, first)
    ask_about_results(table, found, election, details, figures, first)
    table.settle()
    keep_one_question(table, found, details, figures, first)
    ask_about_kinds(table, found, details, figures, first)

    unit = settle_unit(table, election, columns, figures, first, details.get("sample_size"), counted)
    polls = _build(table, election, details, figures, first, unit)
    kept = sound_groups(table, first, "poll")
    return [poll for row, poll in polls.items() if kept[row]], table.report()


def _build(
    table: Table,
    election: Election,
    details: dict[str, np.ndarray],
    figures: Figures,
    first: np.ndarray,
    unit: str,
) -> dict[int, Poll]:
    sound, owners = ~np.isin(first, first[table.bad]), first.tolist()
    by_poll: dict[int, dict[str, float]] = {row: {} for row in first[sound].tolist()}
    for row, name, value in figures.entries(sound):
        poll = by_poll[owners[row]]
        poll[name] = round(poll.get(name, 0) + value * (100 if unit == "fraction" else 1), 10)
    polls = {}
    for row, by_name in by_poll.items():
        given: dict[str, Any] = {
            field: values[row] for field, values in details.items() if values[row] is not None
        }
        given |= {field: by_name.pop(stand_in, 0) for field, stand_in in NO_PARTY.items()}
        given["counts" if unit == "counts" else "percent"] = by_name
        try:
            polls[row] = in_terms_of(election, Poll(**given))
        except InvalidInput as error:
            column = next((column for column in table.columns if column.read_as == error.field), None)
            table.fault(np.array([row]), column, error.message.replace("as `counts`", "with `unit=counts`"))
    return polls
