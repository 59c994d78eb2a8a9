"""What the previous election gave each party and district, under today's names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from seatcast.engine.counting.exact import count_exactly
from seatcast.engine.declared.election import Constituency, District, Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.baseline import inherit, previous_votes


def first_takes_all(election: Election) -> bool:
    """Whether coming first in districts is all that there is to winning seats."""
    rule = election.rule
    if rule.method is None or rule.compensation or rule.constituencies or rule.bonus or rule.threshold:
        return False
    return not rule.method.is_proportional


def holders(election: Election) -> list[str | None]:
    """By district: who came first, or the party that has taken its place. None if unknown or tied."""
    leaders = [_leader(election, previous_votes(district)) for district in election.districts]
    heirs = inherit(election, [{} if leader is None else {leader: 1} for leader in leaders])
    return [
        leader and _todays_name(election, leader, claims)
        for leader, claims in zip(leaders, heirs, strict=True)
    ]


def previous_seats(election: Election, held: Sequence[str | None], names: Sequence[str]) -> dict[str, int]:
    """For those of `names` that declare them, or whose seats the districts' previous votes settle."""
    declared = {
        party.id: party.previous_seats for party in election.parties if party.previous_seats is not None
    }
    if len(declared) == len(names) or not all(any(previous_votes(d).values()) for d in election.districts):
        return declared
    if first_takes_all(election):
        seats: Counter[str | None] = Counter()
        for district, holder in zip(election.districts, held, strict=True):
            seats[holder] += district.seats
        return {name: seats[name] for name in names} | declared
    return _handed_down(election, _count(_Same(repr(election), election)), names) | declared


@dataclass(frozen=True)
class _Same:
    """An election as a key."""

    text: str
    election: Election = field(compare=False)


# An election is forecast many times, and its exact count can take longer than a forecast's draws.
@lru_cache(maxsize=16)
def _count(same: _Same) -> dict[str, int] | None:
    election = same.election
    # Constituency wins that are given belong to this election, and say nothing of the last.
    if any(district.constituency_seats for district in election.districts):
        return None
    districts = tuple(map(_as_last_time, election.districts))
    try:
        return count_exactly(replace(election, districts=districts)).seats
    except InvalidInput:
        return None


def _as_last_time(district: District) -> District:
    """Without this election's candidates, counts and calls."""
    return replace(
        district,
        votes=dict(previous_votes(district)),
        constituencies=tuple(
            Constituency(id=each.id, votes=each.previous) for each in district.constituencies
        ),
        candidates=(),
        list_lengths={},
    )


def _handed_down(
    election: Election, counted: Mapping[str, int] | None, names: Sequence[str]
) -> dict[str, int]:
    """The seats of a list that is no more go to its heir. Where it has several, theirs are unknown."""
    if counted is None:
        return {}
    seats: Counter[str] = Counter()
    unknown = set()
    for name, won in counted.items():
        heirs = {name}
        if won and name not in election.party_ids:
            heirs = {party.id for party in election.parties if name in party.previous_parties}
            heirs = heirs.union(election.groups.get(election.identify(name) or name, ())) or {name}
        if len(heirs) == 1:
            seats[heirs.pop()] += won
        else:
            unknown |= heirs
    return {name: seats[name] for name in names if name not in unknown}


def _leader(election: Election, votes: Mapping[str, float]) -> str | None:
    leader = None
    for name in sorted(votes, key=votes.__getitem__, reverse=True):
        if votes[name] == 0 or (leader is not None and votes[name] < votes[leader]):
            break
        if election.can_win(name):
            if leader is not None:
                return None
            leader = name
    return leader


def _todays_name(election: Election, name: str, claims: Mapping[str, float]) -> str:
    meant = election.identify(name) or name
    return meant if meant in claims or not claims else max(claims, key=claims.__getitem__)
