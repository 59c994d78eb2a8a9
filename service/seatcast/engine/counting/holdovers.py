"""From the seats that are won to the house that sits: holdovers, and members who sit with another party."""

import numpy as np

from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.shapes import Int, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import SeatCounter, Seats, Votes


@pytree
class SeatedCounter:
    counter: SeatCounter
    holdovers: Int[np.ndarray, "party 1"]
    guests: tuple[tuple[int, int], ...] = static()
    """The row of each party that sits with another, and its host's."""
    most_seats: int = static()

    def count(self, key: PRNGKeyArray, votes: Votes) -> Seats:
        seats = self.counter.count(key, votes)
        parties = seats.parties + self.holdovers
        for guest, host in self.guests:
            parties = parties.at[host].add(parties[guest]).at[guest].set(0)
        return seats._replace(parties=parties)


def with_holdovers(election: Election, ballot: Ballot, counter: SeatCounter) -> SeatCounter:
    hosts = map(election.seated_as, ballot.names)
    guests = tuple(
        (row, ballot.names.index(host)) for row, host in enumerate(hosts) if host != ballot.names[row]
    )
    if not (election.holdover_seats or guests):
        return counter
    holdovers = np.array([[election.holdover_seats.get(name, 0)] for name in ballot.names], np.int32)
    return SeatedCounter(counter, holdovers, guests, counter.most_seats + int(holdovers.sum()))


def as_seated(election: Election, won: dict[str, int]) -> dict[str, int]:
    """The same for one result."""
    seats = dict.fromkeys(won, 0)
    for name, count in (*won.items(), *election.holdover_seats.items()):
        seats[election.seated_as(name)] = seats.get(election.seated_as(name), 0) + count
    return seats
