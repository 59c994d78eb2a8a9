"""A table of polls: a row for each poll, or a row for each party in each poll."""

from typing import Any

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.names import OTHERS
from seatcast.engine.polls import MAX_POLLS, MAX_SAMPLE, Poll, in_terms_of
from seatcast.reading.columns import Column
from seatcast.reading.groups import first_alike, sound_groups
from seatcast.reading.headers import (
    assign,
    headers_seen,
    leave_out,
    refuse_unused_mappings,
    require,
)
from seatcast.reading.limits import check_size
from seatcast.reading.long_polls import NO_PARTY, group_rows, read_answers
from seatcast.reading.numbers import Number, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import (
    Figures,
    Identify,
    header_identifier,
    is_long,
    long_figures,
    party_columns,
    unknown_figures,
    wide_figures,
)
from seatcast.reading.poll_details import read_details
from seatcast.reading.poll_units import settle_unit
from seatcast.reading.reader import read_table
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tidying import skip_totals
from seatcast.reading.vocabulary import AVERAGE, ELECTION_RESULT, POLL_FIELDS

MAX_POLL_ROWS = 200_000
_LONG_ONLY = ("party", "percent", "count", "poll_id", "question_id")


def read_polls(source: Source, options: ReadOptions, election: Election) -> tuple[list[Poll], Report]:
    identify = header_identifier(election)
    table = read_table(source, options, POLL_FIELDS, is_party=identify, max_rows=MAX_POLL_ROWS)
    found = assign(table, POLL_FIELDS, identify)
    if long := is_long(table, found, identify):
        skip_totals(table, found["party"])
        columns = [_figure_column(table, found)]
    else:
        for field in _LONG_ONLY:
            leave_out(found, field, None)
        columns = _party_columns(table, election, identify)
    refuse_unused_mappings(table, (*POLL_FIELDS, *election.party_ids, *election.groups, OTHERS))
    _skip_what_is_no_poll(table, found, columns)
    check_size(0 if long else len(table), MAX_POLLS, "polls")
    details = read_details(table, found, election)

    counted = options.unit == "counts" or "count" in found
    kind = Number(
        high=MAX_SAMPLE, three_digits="thousands" if counted else None, percent_sign=True, remarks=True
    )
    if long:
        names = read_answers(table, found["party"], election, identify)
        parts = [long_figures(names, read_numbers(table, columns[0], kind))]
        first = group_rows(table, found, details, names)
    else:
        parts, first = [wide_figures(table, columns, kind)], np.arange(len(table))
    for field, stand_in in NO_PARTY.items():
        if field in found:
            values = read_numbers(table, found[field], kind)
            values[first != np.arange(len(table))] = np.nan
            parts.append(long_figures(np.full(len(table), stand_in, object), values))
    figures = Figures(*map(np.concatenate, zip(*parts, strict=True)))
    check_size(len(np.unique(first)), MAX_POLLS, "polls")

    unit = settle_unit(table, election, columns, figures, first, details.get("sample_size"), counted)
    polls = _build(table, election, details, figures, first, unit)
    kept = sound_groups(table, first, "poll")
    _refuse_several_questions(table, found, kept)
    return [poll for row, poll in polls.items() if kept[row]], table.report()


def _figure_column(table: Table, found: dict[str, Column]) -> Column:
    if "percent" in found and "count" in found:
        unused = "percent" if table.options.unit == "counts" or found["count"].mapped_to else "count"
        leave_out(found, unused, "A poll has percent or counts, and the other column was read.")
    if "count" not in found:
        require(table, found, "percent")
    return found.get("percent") or found["count"]


def _party_columns(table: Table, election: Election, identify: Identify) -> list[Column]:
    columns = party_columns(table, identify)
    known = (*election.party_ids, *election.groups)
    if strangers := [column for column in unknown_figures(table) if not column.mapped_to]:
        column, rest = strangers[0], listed(repr(other.header[:60]) for other in strangers[1:])
        more = f" The same goes for {rest}. `column=*:ignore` leaves them all out." if rest else ""
        raise InvalidInput(
            table.label(column),
            f"{unknown('', 'party', column.header, known).message} Declare it in the election, or give "
            f"`column={column.header[:60]}:MEANING`, where the meaning is a party, a field, `others` or `ignore`."
            + more,
        )
    if not columns and not any(column.mapped_to for column in table.unread):
        raise InvalidInput(
            "body",
            f"No column is a party's ({listed(known)}), and there is no `party` column. "
            f"Name the columns after the parties.{headers_seen(table)}",
        )
    return columns


def _skip_what_is_no_poll(table: Table, found: dict[str, Column], columns: list[Column]) -> None:
    for field in ("year", "month"):
        if field in found:
            _carry_down(found[field])
    if "pollster" in found:
        skip_totals(table, found["pollster"])
        table.skip(found["pollster"].matching(AVERAGE), "It is an average of other polls.")
        sampled = found["sample_size"].has_value() if "sample_size" in found else np.zeros(len(table), bool)
        result = found["pollster"].matching(ELECTION_RESULT) & ~sampled
        table.skip(result, "It is an election's result, not a poll.")
    if "party" not in found:
        table.skip(~np.any([column.has_value() for column in columns], axis=0), "It has no party's figure.")
    table.require_rows()


def _carry_down(column: Column) -> None:
    """A year or month is often written only where it changes."""
    written = np.where(column.filled(), np.arange(len(column.codes)), 0)
    column.codes = column.codes[np.maximum.accumulate(written)]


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


def _refuse_several_questions(table: Table, found: dict[str, Column], kept: np.ndarray) -> None:
    if {"poll_id", "question_id"} <= found.keys():
        polls, questions = found["poll_id"].codes[kept], found["question_id"].codes[kept]
        if (again := questions != questions[first_alike(polls)]).any():
            raise InvalidInput(
                table.place(int(np.flatnonzero(kept)[again.argmax()]), found["question_id"]),
                "This is a second question of the same poll, so its respondents would count twice. Keep one "
                f"question of each poll, or give `column={found['poll_id'].header}:ignore` to store each as a poll.",
            )
