"""How the polled areas relate to the whole, by the previous result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.trend.scale import angle_variance, to_angle, to_share
from seatcast.engine.resolved.baseline import inherit, previous_votes, standing_districts

# How far an area's swing is from the whole's.
AREA_SWING = angle_variance(4)
# A party that would need more than this of the vote where it stood before must now stand more widely.
MOST_WHERE_STANDING = 0.8
# Areas tell more of the whole the less they leave unseen. This floor keeps them weighted by their size.
LEAST_UNSEEN = 0.15


@dataclass(frozen=True, kw_only=True, eq=False)
class Places:
    """Arrays are by area and name, and area 0 is the whole."""

    areas: tuple[str | None, ...]
    previous: np.ndarray
    """The previous shares; NaN where there is none."""
    presence: np.ndarray
    """The part of the area's voters who can vote for the party."""
    reach: np.ndarray
    """The part of the party's possible voters in the whole who live in the area."""
    offset: np.ndarray
    """The angle by which the party did better in the area than in the whole, where it stood."""

    def read_as_whole(self, shares: np.ndarray, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By poll and name: the share of the whole that a poll implies, and the variance that this adds."""
        local, reach = (area > 0)[:, None], self.reach[area]
        within = to_angle(_ratio(shares, self.presence[area])) - self.offset[area]
        implied = np.where(reach > 0, to_share(within) * self.presence[0], np.nan)
        asked = np.zeros(self.reach.shape, bool)
        np.logical_or.at(asked, area, local & ~np.isnan(shares))
        unseen = np.maximum(1 - (self.reach * asked).sum(0), LEAST_UNSEEN)
        # All of an area's polls share its swing, so together they count as one reading of it.
        apart = AREA_SWING * _ratio(np.clip(1 - reach, 0, unseen), reach) * np.bincount(area)[area, None]
        return np.where(local, implied, shares), np.where(local, apart, 0)

    def to_area(self, shares: np.ndarray, area: int) -> np.ndarray:
        return to_share(to_angle(_ratio(shares, self.presence[0])) + self.offset[area]) * self.presence[area]


def locate(
    election: Election, names: Sequence[str], shares: np.ndarray, polled: Sequence[str | None]
) -> tuple[Places, np.ndarray]:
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
    presence = np.array([voters[rows].sum(0) / size[rows].sum() for rows in members])
    previous = np.array([_ratio(votes[rows].sum(0), totals[rows].sum()) for rows in members])
    within = to_angle(_ratio(previous, presence))
    known = previous > 0
    # Others stand everywhere, so where they had no votes they were weak, and not absent.
    known[:, -1] = previous.any(1)
    offset = np.where(known, within - within[0], 0)
    previous[previous == 0] = np.nan
    # `previous_percent` is of the nation, so the districts' votes serve a smaller poll area better.
    if election.poll_area is None or not totals.any():
        stated = np.array([_stated_share(election, name) for name in names[:-1]])
        previous[0, :-1] = np.where(np.isnan(stated), previous[0, :-1], stated)
    reach = _ratio(np.array([in_whole[rows].sum(0) for rows in members]), in_whole.sum(0))
    return Places(areas=areas, previous=previous, presence=presence, reach=reach, offset=offset), area


def where_standing(election: Election, names: Sequence[str], votes: np.ndarray | None = None) -> np.ndarray:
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
