"""The polled areas, and the cells that they cut the country into. Where a party stands, in angles:

cell = whole + the cell's offset at the previous election + its swing
swing = its region's + Σ trait × the trait's factor + its own
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int, Num
from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.trend.settings import to_angle
from seatcast.engine.resolved.likeness import principal_attributes
from seatcast.engine.resolved.race import Race, resolve

# A party that would need more than this of the vote where it stood before must now stand more widely.
MOST_WHERE_STANDING = 0.8
# Principal components, of the previous votes and of the attributes each.
MOST_TRAITS = 3
MOST_REGIONS = 60
# How far the offset goes from the previous result towards a `lean`.
LEAN_WEIGHT = 0.7


@dataclass(frozen=True, eq=False)
class Cells:
    """A district's cell is the smallest area that holds it, less the areas inside that."""

    of_district: Int[np.ndarray, "district"]
    """-1 outside every area."""
    contested: Float[np.ndarray, "cell name"]
    offset: Float[np.ndarray, "cell name"]
    part: Float[np.ndarray, "wide cell"]
    """Of the voters of each area that has several cells."""
    row: Int[np.ndarray, "area"]
    """Its position among the cells, followed by those areas."""
    traits: Float[np.ndarray, "cell factor"]
    district_traits: Float[np.ndarray, "district factor"]
    """Loadings on the factors of regions and likeness. Their squares add up to about 1, or to less for want of any."""
    own: Float[np.ndarray, "cell"]
    """The part of a district's own variance that it has. In the unpolled rest, the districts' cancel."""
    nested: bool
    """Whether no two areas cross."""


@dataclass(frozen=True, eq=False)
class PolledAreas:
    """Area 0 is the whole."""

    ids: tuple[str | None, ...]
    previous: Float[np.ndarray, "area name"]
    """The previous shares; NaN where there is none."""
    contested: Float[np.ndarray, "area name"]
    """The part of the area's voters who can vote for the party."""
    offset: Float[np.ndarray, "area name"]
    """The angle by which the party did better in the area than in the whole, where it stood."""
    inside: Bool[np.ndarray, "area"]
    """Whether any of it is in the whole."""
    cells: Cells


def angle_where_standing(
    shares: Float[np.ndarray, "*#any name"], contested: Float[np.ndarray, "*#any name"]
) -> Float[np.ndarray, "*any name"]:
    return to_angle(ratio(shares, contested))


def ratio(above: Num[np.ndarray, "..."], below: Num[np.ndarray, "..."]) -> Float[np.ndarray, "..."]:
    """Zero where the divisor is."""
    return above / np.where(below > 0, below, np.inf)


