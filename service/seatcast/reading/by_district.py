"""Tables about the districts that an election has already, and among them figures by party."""

from collections import defaultdict
from typing import Any

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.errors import InvalidInput, listed
from seatcast.reading.districts import MAX_DISTRICT_ROWS, PREVIOUS_VOTES
from seatcast.reading.groups import sound_groups
from seatcast.reading.headers import Fields, missing_column, refuse_unused_mappings
from seatcast.reading.numbers import Number, is_numeric, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import header_identifier, long_figures
from seatcast.reading.reader import read_table
from seatcast.reading.roles import find_roles, read_district_ids
from seatcast.reading.side_by_side import ask_for_votes
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tally import BLANK_BALLOTS, Tally
from seatcast.reading.vocabulary import CANDIDATE, DISTRICT, PARTY, VOTES, mentions
from seatcast.reading.votes import read_long_labels, read_long_names, read_wide_votes, skip_what_is_no_vote

ByDistrict = dict[str, dict[str, object]]
"""By district id, the fields of `District` that a table gives."""
SHARES = ("percent", "pct", "percentage", "share", "vote share", "estimate")


def open_by_district(source: Source, options: ReadOptions, election: Election, fields: Fields) -> Tally:
    identify, fields = header_identifier(election), {"district": DISTRICT, **fields}
    table = read_table(source, options, fields, is_party=identify, max_rows=MAX_DISTRICT_ROWS)
    _refuse_constituencies(table, election)
    found = find_roles(table, fields, election, identify, new_districts=False)
    skip_what_is_no_vote(table, found, election)
    ids = read_district_ids(table, found, election)
    return Tally(table, found, election, ids, np.full(len(table), None), None)


def _refuse_constituencies(table: Table, election: Election) -> None:
    """Their candidates would pass for the district's lists."""
    seats = {seat.id for district in election.districts for seat in district.constituencies}
    seats = {id for id in seats if not election.district_id(id)}
    for column in table.columns if seats else ():
        texts = column.texts[:5000].to_pylist()
        named = mentions(column.header, ("constituency", "wahlkreis")) or not is_numeric(column)
        if named and not column.mapped_to and 2 * len(seats.intersection(texts)) > len(texts):
            raise InvalidInput(
                "body",
                f"{column.header!r} names constituencies, and this table is about the districts and their lists. "
                "Send it to `constituency-nominations` or `constituency-incumbents`.",
            )


def sound_districts(tally: Tally) -> np.ndarray:
    """The rows to keep. This comes last, as a row that is set aside need name no district."""
    tally.fault_unknown_districts()
    return sound_groups(tally.table, tally.place, "district")


def read_figures(tally: Tally, kind: Number, by: np.ndarray | None = None) -> dict[Any, dict[str, float]]:
    """By district, or by the rows' keys in `by`, and name: from a column for each party or a row for each."""
    table, found, identify = tally.table, tally.found, header_identifier(tally.election)
    if "party" in found:
        ask_for_votes(tally)
        labels, values = read_long_labels(tally, identify), read_numbers(table, found["votes"], kind)
        figures = long_figures(read_long_names(tally, labels, values), values)
    else:
        if (wide := read_wide_votes(tally, identify, kind, {"district", "party", "votes"})) is None:
            raise missing_column(table, "party")
        figures = wide
    refuse_unused_mappings(table, ("district", "party", "candidate", "votes"))
    summed: dict[str, dict[str, float]] = defaultdict(dict)
    for row, name, value in figures.entries(sound_districts(tally)):
        if name != BLANK_BALLOTS:
            place = summed[(tally.ids if by is None else by)[row]]
            place[name] = place.get(name, 0) + value
    names = {name for row in summed.values() for name in row} - {OTHERS}
    if not any(map(tally.election.roster.heirs, names)):
        option = "label=NAME:PARTY" if "party" in found else "column=HEADER:PARTY"
        raise table.unclear(
            "party",
            f"No figure is a declared party's. Say whose {listed(sorted(names))} are, with `{option}`.",
        )
    return {id: row for id, row in summed.items() if any(row.values())}


def read_lean(source: Source, options: ReadOptions, election: Election) -> tuple[ByDistrict, Report]:
    fields = {"party": PARTY, "candidate": CANDIDATE, "votes": ("lean", *VOTES, *SHARES)}
    tally = open_by_district(source, options, election, fields)
    lean = read_figures(tally, PREVIOUS_VOTES)
    return {id: {"lean": row} for id, row in lean.items()}, tally.table.report()
