"""A table of districts: a row for each district, or a row for each party in each district."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from seatcast.engine.election import MAX_DISTRICTS, Candidate, Constituency, District, Election
from seatcast.engine.errors import InvalidInput
from seatcast.reading.columns import Column
from seatcast.reading.district_attributes import SEATS, check_sizes, read_attributes
from seatcast.reading.groups import fault_repeats, first_alike, sound_groups
from seatcast.reading.headers import assign, leave_out, refuse_unused_mappings
from seatcast.reading.labels import read_labels
from seatcast.reading.limits import check_size
from seatcast.reading.numbers import VOTES, Number, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import Figures, header_identifier, is_long, long_figures
from seatcast.reading.reader import read_table
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.vocabulary import DISTRICT_FIELDS
from seatcast.reading.votes import BLANK_BALLOTS, read_district_ids, read_names, read_parties, read_wide_votes

MAX_DISTRICT_ROWS = 200_000
PREVIOUS_VOTES = Number(three_digits="thousands", percent_sign=True)
Changes = dict[str, dict[str, Any]]
"""By district id, the fields of `District` that a table gives."""
_BY_PARTY = {"votes": PREVIOUS_VOTES, "earlier_votes": PREVIOUS_VOTES, "constituency_seats": SEATS}


def read_districts(
    source: Source, options: ReadOptions, election: Election, *, patch: bool
) -> tuple[tuple[District, ...], Report]:
    """The election's districts once the table has replaced them, or has been laid over them."""
    identify = header_identifier(election)
    table = read_table(source, options, DISTRICT_FIELDS, is_party=identify, max_rows=MAX_DISTRICT_ROWS)
    found = assign(table, DISTRICT_FIELDS, identify)
    long = is_long(table, found, identify)
    ids = read_district_ids(table, found, election)
    first = first_alike(ids)
    check_size(len(np.unique(first)), MAX_DISTRICTS, "districts")
    seats_in = (
        read_labels(table, found["constituency"]) if "constituency" in found else np.full(len(table), None)
    )
    if long and _has_open_lists(found, election, ids):
        figures = {"candidates": _candidates(table, found, election, ids)}
    elif long:
        figures = _long_figures(table, found, election, ids, seats_in)
    else:
        for field in (*_BY_PARTY, "candidate"):
            leave_out(found, field, "It is read only beside a `party` column.")
        fault_repeats(table, first_alike(ids, seats_in), found["district"], "Give each district one row.")
        votes = read_wide_votes(table, election, identify, PREVIOUS_VOTES)
        figures = {"votes": votes} if votes else {}
    refuse_unused_mappings(table, DISTRICT_FIELDS)
    attributes = read_attributes(table, found, election, first)
    before = {district.id: district for district in election.districts}
    check_sizes(table, found, election, ids, first, attributes)
    changes = _gather(ids, seats_in, attributes, figures, sound_groups(table, first, "district"))

    districts = dict(before) if patch else {}
    for id, given in changes.items():
        base = districts.get(id) or District(id=id, seats=before[id].seats if id in before else 1)
        districts[id] = _laid_over(base, given)
    if not patch and (gone := len(before.keys() - districts.keys())):
        table.notes.append(f"The table lacks {gone} of the election's districts, which are removed.")
    return tuple(districts.values()), table.report()


def _has_open_lists(found: dict[str, Column], election: Election, ids: np.ndarray) -> bool:
    """Whether the rows are candidates, several to a list, under a rule that shares seats among lists."""
    if not {"candidate", "votes"} <= found.keys() or "constituency" in found:
        return False
    method, several = election.rule.method, len(np.unique(first_alike(ids, found["party"].codes))) < len(ids)
    return several and method is not None and method.is_proportional


def _candidates(table: Table, found: dict[str, Column], election: Election, ids: np.ndarray) -> Figures:
    """Each figure's name is a pair: the list, and the candidate."""
    for field in ("earlier_votes", "constituency_seats"):
        leave_out(found, field, "It is not read beside candidates.")
    lists = read_parties(table, found["party"], election)
    people = read_labels(table, found["candidate"], required=True)
    fault_repeats(table, first_alike(ids, lists, people), found["candidate"], "Give each candidate one row.")
    table.notes.append(
        "The rows are candidates on open lists. A list with no `votes` gets the sum of theirs."
    )
    pairs = np.fromiter(zip(lists, people, strict=True), object, len(table))
    return long_figures(pairs, read_numbers(table, found["votes"], VOTES, required=True))


def _long_figures(
    table: Table, found: dict[str, Column], election: Election, ids: np.ndarray, seats_in: np.ndarray
) -> dict[str, Figures]:
    names = read_names(table, found, election, ids, seats_in)
    fields = [field for field in _BY_PARTY if field in found]
    if fields:
        values = {field: read_numbers(table, found[field], _BY_PARTY[field]) for field in fields}
        empty = np.logical_and.reduce(np.isnan(list(values.values())))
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
            if field == "votes" and name == BLANK_BALLOTS:
                changes[ids[row]] |= {} if seats_in[row] else {"blank": value}
                continue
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
    if "candidates" in given:
        new = [
            Candidate(id=id, party=party, votes=votes) for (party, id), votes in given["candidates"].items()
        ]
        sums: dict[str, float] = defaultdict(float)
        for person in new:
            sums[person.party] += person.votes
        given["candidates"] = (*(person for person in district.candidates if person.party not in sums), *new)
        given["votes"] = {**sums, **district.votes}
    try:
        return replace(district, **given)
    except InvalidInput as error:
        raise error.inside(f"district {district.id!r}") from None
