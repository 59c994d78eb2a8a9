"""A table of districts: a row for each district, or a row for each party in each district."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from seatcast.engine.declared.election import MAX_DISTRICTS, Candidate, Constituency, District, Election
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput
from seatcast.reading.district_attributes import SEATS, ask_for_seats, check_sizes, read_attributes
from seatcast.reading.groups import count_alike, fault_repeats, first_alike, sound_groups
from seatcast.reading.headers import leave_out, refuse_unused_mappings
from seatcast.reading.labels import read_labels
from seatcast.reading.limits import check_size
from seatcast.reading.numbers import Number, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import Figures, Identify, header_identifier, long_figures
from seatcast.reading.reader import read_table
from seatcast.reading.roles import find_roles, read_district_ids
from seatcast.reading.side_by_side import ask_for_votes
from seatcast.reading.source import Source
from seatcast.reading.table import Report
from seatcast.reading.tally import BLANK_BALLOTS, UNDECLARED, Tally
from seatcast.reading.vocabulary import DISTRICT_FIELDS
from seatcast.reading.votes import (
    Labels,
    read_long_labels,
    read_long_names,
    read_wide_votes,
    skip_what_is_no_vote,
)

MAX_DISTRICT_ROWS = 200_000
PREVIOUS_VOTES = Number(three_digits="thousands", percent_sign=True, remarks=True)
Changes = dict[str, dict[str, Any]]
"""By district id, the fields of `District` that a table gives."""
_BY_PARTY = {"votes": PREVIOUS_VOTES, "earlier_votes": PREVIOUS_VOTES, "constituency_seats": SEATS}


def read_districts(
    source: Source, options: ReadOptions, election: Election, *, patch: bool
) -> tuple[tuple[District, ...], Report]:
    """The election's districts once the table has replaced them, or has been laid over them."""
    identify = header_identifier(election)
    table = read_table(source, options, DISTRICT_FIELDS, is_party=identify, max_rows=MAX_DISTRICT_ROWS)
    found = find_roles(table, DISTRICT_FIELDS, election, identify, new_districts=True)
    skip_what_is_no_vote(table, found, election)
    method = election.rule.method
    sized = bool(found.keys() & {"seats", "fixed_seats", "seats_won"}) or (method and method.fills_one_seat)
    ids = read_district_ids(table, found, election, new_districts=bool(sized))
    seats_in = (
        read_labels(table, found["constituency"]) if "constituency" in found else np.full(len(table), None)
    )
    tally, first = Tally(table, found, election, ids, seats_in, None), first_alike(ids)
    if not (sized or tally.known.any()):
        ask_for_seats(table, first)
    if "party" in found:
        figures = _long_figures(tally, identify)
    else:
        votes = read_wide_votes(tally, identify, PREVIOUS_VOTES, set(DISTRICT_FIELDS))
        figures = {"votes": votes} if votes else {}
    check_size(count_alike(first), MAX_DISTRICTS, "districts")
    refuse_unused_mappings(table, DISTRICT_FIELDS)
    attributes = read_attributes(table, found, election, first, tally.part)
    before = {one.id: one for one in election.districts if one.region != UNDECLARED[0]}
    check_sizes(table, found, election, ids, first, attributes)
    changes = _gather(ids, seats_in, attributes, figures, sound_groups(table, first, "district"))

    personal = {who: votes for given in changes.values() for who, votes in given.pop("personal", {}).items()}
    districts = dict(before) if patch else {}
    for id, given in changes.items():
        base = districts.get(id) or District(id=id, seats=before[id].seats if id in before else 1)
        districts[id] = _laid_over(base, given)
    if tally.election.rule.has_slates:
        districts |= {
            id: _with_slates(districts[id], before[id], personal) for id in districts.keys() & before.keys()
        }
    if not patch and (gone := len(before.keys() - districts.keys())):
        table.notes.append(f"The table lacks {gone} of the election's districts, which are removed.")
    return tuple(districts.values()), table.report()


