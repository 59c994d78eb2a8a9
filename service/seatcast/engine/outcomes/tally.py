"""What is counted in every draw, and what is kept of the first draws."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import highest, total
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, Shaped
from seatcast.engine.arrays.size_classes import rounded_up
from seatcast.engine.counting.counter import has_sole_winners
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import Deciding, Seats, Votes

SPARE_COALITIONS = 16


class Events(NamedTuple):
    """Whole numbers by row and draw; summed over draws, they give the odds and means."""

    largest: Shaped[Array, "party *draw"]
    """It has more seats than any other."""
    joint_largest: Shaped[Array, "party *draw"]
    majority: Shaped[Array, "party *draw"]
    half: Shaped[Array, "party *draw"]
    """Exactly half of the seats that are taken."""
    passed: Shaped[Array, "party *draw"] | None
    list_seats: Shaped[Array, "candidacy *draw"]
    won: Shaped[Array, "candidacy *draw"] | None
    """None where it would repeat `list_seats`."""
    constituencies: Shaped[Array, "first_vote_candidacy *draw"] | None
    candidates: Shaped[Array, "candidate *draw"] | None
    finalists: Shaped[Array, "candidacy *draw"] | None = None
    won_runoff: Shaped[Array, "candidacy *draw"] | None = None

    @property
    def first_places(self) -> Shaped[Array, "candidacy *draw"]:
        return self.list_seats if self.won is None else self.won


class Tally(NamedTuple):
    histogram: Any
    """Draws by row and number of seats. The rows are the parties and the house."""
    events: Events
    coalitions: Any
    """Draws by coalition, number of seats, whether that is a majority, and whether it is exactly half."""

    @property
    def draws(self) -> int:
        return int(self.histogram[0].sum())


class Record(NamedTuple):
    shares: Float[Array, "party draw"]
    seats: Int[Array, "party draw"]
    winners: Int[Array, "district draw"]
    """As in `Seats`."""
    votes: Float[Array, "candidacy early_draw"]
    deciding: Deciding | None = None


@pytree
class Observer:
    districts: Contests
    takes_seats: Bool[np.ndarray, "party 1"]
    wins_ties: Bool[np.ndarray, "party 1"]
    members: Bool[np.ndarray, "coalition_or_spare party 1"]
    coalitions: Int[np.ndarray, ""]
    most_seats: int = static()
    sole_winners: bool = static()

    def observe(self, votes: Votes, seats: Seats) -> tuple[Events, Record]:
        """The events, and the draws as they would be stored."""
        assert seats.winners is not None
        won = lax.optimization_barrier(seats.parties.astype(np.int32))
        leads = won == jnp.maximum(highest(won), 1)
        alone = total(leads) == 1
        first = seats.winners[self.districts.contest] == self.districts.party[:, None]
        taken = won * self.takes_seats
        events = Events(
            leads & alone,
            leads & ~alone,
            *_control(taken, self.wins_ties, total(taken)),
            passed=seats.passed,
            list_seats=seats.lists,
            won=None if self.sole_winners else first,
            constituencies=seats.constituencies,
            candidates=seats.candidates,
        )
        if (deciding := seats.deciding) is not None:
            events = events._replace(finalists=deciding.finalists, won_runoff=deciding.finalists & first)
        return events, Record(votes.shares, won, seats.winners, votes.lists, deciding)

    def empty(self, events: Events) -> Tally:
        """Events keep a sum for each position in the block, as summing across draws would not vectorise."""
        return Tally(
            np.zeros((len(self.takes_seats) + 1, self.most_seats + 1), np.int32),
            jax.tree.map(lambda event: np.zeros(event.shape, np.int32), events),
            np.zeros((len(self.members), self.most_seats + 1, 2, 2), np.int32),
        )

    def add(
        self, tally: Tally, won: Int[Array, "party draw"], events: Events, wanted: Bool[Array, "draw"]
    ) -> Tally:
        def count(histogram: Array, bins: Array) -> Array:
            bins = lax.optimization_barrier(jnp.where(wanted, bins, -1))
            flat = histogram.ravel().at[bins].add(1, mode="drop", wrap_negative_indices=False)
            return flat.reshape(histogram.shape)

        def add_coalition(at: Array, histogram: Array) -> Array:
            members = jnp.asarray(self.members)[at]
            seats, taken, sitting = (
                (won * which).sum(axis=0) for which in (members, members & self.takes_seats, self.takes_seats)
            )
            majority, half = _control(taken, (members & self.wins_ties).any(), sitting)
            return count(histogram, 4 * self._bin(at, seats) + 2 * majority + half)

        rows = jnp.concatenate([won, total(won)[None]])
        return Tally(
            count(tally.histogram, self._bin(np.arange(len(rows), dtype=np.int32)[:, None], rows)),
            jax.tree.map(lambda sums, new: sums + wanted * new.astype(np.int32), tally.events, events),
            # A loop, so that one kernel serves any number of them and spends nothing on the spare rows.
            lax.fori_loop(0, self.coalitions, add_coalition, tally.coalitions),
        )

    def _bin(self, row: Any, seats: Array) -> Array:
        return row * (self.most_seats + 1) + jnp.minimum(seats, self.most_seats)


def _control(taken: Array, wins_ties: Any, sitting: Array) -> tuple[Array, Array]:
    """Whether a side has a majority, and whether it has exactly half."""
    return 2 * taken + wins_ties > sitting, (2 * taken == sitting) & (sitting > 0)


def prepare_observer(election: Election, ballot: Ballot, most_seats: int) -> Observer:
    count = len(election.coalitions)
    members = np.zeros((rounded_up(max(count, 1), SPARE_COALITIONS), len(ballot.names), 1), bool)
    for row, parties in enumerate(election.coalitions.values()):
        members[row, :, 0] = np.isin(ballot.names, parties)
    casting = election.tie_goes_to and election.seated_as(election.tie_goes_to)
    return Observer(
        districts=ballot.districts,
        takes_seats=np.array(election.take_seats(ballot.names))[:, None],
        wins_ties=np.array([[name == casting] for name in ballot.names]),
        members=members,
        coalitions=np.asarray(count, np.int32),
        most_seats=most_seats,
        sole_winners=has_sole_winners(election),
    )
