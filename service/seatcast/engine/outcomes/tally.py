"""What is counted in every draw, and what is kept of the first draws."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import highest, total
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, Shaped
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import Deciding, Seats, Votes


class Events(NamedTuple):
    """Whole numbers by row and draw; summed over draws, they give the odds and means."""

    largest: Shaped[Array, "party *draw"]
    """It has more seats than any other."""
    joint_largest: Shaped[Array, "party *draw"]
    majority: Shaped[Array, "party_or_coalition *draw"]
    half: Shaped[Array, "party_or_coalition *draw"]
    """Exactly half of the seats that are taken."""
    passed: Shaped[Array, "party *draw"] | None
    list_seats: Shaped[Array, "candidacy *draw"]
    won: Shaped[Array, "candidacy *draw"]
    constituencies: Shaped[Array, "first_vote_candidacy *draw"] | None
    candidates: Shaped[Array, "candidate *draw"] | None
    finalists: Shaped[Array, "candidacy *draw"] | None = None
    won_runoff: Shaped[Array, "candidacy *draw"] | None = None


class Tally(NamedTuple):
    histogram: Any
    """Draws by row and number of seats. The rows are the parties, the coalitions and the house."""
    events: Events

    @property
    def draws(self) -> int:
        return int(self.histogram[0].sum())


class Record(NamedTuple):
    shares: Float[Array, "party draw"]
    seats: Int[Array, "party draw"]
    winners: Int[Array, "district draw"]
    """As in `Seats`."""
    votes: Float[Array, "candidacy draw"] | None
    deciding: Deciding | None = None


def kept_votes(records: Sequence[Record]) -> Float[np.ndarray, "candidacy draw"]:
    return np.concatenate([record.votes for record in records if record.votes is not None], axis=1)


def kept_deciding(records: Sequence[Record], stored: int) -> Any:
    """A `Deciding` of NumPy arrays, or None."""
    kept = [record.deciding for record in records if record.deciding is not None]
    return jax.tree.map(lambda *blocks: np.concatenate(blocks, axis=1)[:, :stored], *kept) if kept else None


@pytree
class Observer:
    districts: Contests
    takes_seats: Bool[np.ndarray, "party"]
    members: Bool[np.ndarray, "coalition declared_party"]
    most_seats: int = static()
    wins_ties: Bool[np.ndarray, "party_or_coalition 1"] | None = None

    def observe(self, votes: Votes, seats: Seats) -> tuple[Any, Events, Record]:
        """The seats of each histogram row, the events, and the draws as they would be stored."""
        assert seats.winners is not None
        won = seats.parties.astype(np.int32)
        taken = won * self.takes_seats[:, None]
        sitting = total(taken)
        doubled = 2 * jnp.concatenate([taken, self._by_coalition(taken)])
        leads = won == jnp.maximum(highest(won), 1)
        alone = total(leads) == 1
        casting = 0 if self.wins_ties is None else self.wins_ties
        events = Events(
            largest=leads & alone,
            joint_largest=leads & ~alone,
            majority=doubled + casting > sitting,
            half=(doubled == sitting) & (sitting > 0),
            passed=seats.passed,
            list_seats=seats.lists,
            won=seats.winners[self.districts.contest] == self.districts.party[:, None],
            constituencies=seats.constituencies,
            candidates=seats.candidates,
        )
        if (deciding := seats.deciding) is not None:
            events = events._replace(finalists=deciding.finalists, won_runoff=deciding.finalists & events.won)
        record = Record(votes.shares, won, seats.winners, votes.lists, deciding)
        rows = jnp.concatenate([won, self._by_coalition(won), total(won)[None]])
        return lax.optimization_barrier(rows), events, record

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


def prepare_observer(election: Election, ballot: Ballot, most_seats: int) -> Observer:
    members = [
        [party in coalition for party in election.party_ids] for coalition in election.coalitions.values()
    ]
    sides = (*([name] for name in ballot.names), *election.coalitions.values())
    casting = election.tie_goes_to and election.seated_as(election.tie_goes_to)
    return Observer(
        districts=ballot.districts,
        takes_seats=np.array(election.take_seats(ballot.names)),
        members=np.array(members, bool).reshape(-1, len(election.parties)),
        most_seats=most_seats,
        wins_ties=np.array([[casting in side] for side in sides]) if casting else None,
    )
