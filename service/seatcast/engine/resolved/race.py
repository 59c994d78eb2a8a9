"""An election, resolved once: every stage takes names, sizes, previous votes and who stands from here."""

from dataclasses import dataclass

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.roster import Roster
from seatcast.engine.resolved.past import Past
from seatcast.engine.resolved.places import Places, measure_places


@dataclass(frozen=True, eq=False)
class Race:
    """Its arrays are shared by all who ask, so nobody may write to them."""

    election: Election
    """In its canonical form."""
    roster: Roster
    places: Places
    past: Past


def resolve(election: Election) -> Race:
    election = election.canonical
    # It is kept as a cached property would be. An election holds dicts, and cannot be a cache's key.
    if "_race" not in vars(election):
        places = measure_places(election)
        vars(election)["_race"] = Race(election, election.roster, places, Past(election, places))
    return vars(election)["_race"]
