"""A table of districts: a row for each district, or a row for each party in each district."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from seatcast.engine.election import MAX_DISTRICTS, Constituency, District, Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.rules.presets import spell_out
from seatcast.engine.rules.sizes import MAX_SEATS
from seatcast.reading.columns import Column
from seatcast.reading.groups import fault_repeats, first_alike, sound_groups
from seatcast.reading.headers import assign, refuse_unused_mappings
from seatcast.reading.labels import read_labels
from seatcast.reading.limits import check_size
from seatcast.reading.numbers import VOTES, Number, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import Figures, header_identifier, long_figures
from seatcast.reading.reader import read_table
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.vocabulary import DISTRICT_FIELDS
from seatcast.reading.votes import read_district_ids, read_names, read_wide_votes

MAX_DISTRICT_ROWS = 200_000
SEATS = Number(high=MAX_SEATS, whole=True, three_digits="thousands")
PREVIOUS_VOTES = Number(three_digits="thousands", percent_sign=True)
Changes = dict[str, dict[str, Any]]
"""By district id, the fields of `District` that a table gives."""
_NUMBERS = {"seats": SEATS, "electors": VOTES, "blank": VOTES}
_BY_PARTY = {"votes": PREVIOUS_VOTES, "earlier_votes": PREVIOUS_VOTES, "constituency_seats": SEATS}


def read_districts(
    source: Source, options: ReadOptions, election: Election, *, patch: bool
) -> tuple[tuple[District, ...], Report]:
    """The election's districts once the table has replaced them, or has been laid over them."""
    identify = header_identifier(election)
    is_party = lambda header: identify(header) is not None  # noqa: E731
    table = read_table(source, options, DISTRICT_FIELDS, is_party=is_party, max_rows=MAX_DISTRICT_ROWS)
    found = assign(table, DISTRICT_FIELDS, is_party)
    ids = read_district_ids(table, found, election)
    first = first_alike(ids)
    check_size(len(np.unique(first)), MAX_DISTRICTS, "districts")
    seats_in = (
        read_labels(table, found["constituency"]) if "constituency" in found else np.full(len(table), None)
    )
    if "party" in found:
        figures = _long_figures(table, found, election, ids, seats_in)
    else:
        for field in _BY_PARTY.keys() & found.keys():
            _leave_out(found, field, "It is read only beside a `party` column.")
        fault_repeats(table, first_alike(ids, seats_in), found["district"], "Give each district one row.")
        votes = read_wide_votes(table, election, identify, PREVIOUS_VOTES)
        figures = {"votes": votes} if votes else {}
    refuse_unused_mappings(table, DISTRICT_FIELDS)
    attributes = _read_attributes(table, found, first)
    before = {district.id: district for district in election.districts}
    _settle_sizes(table, found, election, ids, first, attributes)
    changes = _gather(ids, seats_in, attributes, figures, sound_groups(table, first, "district"))

    districts = dict(before) if patch else {}
    for id, given in changes.items():
        base = districts.get(id) or District(id=id, seats=before[id].seats if id in before else 1)
        districts[id] = _laid_over(base, given)
    if not patch and (gone := len(before.keys() - districts.keys())):
        table.notes.append(f"The table lacks {gone} of the election's districts, which are removed.")
    return tuple(districts.values()), table.report()


def _long_figures(
    table: Table, found: dict[str, Column], election: Election, ids: np.ndarray, seats_in: np.ndarray
) -> dict[str, Figures]:
    names = read_names(table, found["party"], election, ids, seats_in)
    fields = [field for field in _BY_PARTY if field in found]
    if fields:
        values = {field: read_numbers(table, found[field], _BY_PARTY[field]) for field in fields}
        empty = np.isnan(list(values.values())).all(axis=0)
        table.fault(empty, found[fields[0]], "A number is missing. Fill it in, or remove the row.")
        return {field: long_figures(names, values[field]) for field in fields}
    if "constituency" in found:
        fault_repeats(
            table, first_alike(ids, seats_in), found["constituency"], "Name only its winner, or add `votes`."
        )
        table.notes.append(
            "With no votes, each row is a constituency's winner, and adds to `constituency_seats`."
        )
        return {"constituency_seats": long_figures(names, np.ones(len(table)))}
    raise InvalidInput(
        "votes",
        "The table has a `party` column but no `votes`. Say which column holds them with `column=HEADER:votes`; "
        "for constituencies won, give `column=HEADER:constituency_seats`.",
    )


