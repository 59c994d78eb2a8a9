"""What a poll leaves of 100 is for other parties, unless other polls or the previous result show that it cannot be."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import median

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import Poll
from seatcast.engine.resolved.race import resolve

MOST_EXCESS = 0.1
"""Of a poll's remainder over that of like polls. Sampling and house effects stay well below it."""
NEIGHBOURS = 5
# Those whom no poll asks about may have doubled since the previous election, and gained this much besides.
MOST_GAIN = 0.03
ROUNDING = 0.015


def with_undecided(election: Election, polls: Sequence[Poll]) -> list[Poll]:
    return _unlike_neighbours(_beyond_others(election, polls))


def _beyond_others(election: Election, polls: Sequence[Poll]) -> list[Poll]:
    """Where most polls leave more than others can have, it is the custom to leave the undecided in, and all do."""
    unsaid = {
        at: poll for at, poll in enumerate(polls) if poll.percent and not (poll.undecided or poll.blank)
    }
    if not unsaid or median(_unnamed(poll) for poll in unsaid.values()) <= ROUNDING:
        return list(polls)
    past, named = resolve(election).past, defaultdict(list)
    for poll in polls:
        if OTHERS in poll.figures and poll.percent:
            named[poll.area].append(poll.percent[OTHERS] / sum(poll.percent.values()))
    usual = {area: median(shares) for area, shares in named.items()}

    @cache
    def unasked(area: str | None, asked: frozenset[str]) -> tuple[float, float]:
        """The previous share of the declared parties that are not asked about, and of everyone else. NaN if unknown."""
        members = {party for name in asked for party in election.roster.members(name)}
        parties, left = election.party_ids, np.array([party not in members for party in election.party_ids])
        shares = np.full(len(parties), np.nan) if area else past.stated(parties)
        if (
            np.isnan(shares).any()
            and past.has_votes[list(election.districts_in(area or election.poll_area))].any()
        ):
            shares = past.area_shares(parties, area or election.poll_area)
        stands = past.stands(parties)[list(election.districts_in(area))].any(0) if left.any() else left
        # A new party may have any share.
        declared = np.where(shares > 0, shares, np.nan)[left & stands].sum()
        return declared, max(1 - np.nansum(shares), 0) if np.nansum(shares) else np.nan

    others, beyond = {}, []
    for at, poll in unsaid.items():
        declared, rest = unasked(poll.area, frozenset(poll.figures) - {OTHERS})
        if OTHERS in poll.figures:
            others[at], most = declared + poll.figures[OTHERS] / sum(poll.figures.values()), 2 * declared
        elif (polled := usual.get(poll.area, usual.get(None))) is not None:
            others[at] = most = declared + polled
        else:
            others[at], most = declared + rest, 2 * (declared + rest) + MOST_GAIN - ROUNDING
        beyond.append(_unnamed(poll) > most + ROUNDING)
    settled = list(polls)
    for at, share in others.items() if np.mean(beyond) > 0.5 else ():
        if polls[at].shares[OTHERS] > share + 1e-6:
            settled[at] = _leaving(polls[at], share)
    return settled


def _unlike_neighbours(polls: Sequence[Poll]) -> list[Poll]:
    """Each is compared with its neighbours, in the order given, that ask about the same parties and area."""
    alike = defaultdict(list)
    for place, poll in enumerate(polls):
        alike[poll.area, frozenset(poll.figures) - {OTHERS}].append(place)
    settled = list(polls)
    for places in alike.values():
        rests = [polls[place].shares[OTHERS] for place in places]
        for at, place in enumerate(places):
            poll = polls[place]
            near = rests[max(at - NEIGHBOURS, 0) : at] + rests[at + 1 : at + 1 + NEIGHBOURS]
            silent = poll.percent and not (OTHERS in poll.percent or poll.undecided or poll.blank)
            if silent and near and rests[at] - (usual := median(near)) > MOST_EXCESS:
                settled[place] = _leaving(poll, usual)
    return settled


def _unnamed(poll: Poll) -> float:
    return 1 - sum(poll.figures.values()) / 100


def _leaving(poll: Poll, others: float) -> Poll:
    """With so many undecided that the others have this share of the rest."""
    return replace(poll, undecided=max(100 - 100 * (1 - poll.shares[OTHERS]) / (1 - others), 0))
