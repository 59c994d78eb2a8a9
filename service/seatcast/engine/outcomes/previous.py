"""What the previous election gave each party and district, under today's names."""

from collections import Counter
from collections.abc import Mapping, Sequence

from seatcast.engine.election import Election
from seatcast.engine.geography.baseline import inherit, previous_votes
from seatcast.engine.rules.presets import spell_out


def first_takes_all(election: Election) -> bool:
    """Whether coming first in districts is all that there is to winning seats."""
    rule = spell_out(election.rules)
    if rule.method is None or rule.compensation or rule.biproportional or rule.constituencies or rule.bonus:
        return False
    single = rule.method.type == "plurality" and all(district.seats <= 1 for district in election.districts)
    return single or rule.method.type == "winner-takes-all"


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
    if not first_takes_all(election):
        return declared
    seats: Counter[str | None] = Counter()
    for district, holder in zip(election.districts, held, strict=True):
        seats[holder] += district.seats
    return {name: seats[name] for name in names} | declared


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