def _read_attributes(table: Table, found: dict[str, Column], first: np.ndarray) -> dict[str, np.ndarray]:
    """By field, each row's value or None. The rows of a district must agree."""
    if "fixed_seats" in found:
        if "seats" in found:
            _leave_out(found, "seats", "It includes levelling seats, which come from the rule.")
        found["seats"] = found.pop("fixed_seats")
        found["seats"].read_as = "seats"
    attributes = {}
    for field in ("seats", "name", "region", "electors", "blank"):
        if (column := found.get(field)) is None:
            continue
        if field in _NUMBERS:
            numbers = read_numbers(table, column, _NUMBERS[field]).tolist()
            kind = int if field == "seats" else float
            values = np.array([None if np.isnan(number) else kind(number) for number in numbers], object)
        else:
            values = read_labels(table, column)
        given = np.flatnonzero([value is not None for value in values])
        earliest = given[first_alike(first[given])]
        differs = given[values[given] != values[earliest]]
        if field == "seats" and "party" in found and _are_seats_won(column, values, first, len(differs) > 0):
            _leave_out(found, field, "These are seats won, not the districts' sizes.")
        elif len(differs) and (field == "name" or "constituency" in found):
            _leave_out(found, field, "It differs within a district, so it is not the district's.")
        else:
            table.fault_cells(
                differs, column, "differs from an earlier row of this district. Make them agree."
            )
            attributes[field] = values
    return attributes


def _are_seats_won(column: Column, seats: np.ndarray, first: np.ndarray, varies: bool) -> bool:
    """In a long table, only a figure that every party's row repeats is a district's size."""
    later_rows = first != np.arange(len(first))
    return varies or not (column.mapped_to or seats[later_rows].astype(bool).any())


def _settle_sizes(
    table: Table,
    found: dict[str, Column],
    election: Election,
    ids: np.ndarray,
    first: np.ndarray,
    attributes: dict[str, np.ndarray],
) -> None:
    """A district with no size in the table keeps the one it has. Under plurality, a new one has one seat."""
    sized = np.array([seats is not None for seats in attributes.get("seats", [None] * len(table))])
    unsized = ~np.isin(first, first[sized])
    known = {district.id for district in election.districts}
    new = unsized & np.array([id not in known for id in ids])
    method = spell_out(election.rules).method
    if (unsized & ~new).any():
        table.notes.append("Districts with no size in the table keep their `seats`.")
    if new.any() and method and method.type == "plurality" and "seats" not in attributes:
        table.notes.append("New districts have one seat each, as the rule is plurality.")
        return
    won = any(column.note and column.note.startswith("These are seats won") for column in table.columns)
    why = (
        "The table's `seats` are seats won. First PUT the districts with their sizes."
        if won
        else "Give its `seats`."
    )
    table.fault(
        new,
        found.get("seats") or found.get("district"),
        lambda row: (
            f"The election has no district {ids[row][:60]!r}, and the table gives no size for it. {why}"
        ),
    )


def _leave_out(found: dict[str, Column], field: str, why: str) -> None:
    column = found.pop(field)
    column.read_as, column.note = None, why


def _gather(
    ids: np.ndarray,
    seats_in: np.ndarray,
    attributes: Mapping[str, np.ndarray],
    figures: Mapping[str, Figures],
    kept: np.ndarray,
) -> Changes:
    changes: Changes = defaultdict(dict)
    for row in np.flatnonzero(kept).tolist():
        changes[ids[row]] |= {
            field: values[row] for field, values in attributes.items() if values[row] is not None
        }
    for field, by_party in figures.items():
        for row, name, value in by_party.entries(kept):
            if field == "votes" and seats_in[row]:
                totals = changes[ids[row]].setdefault("constituencies", {}).setdefault(seats_in[row], {})
            else:
                totals = changes[ids[row]].setdefault(field, {})
            totals[name] = totals.get(name, 0) + (int(value) if field == "constituency_seats" else value)
    return changes


def _laid_over(district: District, given: dict[str, Any]) -> District:
    """Parties and constituencies that the table does not name keep their figures."""
    given = given | {field: getattr(district, field) | given[field] for field in _BY_PARTY if field in given}
    if "constituencies" in given:
        seats = {seat.id: seat for seat in district.constituencies}
        for id, votes in given["constituencies"].items():
            seats[id] = (
                replace(seats[id], votes=seats[id].votes | votes)
                if id in seats
                else Constituency(id=id, votes=votes)
            )
        given["constituencies"] = tuple(seats.values())
    return replace(district, **given)
