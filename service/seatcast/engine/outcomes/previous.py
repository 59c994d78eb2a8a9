"""What the previous election gave each party and district, under today's names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from seatcast.engine.counting.exact import count_exactly
from seatcast.engine.counting.holdovers import as_seated
from seatcast.engine.declared.election import Constituency, District, Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.race import resolve


def first_takes_all(election: Election) -> bool:
    """Whether coming first in districts, in their deciding round, is all that there is to winning seats."""
    rule = election.rule
    if rule.transfers_votes:
        return all(district.seats <= 1 for district in election.districts)
    if rule.method is None or rule.compensation or rule.constituencies or rule.bonus or rule.threshold:
        return False
    return not rule.method.is_proportional


def holders(election: Election) -> list[str | None]:
    """By district: who won, or the party that has taken its place. None if unknown or tied."""
    past = resolve(election).past
    if election.rule.transfers_votes:
        # First preferences show who won only where they gave a majority.
        return [
            (sitting or (leader if past.by_name.get(leader or "", {}).get(at, 0) > 0.5 else None))
            if district.seats == 1
            else leader
            for at, (district, sitting, leader) in enumerate(
                zip(election.districts, past.sitting, past.holder, strict=True)
            )
        ]
    single = [seats == 1 and not election.rule.constituencies for seats in election.seat_plan.districts]
    in_doubt = any(single) and not first_takes_all(election)
    if not (in_doubt and (counted := _count(_Same(repr(election), election)))):
        return past.holder
    # An alliance or a threshold can give a single seat to a list that did not come first.
    seated = past.heirs_of(counted.sole_winners)
    return [
        winner if leader and winner and one else leader
        for leader, winner, one in zip(past.holder, seated, single, strict=True)
    ]


def previous_seats(election: Election, held: Sequence[str | None], names: Sequence[str]) -> dict[str, int]:
    """For those of `names` that declare them, or whose seats the districts' previous votes settle."""
    declared = {
        party.id: party.previous_seats for party in election.parties if party.previous_seats is not None
    }
    if len(declared) == len(names) or not resolve(election).past.has_votes.all():
        return declared
    if election.rule.transfers_votes and (None in held or not first_takes_all(election)):
        return declared
    if first_takes_all(election):
        seats: Counter[str | None] = Counter()
        for district, holder in zip(election.districts, held, strict=True):
            seats[holder] += district.seats
        return as_seated(election, {name: seats[name] for name in names}) | declared
    won = _handed_down(election, _count(_Same(repr(election), election)), names)
    return {name: seats for name, seats in as_seated(election, won).items() if name in won} | declared


@dataclass(frozen=True)
class _Same:
    """An election as a key."""

    text: str
    election: Election = field(compare=False)


class _Counted(NamedTuple):
    seats: dict[str, int]
    sole_winners: list[str | None]
    """By district, where it filled exactly one seat."""


# An election is forecast many times, and its exact count can take longer than a forecast's draws.
@lru_cache(maxsize=16)
def _count(same: _Same) -> _Counted | None:
    election = same.election
    # Constituency wins that are given belong to this election, and say nothing of the last.
    if any(district.constituency_seats for district in election.districts):
        return None
    districts = tuple(map(_as_last_time, election.districts, resolve(election).past.given))
    try:
        count = count_exactly(replace(election, districts=districts))
    except InvalidInput:
        return None
    seated = (list(Counter(count.districts[district.id]).elements()) for district in districts)
    return _Counted(count.seats, [names[0] if len(names) == 1 else None for names in seated])


def _as_last_time(district: District, votes: Mapping[str, float]) -> District:
    """Without this election's candidates, counts and calls."""
    return replace(
        district,
        votes=dict(votes),
        constituencies=tuple(
            Constituency(id=each.id, votes=each.previous) for each in district.constituencies
        ),
        candidates=(),
        list_lengths={},
    )


def _handed_down(election: Election, counted: _Counted | None, names: Sequence[str]) -> dict[str, int]:
    """The seats of a list that is no more go to its heir. Where it has several, theirs are unknown."""
    if counted is None:
        return {}
    seats: Counter[str] = Counter()
    unknown = set()
    for name, won in counted.seats.items():
        heirs = {*election.roster.heirs(name)} if won and name not in election.party_ids else set()
        heirs = heirs or {name}
        if len(heirs) == 1:
            seats[heirs.pop()] += won
        else:
            unknown |= heirs
    return {name: seats[name] for name in names if name not in unknown}