def _long_figures(tally: Tally, identify: Identify) -> dict[str, Figures]:
    table, found = tally.table, tally.found
    fields = [field for field in _BY_PARTY if field in found]
    if "votes" in found or not (fields or "constituency" in found):
        ask_for_votes(tally)
    labels = read_long_labels(tally, identify)
    if not fields:
        fault_repeats(table, tally.place, found["constituency"], "Name only its winner, or add `votes`.")
        table.notes.append(
            "With no votes, each row is a constituency's winner, and adds to `constituency_seats`."
        )
        return {"constituency_seats": long_figures(labels.names, np.ones(len(table)))}
    values = {field: read_numbers(table, found[field], _BY_PARTY[field]) for field in fields}
    votes = values[fields[0]] * (fields[0] != "constituency_seats")
    names = read_long_names(tally, labels, votes)
    empty = np.logical_and.reduce(np.isnan(list(values.values())))
    table.fault(empty, found[fields[0]], "A number is missing. Fill it in, or remove the row.")
    if tally.election.rule.has_slates and {"candidate", "votes"} <= found.keys():
        table.notes.append(
            "Running mates are added up. Those who are nominated again keep their personal votes."
        )
        people = np.fromiter(
            (
                name and (name, fold(one))
                for name, one in zip(names, found["candidate"].each(str), strict=True)
            ),
            object,
        )
        return {field: long_figures(names, values[field]) for field in fields} | {
            "personal": long_figures(people, votes)
        }
    if not _has_open_lists(tally, labels):
        return {field: long_figures(names, values[field]) for field in fields}
    for field in ("earlier_votes", "constituency_seats"):
        leave_out(found, field, "It is not read beside candidates.")
    table.notes.append(
        "The rows are candidates on open lists. A list with no `votes` gets the sum of theirs."
    )
    people = read_labels(table, found["candidate"], required=True)
    pairs = np.fromiter((name and (name, person) for name, person in zip(names, people, strict=True)), object)
    return {"candidates": long_figures(pairs, votes)}


def _with_slates(district: District, before: District, personal: Mapping[tuple[str, str], float]) -> District:
    """Slates are this election's, so they outlast a table of the last one's votes."""
    slates = (
        replace(one, votes=personal.get((one.party, fold(one.id)), one.votes)) for one in before.candidates
    )
    return replace(district, candidates=tuple(slates), list_lengths=before.list_lengths)


def _has_open_lists(tally: Tally, labels: Labels) -> bool:
    """Whether the rows are candidates, several to a list, under a rule that shares seats among lists."""
    if (
        not {"candidate", "votes"} <= tally.found.keys()
        or tally.single_seats
        or not tally.election.rule.method
    ):
        return False
    return count_alike(tally.part[~labels.alone], labels.names[~labels.alone]) < (~labels.alone).sum()


def _gather(
    ids: np.ndarray,
    seats_in: np.ndarray,
    attributes: Mapping[str, np.ndarray],
    figures: Mapping[str, Figures],
    kept: np.ndarray,
) -> Changes:
    changes: Changes = defaultdict(dict)
    blanks: dict[str, float] = defaultdict(float)
    for row in np.flatnonzero(kept).tolist():
        changes[ids[row]] |= {
            field: values[row] for field, values in attributes.items() if values[row] is not None
        }
    for field, by_party in figures.items():
        for row, name, value in by_party.entries(kept):
            if field == "votes" and name == BLANK_BALLOTS:
                blanks[ids[row]] += 0 if seats_in[row] else value
                continue
            if field == "votes" and seats_in[row]:
                totals = changes[ids[row]].setdefault("constituencies", {}).setdefault(seats_in[row], {})
            else:
                totals = changes[ids[row]].setdefault(field, {})
            totals[name] = totals.get(name, 0) + (int(value) if field == "constituency_seats" else value)
    for id in filter(blanks.get, blanks):
        changes[id]["blank"] = blanks[id]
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
