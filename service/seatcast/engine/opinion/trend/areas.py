"""How the polled areas relate to the whole. On the angular scale, where a party stands,

area = whole + the area's offset at the previous election + N(0, area_swing²)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.trend.settings import angle_variance, to_angle, to_share
from seatcast.engine.resolved.race import resolve

# A party that would need more than this of the vote where it stood before must now stand more widely.
MOST_WHERE_STANDING = 0.8
# Areas tell more of the whole the less they leave unseen. This floor keeps them weighted by their size.
LEAST_UNSEEN = 0.15


@dataclass(frozen=True, eq=False)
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
        polls = np.bincount(area)[area, None]
        apart = angle_variance(swing) * _ratio(np.clip(1 - electorate, 0, unseen), electorate) * polls
        return np.where(local, implied, shares), np.where(local, apart, 0)

    def to_area(self, shares: Float[np.ndarray, "*day name"], area: int) -> Float[np.ndarray, "*day name"]:
        within = to_angle(_ratio(shares, self.contested[0]))
        return to_share(within + self.offset[area]) * self.contested[area]


def locate(
    election: Election,
    names: Sequence[str],
    shares: Float[np.ndarray, "poll name"],
    polled: Sequence[str | None],
) -> tuple[PolledAreas, Int[np.ndarray, "poll"]]:
    """The areas that the polls cover, and each poll's position among them."""
    members, areas, area = _distinct_areas(election, polled)
    race = resolve(election)
    past, size, stands = race.past, race.places.size, race.past.stands(names)
    free = np.array([past.stands_in(name) is None for name in names])
    for position, rows in reversed(list(enumerate(members))):
        here = shares[area == position]
        usual = np.nansum(here, 0) / np.maximum((~np.isnan(here)).sum(0), 1)
        stands[rows] |= free & (usual > MOST_WHERE_STANDING * (size[rows] @ stands[rows]) / size[rows].sum())
    voters = stands * size[:, None]
    in_whole = voters * np.isin(np.arange(len(size)), members[0])[:, None]
    contested = np.array([voters[rows].sum(0) / size[rows].sum() for rows in members])
    previous = np.array([past.area_shares(names, one) for one in areas])
    within = to_angle(_ratio(previous, contested))
    known = previous > 0
    # Others stand everywhere, so where they had no votes they were weak, and not absent.
    known[:, -1] = previous.any(1)
    offset = np.where(known, within - within[0], 0)
    previous[previous == 0] = np.nan
    # `previous_percent` is of the nation, so the districts' votes serve a smaller poll area better.
    if election.poll_area is None or not past.has_votes.any():
        stated = past.stated(names[:-1])
        previous[0, :-1] = np.where(stated > 0, stated, previous[0, :-1])
    electorate = _ratio(np.array([in_whole[rows].sum(0) for rows in members]), in_whole.sum(0))
    return PolledAreas(areas, previous, contested, electorate, offset), area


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


def _ratio(above: np.ndarray, below: np.ndarray | float) -> np.ndarray:
    return above / np.where(np.greater(below, 0), below, np.inf)
