"""What a rule needs to be told of the votes. A geography may pool the rest among the others."""

import math
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.race import once_per_election

# A name with less than this part of a seat's votes, or of the threshold, will not grow to reach it.
NEGLIGIBLE_PART = 0.08


@dataclass(frozen=True, eq=False)
class Needs:
    allies: frozenset[str]
    """Their votes can elect someone else, so they count however few they are."""
    names: frozenset[str]
    """Those that keep their own line wherever they stand: the allies, and all whom the count names."""
    least_national_share: float
    """With this share of all votes a name's weak districts matter too. Infinite if each district is alone."""
    single_seats: Bool[np.ndarray, "district"]
    """Whether one person is elected there, by that district's votes alone."""
    quota: Float[np.ndarray, "district"]
    """The share that elects one of several people by their own votes, as under STV. Zero elsewhere."""


@once_per_election
def needs_of(election: Election) -> Needs:
    districts = election.districts
    alliances = (*election.alliances, *(alliance for d in districts for alliance in d.alliances))
    allies = frozenset(name for alliance in alliances for name in alliance)
    names = {*election.party_ids, *allies}
    for district in districts:
        names.update(district.constituency_seats, *(seat.votes for seat in district.constituencies))
        names.update(candidate.party for candidate in district.candidates)
    if election.rule.seats_every_list:
        names.update(election.voted_names)
    least = _least_national_share(election)
    joined = election.rule.joins_districts
    single = np.array([district.seats == 1 and not (joined or district.candidates) for district in districts])
    seats = np.array([district.seats for district in districts])
    quota = election.rule.transfers_votes * (seats > 1) / (seats + 1)
    names.update(name for at in np.flatnonzero(quota) for name in districts[at].standing or ())
    return Needs(allies, frozenset(names), least, single & (len(districts) > 1), quota)


def _least_national_share(election: Election) -> float:
    rule = election.rule
    threshold = rule.compensation.threshold if rule.compensation else rule.threshold
    joins_districts = rule.joins_districts or (threshold and threshold.scope != "district")
    if not joins_districts and all(district.seats == 1 for district in election.districts):
        return math.inf
    percent = threshold.percent if threshold and threshold.scope == "nation" else None
    return NEGLIGIBLE_PART * max(1 / election.seat_plan.house, (percent or 0) / 100)
