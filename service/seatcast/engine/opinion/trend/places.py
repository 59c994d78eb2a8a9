"""How the polled areas relate to the whole, by the previous result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.opinion.trend.scale import to_angle, to_share
from seatcast.engine.polls import Poll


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

    def to_whole(self, shares: np.ndarray, area: np.ndarray) -> np.ndarray:
        """What shares in these areas imply for the whole."""
        return to_share(to_angle(_ratio(shares, self.presence[area])) - self.offset[area]) * self.presence[0]

    def to_area(self, shares: np.ndarray, area: int) -> np.ndarray:
        return to_share(to_angle(_ratio(shares, self.presence[0])) + self.offset[area]) * self.presence[area]


def locate(election: Election, names: Sequence[str], polls: Sequence[Poll]) -> tuple[Places, np.ndarray]:
    """The areas that the polls cover, and each poll's position among them."""
    whole = election.poll_area
    by_districts = {election.districts_in(whole): whole}
    label = {None: whole} | {
        area: by_districts.setdefault(election.districts_in(area, "polls.area"), area)
        for area in sorted({poll.area for poll in polls if poll.area})
    }
    row = {area: position for position, area in enumerate(by_districts.values())}
    members = [list(districts) for districts in by_districts]
    votes = np.column_stack([_previous_votes(election, name) for name in names[:-1]])
    totals = np.array([sum(district.votes.values()) for district in election.districts], float)
    votes = np.column_stack([votes, np.maximum(totals - votes.sum(1), 0)])
    stands = np.column_stack([*(_stands(election, name) for name in names[:-1]), np.ones(len(totals), bool)])
    area = np.array([row[label[poll.area]] for poll in polls])
    for position, poll in zip(area, polls, strict=True):
        for column, name in enumerate(names[:-1] if position else ()):
            if poll.figures.get(name) and not stands[members[position], column].any():
                stands[members[position], column] = True
    size = _sizes(election, totals)
    voters = stands * size[:, None]
    in_whole = np.isin(np.arange(len(size)), members[0])[:, None]
    presence = np.array([voters[rows].sum(0) / size[rows].sum() for rows in members])
    reach = _ratio(
        np.array([(voters * in_whole)[rows].sum(0) for rows in members]), voters[members[0]].sum(0)
    )
    previous = np.array([_ratio(votes[rows].sum(0), totals[rows].sum()) for rows in members])
    within = to_angle(_ratio(previous, presence))
    offset = np.where(previous > 0, within - within[0], 0)
    previous[previous == 0] = np.nan
    if whole is None or not totals.any():
        stated = np.array([_stated_share(election, name) for name in names[:-1]])
        previous[0, :-1] = np.where(np.isnan(stated), previous[0, :-1], stated)
    places = Places(areas=tuple(row), previous=previous, presence=presence, reach=reach, offset=offset)
    return places, area


def stands_in(election: Election, party: str, area: str) -> bool:
    return bool(_stands(election, party)[list(election.districts_in(area))].any())


def _stands(election: Election, name: str) -> np.ndarray:
    """By district: as declared, or else where the party had votes, or else everywhere."""
    if name in election.groups and name not in election.party_ids:
        return np.any([_stands(election, member) for member in election.groups[name]], axis=0)
    declared = election.parties[election.party_ids.index(name)].stands_in
    if declared is not None:
        positions = [position for area in declared for position in election.districts_in(area)]
        return np.isin(np.arange(len(election.districts)), positions)
    had_votes = _previous_votes(election, name) > 0
    no_result = np.array([not district.votes for district in election.districts])
    return had_votes | no_result | ~had_votes.any()


def _previous_votes(election: Election, name: str) -> np.ndarray:
    members = election.groups.get(name, (name,))
    own = {name, *members}
    own |= {older for party in election.parties if party.id in members for older in party.previous_parties}
    labels = sorted(own)
    return np.array([sum(d.votes.get(label, 0) for label in labels) for d in election.districts], float)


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
