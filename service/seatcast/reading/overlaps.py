"""A table of overlaps between an election's districts and new ones."""

from typing import NamedTuple

import numpy as np

from seatcast.engine.declared.election import MAX_DISTRICTS, Election
from seatcast.engine.declared.names import fold
from seatcast.reading.columns import Column
from seatcast.reading.district_attributes import SEATS
from seatcast.reading.districts import MAX_DISTRICT_ROWS
from seatcast.reading.groups import count_alike, fault_repeats, first_alike, sound_groups
from seatcast.reading.headers import apply_skips, assign, leave_out, refuse_unused_mappings, require
from seatcast.reading.labels import fault_unknown, read_labels
from seatcast.reading.limits import check_size
from seatcast.reading.numbers import VOTES, Number, is_numeric, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.reader import read_table
from seatcast.reading.roles import district_finder
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tidying import skip_totals

FIELDS = {
    "old_district": ("old", "old constituency", "old seat", "old name", "from", "source"),
    "new_district": ("new", "new constituency", "new seat", "new name", "to", "target"),
    "share_of_old": ("percent of old", "pct of old", "old share", "allocation factor", "afact"),
    "population": ("electors", "electorate", "voters", "pop"),
    "share_of_new": ("percent of new", "pct of new", "new share"),
    "seats": (),
    "region": (),
}
MEASURES = ("share_of_old", "population", "share_of_new")
SHARE = Number(high=100.5, three_digits="decimals", percent_sign=True)
# Published tables round their shares, and leave out slivers.
MOST_LEFT_OUT = 0.03


class Overlap(NamedTuple):
    old: str
    new: str
    part: float
    """Of the old district."""
    seats: int | None = None
    region: str | None = None
    """These two are the new district's."""


def read_overlaps(source: Source, options: ReadOptions, election: Election) -> tuple[list[Overlap], Report]:
    table = read_table(source, options, FIELDS, max_rows=MAX_DISTRICT_ROWS)
    apply_skips(table)
    found = assign(table, FIELDS)
    require(table, found, "old_district", "new_district")
    refuse_unused_mappings(table, FIELDS)
    skip_totals(table, found["old_district"])
    known, ids, spellings = (
        district_finder(election),
        [one.id for one in election.districts],
        dict[str, str](),
    )
    for field in ("old_district", "new_district"):
        read_labels(table, found[field], required=True)
    old = found["old_district"].each(known)
    fault_unknown(table, ~old.astype(bool), found["old_district"], "district", ids)
    same = {fold(id): id for id in set(ids) - set(old)}
    new = found["new_district"].each(
        lambda text: same.get(fold(text)) or spellings.setdefault(fold(text), text)
    )
    check_size(count_alike(new), MAX_DISTRICTS, "new districts")
    first, pair = first_alike(old), first_alike(old, new)
    size = _sizes(table, found, first, first_alike(new))
    whole = np.bincount(first, size)[first]
    table.fault(
        whole == 0, found["old_district"], "Nothing of this district goes anywhere. Give its overlaps."
    )
    seats = read_numbers(table, found["seats"], SEATS) if "seats" in found else np.zeros(len(table))
    regions = read_labels(table, found["region"]) if "region" in found else [None] * len(table)
    of_new = np.zeros(len(table))
    np.fmax.at(of_new, first_alike(new), seats)
    if "seats" in found:
        differs = seats < of_new[first_alike(new)]
        table.fault_cells(
            differs, found["seats"], "differs from another row of this new district. Make them agree."
        )
    summed = np.bincount(pair, size, len(table))
    return [
        Overlap(
            old[row], new[row], summed[row] / whole[row], int(np.nan_to_num(seats[row])) or None, regions[row]
        )
        for row in np.flatnonzero(sound_groups(table, first, "old district") & (summed > 0)).tolist()
    ], table.report()


def _sizes(table: Table, found: dict[str, Column], old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Each row's size, on a scale that the rows of an old district share. Rows may be wards or blocks."""
    measure, *spare = [field for field in MEASURES if field in found] or [""]
    for field in spare:
        leave_out(found, field, f"`{measure}` is read instead.")
    if not measure:
        numeric = next((one for one in table.unread if is_numeric(one)), None)
        if numeric and count_alike(old) < len(table):
            message = (
                "Is this the size of each overlap? If it is a share of the new district, say `share_of_new`."
            )
            raise table.unclear(numeric, message, column=[table.entry(numeric, "population")])
        fault_repeats(table, old, found["old_district"], "Add `share_of_old`, to say how it is divided.")
        return np.ones(len(table))
    column = found[measure]
    size = np.nan_to_num(
        read_numbers(table, column, VOTES if measure == "population" else SHARE, required=True)
    )
    if measure == "population":
        return size
    group, side = (old, "old_district") if measure == "share_of_old" else (new, "new_district")
    sums = np.bincount(group, size)[group]
    sums /= 100 if np.median(sums) > 10 else 1
    wrong = (
        (abs(sums - 1) > MOST_LEFT_OUT) & (group == np.arange(len(group))) & ~np.isin(group, group[table.bad])
    )
    table.fault(
        wrong,
        column,
        lambda row: (
            f"The shares of {table.quote(row, found[side])} add up to {sums[row]:.0%}. Give each overlap once."
        ),
    )
    if measure == "share_of_new":
        table.notes.append("With only `share_of_new`, the new districts are taken to be of one size.")
    return size
