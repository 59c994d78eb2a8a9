"""What is counted in every draw, and what is kept of the first draws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import highest, total
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import Seats, Votes

if TYPE_CHECKING:
    from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

PARTY_BITS = 18


class Events(NamedTuple):
    """Whole numbers by row and draw; summed over draws, they give the odds and means."""

    largest: Any
    """By party: it has more seats than any other."""
    joint_largest: Any
    majority: Any
    """By party, then by coalition."""
    half: Any
    """As `majority`: exactly half of the seats that are taken."""
    passed: Any
    list_seats: Any
    """By candidacy."""
    first: Any
    """By candidacy."""
    constituencies: Any
    candidates: Any


class Tally(NamedTuple):
    histogram: Any
    """Draws by row and number of seats. The rows are the parties, the coalitions and the house."""
    events: Events


class Record(NamedTuple):
    shares: Float[Array, "party draw"]
    seats: Int[Array, "party draw"]
    winners: Int[Array, "district draw"]
    """The party that came first, or -1 where none can win."""
    votes: Float[Array, "candidacy draw"] | None


def kept_votes(records: Sequence[Record]) -> Float[np.ndarray, "candidacy draw"]:
    return np.concatenate([record.votes for record in records if record.votes is not None], axis=1)


@pytree
class Observer:
    districts: Contests
    can_win: Bool[np.ndarray, "candidacy"]
    takes_seats: Bool[np.ndarray, "party"]
    members: Bool[np.ndarray, "coalition declared_party"]
    most_seats: int = static()

    def observe(self, key: PRNGKeyArray, votes: Votes, seats: Seats) -> tuple[Any, Events, Record]:
        """The seats of each histogram row, the events, and the draws as they would be stored."""
        won = seats.parties.astype(np.int32)
        taken = won * self.takes_seats[:, None]
        sitting = total(taken)
        blocs = 2 * jnp.concatenate([taken, self._by_coalition(taken)])
        leads = won == jnp.maximum(highest(won), 1)
        alone = total(leads) == 1
        first, winners = self._first_places(key, votes.lists, seats.lists)
        events = Events(
            largest=leads & alone,
            joint_largest=leads & ~alone,
            majority=blocs > sitting,
            half=(blocs == sitting) & (sitting > 0),
            passed=seats.passed,
            list_seats=seats.lists,
            first=first,
            constituencies=seats.constituencies,
            candidates=seats.candidates,
        )
        rows = jnp.concatenate([won, self._by_coalition(won), total(won)[None]])
        return lax.optimization_barrier(rows), events, Record(votes.shares, won, winners, votes.lists)

    def empty(self, rows: jax.ShapeDtypeStruct, events: Events) -> Tally:
        """Events keep a sum for each position in the block, as summing across draws would not vectorise."""
        histogram = np.zeros((rows.shape[0], self.most_seats + 1), np.int32)
        return Tally(histogram, jax.tree.map(lambda event: np.zeros(event.shape, np.int32), events))

    def add(
        self, tally: Tally, rows: Int[Array, "row draw"], events: Events, wanted: Bool[Array, "draw"]
    ) -> Tally:
        starts = np.arange(len(rows), dtype=np.int32)[:, None] * (self.most_seats + 1)
        bins = lax.optimization_barrier(jnp.where(wanted, starts + jnp.minimum(rows, self.most_seats), -1))
        histogram = tally.histogram.ravel().at[bins].add(1, mode="drop", wrap_negative_indices=False)
        return Tally(
            histogram.reshape(tally.histogram.shape),
            jax.tree.map(
                lambda sums, new: sums + jnp.where(wanted, new, 0).astype(np.int32), tally.events, events
            ),
        )

    def _by_coalition(self, seats: Int[Array, "party draw"]) -> Int[Array, "coalition draw"]:
        return total(self.members.T[:, :, None] * seats[: self.members.shape[1], None])

    def _first_places(
        self, key: PRNGKeyArray, votes: Float[Array, "candidacy draw"], seats: Int[Array, "candidacy draw"]
    ) -> tuple[Bool[Array, "candidacy draw"], Int[Array, "district draw"]]:
        """Of equal lists one with a seat is first, so that the rule's own lot stands; then by lot."""
        table = self.districts
        votes = jnp.where(self.can_win[:, None], votes, 0)
        salt = lax.optimization_barrier(sampling.bits(key, votes.shape[1:]))
        lots = _scramble(salt + _scramble(np.arange(len(votes), dtype=np.uint32))[:, None])
        # From the top: has a seat, the lot, and the party, so that the highest rank names the winner.
        party = jnp.asarray(table.party, np.uint32)[:, None] + 1
        ranks = ((seats > 0).astype(np.uint32) << 31) | (lots >> (PARTY_BITS + 1) << PARTY_BITS) | party
        firsts, winners = [], []
        for slab, rank, name in zip(table.split(votes), table.split(ranks), table.split(party), strict=True):
            rank = lax.optimization_barrier(jnp.where((slab == highest(slab)) & (slab > 0), rank, 0))
            winner = highest(rank) & (2**PARTY_BITS - 1)
            firsts.append(name == winner)
            winners.append(winner.astype(np.int32) - 1)
        return table.join(firsts), table.join_contests(winners)


def _scramble(words: Any) -> Any:
    words = words * np.uint32(0x9E3779B1)
    return (words ^ (words >> 15)) * np.uint32(0x85EBCA77)


def prepare_observer(election: Election, ballot: Ballot, most_seats: int) -> Observer:
    members = [
        [party in coalition for party in election.party_ids] for coalition in election.coalitions.values()
    ]
    return Observer(
        districts=ballot.districts,
        can_win=ballot.can_win[ballot.districts.party] & ballot.districts.real,
        takes_seats=np.array(election.take_seats(ballot.names)),
        members=np.array(members, bool).reshape(-1, len(election.parties)),
        most_seats=most_seats,
    )
