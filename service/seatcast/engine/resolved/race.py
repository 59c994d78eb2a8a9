"""An election, resolved once: every stage takes names, sizes, previous votes and who stands from here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.roster import Roster
from seatcast.engine.resolved.past import Past
from seatcast.engine.resolved.places import Places, measure_places

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Race:
    """Its arrays are shared by all who ask, so nobody may write to them."""

    election: Election
    """In its canonical form."""
    roster: Roster
    places: Places
    past: Past


def once_per_election(work_out: Callable[[Election], Result]) -> Callable[[Election], Result]:
    """Kept as a cached property would be. An election holds dicts, and cannot be a cache's key."""

    @wraps(work_out)
    def kept(election: Election) -> Result:
        if (name := f"_{work_out.__name__}") not in vars(election):
            vars(election)[name] = work_out(election)
        return vars(election)[name]

    return kept


@once_per_election
def resolve(election: Election) -> Race:
    if election.canonical is not election:
        return resolve(election.canonical)
    places = measure_places(election)
    return Race(election, election.roster, places, Past(election, places))
