"""Polls that ask about different parties and groups, as one table of shares."""

from collections.abc import Mapping, Sequence

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.trend.places import where_standing

SPLIT_HALF_LIFE_DAYS = 60


def tabulate(
    election: Election, polls: Sequence[Poll], end: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
    """The names, with the others last, and the shares by poll and name; NaN where a poll did not ask."""
    tables = [poll.shares for poll in polls]
    names = _names(election, polls)
    shares = _columns(tables, names)
    areas = np.array([poll.area or election.poll_area for poll in polls], object)
    for group, members in election.groups.items():
        joint, apart = _columns(tables, [group])[:, 0], _columns(tables, members)
        if not np.isnan(apart).all():
            _fill_absent(election, members, apart, areas)
        if group in names:
            shares[:, names.index(group)] = np.where(np.isnan(joint), apart.sum(1), joint)
        elif not np.isnan(joint).all():
            _split(joint, apart, areas, end)
            shares[:, [names.index(member) for member in members]] = apart
    # A poll's own remainder holds the parties that it skipped, so only a full poll measures the others.
    rest = 1 - shares[:, :-1].sum(1)
    shares[:, -1] = np.where(rest < 1e-9, 0, rest)
    return names, shares


def _names(election: Election, polls: Sequence[Poll]) -> tuple[str, ...]:
    """A group stands for its members unless some poll of the whole reports them all apart."""
    asked = {name for poll in polls for name in poll.figures}
    covering = {frozenset(poll.figures) for poll in polls if poll.area in (None, election.poll_area)}
    name_of: dict[str, str] = {}
    for group, members in election.groups.items():
        if group in asked and (group in members or not any(names >= set(members) for names in covering)):
            name_of |= dict.fromkeys(members, group)
    ordered = dict.fromkeys(name_of.get(party, party) for party in election.party_ids)
    return (*(name for name in ordered if name in asked and name != OTHERS), OTHERS)


def _columns(tables: Sequence[Mapping[str, float]], names: Sequence[str]) -> np.ndarray:
    return np.array([[table.get(name, np.nan) for name in names] for table in tables], float)


def _fill_absent(election: Election, members: Sequence[str], apart: np.ndarray, areas: np.ndarray) -> None:
    """A poll of Bavaria that gives the CSU has given the whole Union, as the CDU does not stand there."""
    stands = where_standing(election, members)
    some = ~np.isnan(apart).all(1)
    for area in set(areas[some]):
        cells = np.ix_(some & (areas == area), ~stands[list(election.districts_in(area))].any(0))
        apart[cells] = np.nan_to_num(apart[cells])


def _split(joint: np.ndarray, apart: np.ndarray, areas: np.ndarray, end: np.ndarray) -> None:
    """Share out a group's figure as the same area's latest polls that give its members apart."""
    total = apart.sum(1)
    for area in set(areas[~np.isnan(joint)]):
        here = areas == area
        known, wanted = here & (total > 0), here & ~np.isnan(joint)
        if known.any():
            recency = 0.5 ** ((end[known].max() - end[known]) / SPLIT_HALF_LIFE_DAYS)
            apart[wanted] = np.outer(joint[wanted], recency @ apart[known] / (recency @ total[known]))
