"""How the polled areas relate to the whole. On the angular scale, where a party stands,

area = whole + the area's offset at the previous election + N(0, area_swing²)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.trend.settings import angle_variance, to_angle, to_share
from seatcast.engine.resolved.baseline import inherit, previous_votes, standing_districts

# A party that would need more than this of the vote where it stood before must now stand more widely.
MOST_WHERE_STANDING = 0.8
# Areas tell more of the whole the less they leave unseen. This floor keeps them weighted by their size.
LEAST_UNSEEN = 0.15


@dataclass(frozen=True, kw_only=True, eq=False)
class PolledAreas:
    """Area 0 is the whole."""

    ids: tuple[str | None, ...]
    previous: Float[np.ndarray, "area name"]
    """The previous shares; NaN where there is none."""
    contested: Float[np.ndarray, "area name"]
    """The part of the area's voters who can vote for the party."""
    electorate: Float[np.ndarray, "area name"]
    """The part of the party's possible voters in the whole who live in the area."""
    offset: Float[np.ndarray, "area name"]
    """The angle by which the party did better in the area than in the whole, where it stood."""

    def read_as_whole(
        self, shares: Float[np.ndarray, "poll name"], area: Int[np.ndarray, "poll"], swing: float
    ) -> tuple[Float[np.ndarray, "poll name"], Float[np.ndarray, "poll name"]]:
        """The share of the whole that a poll implies, and the variance that this adds."""
        local, electorate = (area > 0)[:, None], self.electorate[area]
        within = to_angle(_ratio(shares, self.contested[area])) - self.offset[area]
        implied = np.where(electorate > 0, to_share(within) * self.contested[0], np.nan)
        asked = np.zeros(self.electorate.shape, bool)
        np.logical_or.at(asked, area, local & ~np.isnan(shares))
        unseen = np.maximum(1 - (self.electorate * asked).sum(0), LEAST_UNSEEN)
        # All of an area's polls share its swing, so together they count as one reading of it.
        apart = (
            angle_variance(swing)
            * _ratio(np.clip(1 - electorate, 0, unseen), electorate)
            * np.bincount(area)[area, None]
        )
        return np.where(local, implied, shares), np.where(local, apart, 0)

    def to_area(self, shares: Float[np.ndarray, "*day name"], area: int) -> Float[np.ndarray, "*day name"]:
        return (
            to_share(to_angle(_ratio(shares, self.contested[0])) + self.offset[area]) * self.contested[area]
        )


def locate(
    election: Election,
    names: Sequence[str],
    shares: Float[np.ndarray, "poll name"],
    polled: Sequence[str | None],
) -> tuple[PolledAreas, Int[np.ndarray, "poll"]]:
    """The areas that the polls cover, and each poll's position among them."""
    members, areas, area = _distinct_areas(election, polled)
    votes = _previous_votes(election, names[:-1])
    totals = votes.sum(1)
    size = _sizes(election, totals)
    stands = np.column_stack([where_standing(election, names[:-1], votes), np.ones(len(size), bool)])
    declared = {party.id for party in election.parties if party.stands_in is not None}
    free = np.array([name not in declared for name in names])
    for position, rows in reversed(list(enumerate(members))):
        here = shares[area == position]
        usual = np.nansum(here, 0) / np.maximum((~np.isnan(here)).sum(0), 1)
        stands[rows] |= free & (usual > MOST_WHERE_STANDING * (size[rows] @ stands[rows]) / size[rows].sum())
    voters = stands * size[:, None]
    in_whole = voters * np.isin(np.arange(len(size)), members[0])[:, None]
    contested = np.array([voters[rows].sum(0) / size[rows].sum() for rows in members])
    previous = np.array([_ratio(votes[rows].sum(0), totals[rows].sum()) for rows in members])
    within = to_angle(_ratio(previous, contested))
    known = previous > 0
    # Others stand everywhere, so where they had no votes they were weak, and not absent.
    known[:, -1] = previous.any(1)
    offset = np.where(known, within - within[0], 0)
    previous[previous == 0] = np.nan
    # `previous_percent` is of the nation, so the districts' votes serve a smaller poll area better.
    if election.poll_area is None or not totals.any():
        stated = np.array([_stated_share(election, name) for name in names[:-1]])
        previous[0, :-1] = np.where(np.isnan(stated), previous[0, :-1], stated)
    electorate = _ratio(np.array([in_whole[rows].sum(0) for rows in members]), in_whole.sum(0))
    return PolledAreas(
        ids=areas, previous=previous, contested=contested, electorate=electorate, offset=offset
    ), area


def where_standing(
    election: Election, names: Sequence[str], votes: Float[np.ndarray, "district column"] | None = None
) -> Bool[np.ndarray, "district name"]:
    """By district and name: as declared, or else where the party had votes, or else everywhere."""
    votes = _previous_votes(election, names) if votes is None else votes
    had_votes = votes[:, :-1] > 0
    stands = had_votes | ~votes.any(1, keepdims=True) | ~had_votes.any(0)
    declared = {party: standing_districts(election, row) for row, party in enumerate(election.party_ids)}
    for column, name in enumerate(names):
        areas = [declared[member] for member in election.groups.get(name, (name,))]
        if None not in areas:
            stands[:, column] = np.isin(np.arange(len(stands)), [row for own in areas for row in own or ()])
    return stands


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


def _previous_votes(election: Election, names: Sequence[str]) -> np.ndarray:
    """By district and name, with a last column for everyone else."""
    column = {label: at for at, name in enumerate(names) for label in (name, *election.groups.get(name, ()))}
    votes = np.zeros((len(election.districts), len(names) + 1))
    for row, table in enumerate(inherit(election, [previous_votes(d) for d in election.districts])):
        for name, count in table.items():
            votes[row, column.get(name, -1)] += count
    return votes


def _stated_share(election: Election, name: str) -> float:
    members = election.groups.get(name, (name,))
    stated = [party.previous_percent for party in election.parties if party.id in members]
    return sum(np.nan if percent is None else percent for percent in stated) / 100 or np.nan


def _sizes(election: Election, totals: np.ndarray) -> np.ndarray:
    electors = np.array([district.electors or 0 for district in election.districts], float)
    seats = np.array([max(district.seats, 1) for district in election.districts], float)
    return next(size for size in (totals, electors, seats) if size.all())


def _ratio(above: np.ndarray, below: np.ndarray | float) -> np.ndarray:
    return above / np.where(np.greater(below, 0), below, np.inf)
