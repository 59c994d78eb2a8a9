"""What tables of districts and of results share: votes by place and name."""

import re
from difflib import get_close_matches

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.names import OTHERS, fold, is_remainder
from seatcast.reading.columns import Column
from seatcast.reading.groups import fault_repeats, first_alike
from seatcast.reading.headers import require, spelling
from seatcast.reading.labels import finder, read_labels
from seatcast.reading.numbers import Number
from seatcast.reading.parties import Figures, Identify, party_columns, unknown_figures, wide_figures
from seatcast.reading.table import Table
from seatcast.reading.tidying import skip_totals
from seatcast.reading.vocabulary import BLANK, INVALID_BALLOTS, SUMMARY_ROW

BLANK_BALLOTS = "blank"


def read_district_ids(table: Table, found: dict[str, Column], election: Election) -> np.ndarray:
    """Each row's district, as the election spells it if it has it. This comes first, as it drops totals."""
    for field in ("district", "party", "constituency"):
        if field in found:
            skip_totals(table, found[field])
    if column := found.get("party"):
        invalid = column.matching(INVALID_BALLOTS) & ~column.each(election.identify).astype(bool)
        table.skip(invalid, "These are invalid ballots, which count for nothing.")
        summary = column.matching(SUMMARY_ROW) & ~column.each(election.identify).astype(bool)
        table.skip(summary, "It sums up the count, and is no candidate.")
    table.require_rows()
    if "district" not in found and "party" in found and len(election.districts) == 1:
        table.notes.append(f"With no `district` column, every row is of {election.districts[0].id!r}.")
        return np.full(len(table), election.districts[0].id, object)
    require(table, found, "district")
    read_labels(table, found["district"], required=True)
    known = finder(district.id for district in election.districts)
    spellings: dict[str, str] = {}
    by_name = finder(district.name for district in election.districts if district.name)
    ids = {district.name: district.id for district in election.districts if district.name}
    named_twice = len(ids) < sum(bool(district.name) for district in election.districts)
    return found["district"].each(
        lambda text: (
            known(text)
            or (None if named_twice else ids.get(by_name(text) or ""))
            or spellings.setdefault(fold(text), text)
        )
    )


def read_parties(table: Table, column: Column, election: Election) -> np.ndarray:
    """Each row's party id, `BLANK_BALLOTS`, or the name of a local candidate or list as it is written."""
    read_labels(table, column, required=True)
    declared, blank = set(election.party_ids), {spelling(name) for name in (BLANK_BALLOTS, *BLANK)}

    def meant(text: str) -> str:
        if (party := election.identify(text) or election.identify(text.rstrip(".")) or "") in declared:
            return party
        return BLANK_BALLOTS if spelling(text) in blank else text

    names = column.each(meant)
    if local := sorted(set(names.tolist()) - declared - {BLANK_BALLOTS}):
        column.note = f"Text. These are not declared parties, and stand as local lists: {listed(local)}."
    return names


def read_names(table: Table, found: dict[str, Column], election: Election, *places: np.ndarray) -> np.ndarray:
    """As `read_parties`, but a name may stand only once in each place. Independents go by their own names."""
    column = found["party"]
    names = read_parties(table, column, election)
    if candidate := found.get("candidate"):
        first, people = first_alike(*places, names), read_labels(table, candidate)
        shared = (
            (np.bincount(first)[first] > 1)
            & people.astype(bool)
            & ~column.each(election.identify).astype(bool)
        )
        single = election.seat_plan.house == len(election.districts) or "constituency" in found
        for row in np.flatnonzero(shared & single):
            names[row] = f"{people[row][:200]} ({names[row][:90]})"
        candidate.note = "Used only to tell apart candidates who share a label, such as `Independent`."
    fix = "Give each candidate a row and a name of their own, such as `IND 2`; added up, they could win."
    fault_repeats(table, first_alike(*places, names), column, fix, allowed=column.each(is_remainder, bool))
    return names


def read_wide_votes(table: Table, election: Election, identify: Identify, kind: Number) -> Figures | None:
    """A column of numbers beside the parties' is a local list, unless that is hard to believe."""
    columns = party_columns(table, identify)
    for column in table.unread:
        if column.mapped_to:
            column.read_as = column.mapped_to[:300]
            columns.append(column)
    if not any(column.read_as != OTHERS for column in columns):
        for column in columns:
            column.read_as = None
        return None
    strangers = unknown_figures(table)
    for column in strangers:
        column.read_as = re.sub(r"[ _]votes$", "", column.header, flags=re.I)[:300]
    figures = wide_figures(table, columns + strangers, kind)
    most = np.zeros(len(table))
    np.maximum.at(most, figures.rows, figures.values)
    totals = np.bincount(figures.rows, figures.values, len(table))
    absent = set(election.party_ids) - {column.read_as for column in columns}
    for number, column in enumerate(strangers):
        own = figures.names == column.read_as
        wins = (figures.values[own] == most[figures.rows[own]]).sum()
        near = get_close_matches(column.header[:60], absent, 1, 0.8) if number < 50 else None
        # A column that holds half of each row's sum may be the total of the rest.
        outweighs = own.any() and (2 * figures.values[own] >= totals[figures.rows[own]]).all()
        if near or (wins > len(table) / 2 and (len(table) > 1 or outweighs)):
            doubt = f"is much like {near[0]!r}" if near else "would come first in most districts"
            raise InvalidInput(
                table.label(column),
                f"This is no declared party, yet it {doubt}. Give `column={column.letter}:MEANING`, where the "
                "meaning is a party, a field, `ignore`, or the name of a local list.",
            )
        column.note = "Not a declared party: read as the votes of a local list."
    return figures
