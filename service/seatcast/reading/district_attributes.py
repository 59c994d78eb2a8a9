"""What a table says of each district as a whole: its size, name, region, electors and blank ballots."""

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.declared.sizes import MAX_SEATS
from seatcast.reading.columns import Column
from seatcast.reading.groups import constant_within, first_alike
from seatcast.reading.headers import leave_out
from seatcast.reading.labels import read_labels
from seatcast.reading.numbers import VOTES, Number, is_numeric, peek, read_flags, read_numbers
from seatcast.reading.table import Table
from seatcast.reading.tally import PART, UNDECLARED
from seatcast.reading.vocabulary import WON, mentions

SEATS = Number(high=MAX_SEATS, whole=True, three_digits="thousands")
LARGEST_HOUSE = 1000
_NUMBERS = {"seats": SEATS, "electors": VOTES, "blank": VOTES}
_SEATS_WON = "These are seats won, not the districts' sizes."


def ask_for_seats(table: Table, first: np.ndarray) -> None:
    """New districts need sizes: small whole numbers that go with the large figures of their rows."""
    figures = {column: peek(column) for column in table.columns[:200] if is_numeric(column)}
    sizes = np.bincount(
        first, np.nan_to_num(list(figures.values())).max(axis=0, initial=0) + np.zeros(len(first))
    )[first]
    fitting = {
        column: np.std(np.log(values / sizes))
        for column, values in figures.items()
        if column in table.unexplained and constant_within(first, column) and (values % 1 == 0).all()
        if values.min() >= 1
        and (100 * values < sizes).all()
        and values[np.unique(first)].sum() <= LARGEST_HOUSE
    }
    if fitting:
        best = min(fitting, key=fitting.__getitem__)
        message = "The districts are new, and no header says `seats`. Are these their sizes?"
        raise table.unclear(best, message, column=[table.entry(best, "seats")])


def read_attributes(
    table: Table, found: dict[str, Column], election: Election, first: np.ndarray, part: np.ndarray
) -> dict[str, np.ndarray]:
    """By field, each row's value or None. The rows of a district must agree, unless they are parts to add up."""
    if "fixed_seats" in found:
        if "seats" in found:
            leave_out(found, "seats", "It includes levelling seats, which come from the rule.")
        found["seats"] = found.pop("fixed_seats")
        found["seats"].read_as = "seats"
    attributes, has_parts = {}, any(column.mapped_to == PART for column in table.columns)
    if column := found.get("seats_won"):
        won = np.nan_to_num(read_numbers(table, column, SEATS)) * ~table.aside
        attributes["seats"] = np.bincount(first, won)[first].astype(int).astype(object)
        leave_out(found, "seats", "The seats won are added up instead.")
    if column := found.get("redrawn"):
        attributes["redrawn"] = np.where(column.filled(), read_flags(table, column) == 1, None)
    for field in ("seats", "name", "region", "part_of", "electors", "blank"):
        if (column := found.get(field)) is None:
            continue
        if field in _NUMBERS:
            numbers = read_numbers(table, column, _NUMBERS[field]).tolist()
            kind = int if field == "seats" else float
            values = np.array([None if np.isnan(number) else kind(number) for number in numbers], object)
        else:
            values = read_labels(table, column)
        if field == "region":
            values = _spelled_alike(values, election)
        given = np.flatnonzero([value is not None for value in values] & ~table.aside)
        earliest = given[first_alike(first[given])]
        differs = given[values[given] != values[earliest]]
        if field == "seats" and "party" in found and _are_seats_won(column, values, first, len(differs) > 0):
            leave_out(found, field, _SEATS_WON)
        elif field in ("electors", "blank") and has_parts and (len(differs) or field == "blank"):
            once = given[first_alike(part[given]) == np.arange(len(given))]
            attributes[field] = np.bincount(first[once], values[once].astype(float), len(table))[
                first
            ].astype(object)
        elif len(differs) and (
            field == "name" or "constituency" in found or (has_parts and field == "region")
        ):
            leave_out(found, field, "It differs within a district, so it is not the district's.")
        else:
            table.fault_cells(
                differs, column, "differs from an earlier row of this district. Make them agree."
            )
            attributes[field] = values
    return attributes


def _spelled_alike(regions: np.ndarray, election: Election) -> np.ndarray:
    """So that `coast` and `Coast` are one region."""
    spellings = {fold(district.region): district.region for district in election.districts if district.region}
    return np.array([name and spellings.setdefault(fold(name), name) for name in regions], object)


def _are_seats_won(column: Column, seats: np.ndarray, first: np.ndarray, varies: bool) -> bool:
    """In a long table, only a figure that every party's row repeats is a district's size."""
    later_rows = first != np.arange(len(first))
    return varies or not (column.mapped_to or seats[later_rows].astype(bool).any())


def check_sizes(
    table: Table,
    found: dict[str, Column],
    election: Election,
    ids: np.ndarray,
    first: np.ndarray,
    attributes: dict[str, np.ndarray],
) -> None:
    """A district with no size in the table keeps the one it has. Under a rule of single seats, a new one has one."""
    sized = np.array([seats is not None for seats in attributes.get("seats", [None] * len(table))])
    unsized = ~np.isin(first, first[sized]) & ~table.aside
    known = {district.id for district in election.districts if election.party_ids != UNDECLARED}
    new = unsized & np.array([id not in known for id in ids])
    method = election.rule.method
    if (unsized & ~new).any():
        table.notes.append("Districts with no size in the table keep their `seats`.")
    if new.any() and method and method.fills_one_seat and "seats" not in attributes:
        table.notes.append("New districts have one seat each, as the rule fills no more.")
        return
    if new.any() and (won := next((column for column in table.columns if column.note == _SEATS_WON), None)):
        message = "These are seats won, and the districts have no sizes. PUT those first, or add these up."
        raise table.unclear(won, message, column=[table.entry(won, "seats_won")])
    flags = (one for one in table.unread if mentions(one.header, WON) and one.matching(r"^[01]?$").all())
    if new.any() and "party" in found and "seats" not in attributes and (won := next(flags, None)):
        message = "The districts have no sizes. Are they the numbers of those who are marked as elected here?"
        raise table.unclear(won, message, column=[table.entry(won, "seats_won")])
    table.fault(
        new,
        found.get("seats") or found.get("district"),
        lambda row: (
            f"The election has no district {ids[row][:60]!r}, and the table gives no size for it. Give its `seats`."
        ),
    )