def locate(
    election: Election,
    names: Sequence[str],
    shares: Float[np.ndarray, "poll name"],
    polled: Sequence[str | None],
) -> tuple[PolledAreas, Int[np.ndarray, "poll"]]:
    """The areas that the polls cover, and each poll's position among them."""
    members, ids, area = _distinct_areas(election, polled)
    race = resolve(election)
    past, size, stands = race.past, race.places.size, race.past.stands(names)
    free = np.array([past.stands_in(name) is None for name in names])
    for position, rows in reversed(list(enumerate(members))):
        here = shares[area == position]
        usual = np.nansum(here, 0) / np.maximum((~np.isnan(here)).sum(0), 1)
        stands[rows] |= free & (usual > MOST_WHERE_STANDING * (size[rows] @ stands[rows]) / size[rows].sum())
    count, home = len(ids), np.full(len(size), -1)
    for position in sorted(range(count), key=lambda position: -len(members[position])):
        home[members[position]] = position
    used = np.unique(home[home >= 0])
    places: list[Sequence[int] | np.ndarray] = [
        *members,
        *(np.flatnonzero(home == position) for position in used),
    ]

    def average(values: np.ndarray, weight: np.ndarray = size) -> np.ndarray:
        """By area, and then by cell."""
        return np.array([weight[rows] @ values[rows] / (weight[rows].sum() or 1) for rows in places])

    votes = past.shares(names)
    contested, previous = average(stands), average(votes, size * past.has_votes)
    within, known = angle_where_standing(previous, contested), previous > 0
    # Others stand everywhere, so where they had no votes they were weak, and not absent.
    known[:, -1] = previous.any(1)
    offset = np.where(known, within - within[0], 0)
    if count > 1 and any(district.lean for district in election.districts):
        votes = past.tabulate(past.lean, names)
        lean = angle_where_standing(average(votes), average(1.0 * (votes > 0)))
        offset += (lean > 0) * np.where(known, LEAN_WEIGHT, 1) * (lean - lean[0] - offset)
    previous[previous == 0] = np.nan
    # `previous_percent` is of the nation, so the districts' votes serve a smaller poll area better.
    if election.poll_area is None or not past.has_votes.any():
        stated = past.stated(names[:-1])
        previous[0, :-1] = np.where(stated > 0, stated, previous[0, :-1])

    cell, rest = np.where(home < 0, -1, np.searchsorted(used, home)), size[home == 0]
    wide = [position for position, rows in enumerate(members) if (home[rows] != position).any()]
    part = np.reshape(
        [np.bincount(cell[members[at]], size[members[at]], len(used)) for at in wide], (-1, len(used))
    )
    row, voters = np.searchsorted(used, np.arange(count)), np.bincount(cell + 1, size)[1:]
    row[wide] = len(used) + np.arange(len(wide))
    traits = _traits(race, votes, home > 0) if count > 1 else votes[:, :0]
    cells = Cells(
        of_district=cell,
        contested=contested[count:],
        offset=offset[count:],
        part=part / part.sum(1, keepdims=True),
        row=row,
        traits=average(traits)[count:],
        district_traits=traits,
        own=np.where(used > 0, 1, rest @ rest / (rest.sum() ** 2 or 1)),
        nested=np.allclose(part, voters * (part > 0)),
    )
    inside = average(np.isin(np.arange(len(size)), members[0])[:, None])[:count, 0] > 0
    return PolledAreas(ids, previous[:count], contested[:count], offset[:count], inside, cells), area


def _traits(race: Race, votes: np.ndarray, polled: np.ndarray) -> np.ndarray:
    """Regions, previous votes and attributes make equal parts of what districts share, and none over a half."""
    region, size = race.places.region, race.places.size
    counts = np.bincount(region, polled) * (np.bincount(region) > 1) * region.any()
    regions = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_REGIONS)]
    roots = (votes > 0) * (np.sqrt(votes) - ratio(size @ np.sqrt(votes), size @ (votes > 0)))
    spread, directions = np.linalg.eigh(roots.T @ roots / len(size))
    # Districts that hardly differ are not told apart.
    voting = roots @ directions[:, -MOST_TRAITS:] / np.sqrt(spread[-MOST_TRAITS:].sum() + 0.03**2)
    attributes = principal_attributes(race.election)[:MOST_TRAITS].T
    kinds = 3 if len(regions) and attributes.size else 2
    return np.column_stack([region[:, None] == regions, voting, attributes]) / np.sqrt(kinds)


def _distinct_areas(
    election: Election, polled: Sequence[str | None]
) -> tuple[list[list[int]], tuple[str | None, ...], np.ndarray]:
    """Each area's districts and name, and each poll's area. Names for the same districts are one area."""
    by_districts = {election.districts_in(election.poll_area): election.poll_area}
    label: dict[str | None, str | None] = {None: election.poll_area}
    for area in sorted(filter(None, set(polled))):
        label[area] = by_districts.setdefault(election.districts_in(area, "polls.area"), area)
    row = {area: position for position, area in enumerate(by_districts.values())}
    return [list(rows) for rows in by_districts], tuple(row), np.array([row[label[area]] for area in polled])
