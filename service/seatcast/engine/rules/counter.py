"""The rules stage of a simulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine import sampling
from seatcast.engine.ballot import Ballot
from seatcast.engine.contests import Contests
from seatcast.engine.election import Election
from seatcast.engine.pytrees import pytree, static
from seatcast.engine.rules.presets import spell_out
from seatcast.engine.rules.rule import Rule
from seatcast.engine.stages import SeatCounter, Seats, Votes

if TYPE_CHECKING:
    from jaxtyping import PRNGKeyArray


@pytree
class Counter:
    districts: Contests
    seats: np.ndarray
    can_win: np.ndarray
    rule: Rule = static()
    most_seats: int = static()

    def count(self, key: PRNGKeyArray, votes: Votes) -> Seats:
        table, method, threshold = self.districts, self.rule.method, self.rule.threshold
        assert method is not None
        parties = len(self.can_win)
        passed = jnp.asarray(self.can_win)[:, None]
        if threshold and threshold.percent and threshold.scope == "nation":
            totals = jax.ops.segment_sum(votes.lists, table.party, parties)
            passed &= totals * 100 >= threshold.percent * totals.sum(0)
        lot = 1 + 1e-6 * sampling.uniform(key, votes.lists.shape)
        step = {"sainte-lague": 2, "winner-takes-all": 0}.get(method.type, 1)
        won = []
        for cast, slab, seats in zip(
            table.split(votes.lists),
            table.split(votes.lists * lot * passed[table.party]),
            table.split_contests(self.seats),
            strict=True,
        ):
            if method.type == "quota":
                slab = slab * (cast * seats[:, None] >= cast.sum(0))

            def give(
                turn: int, held: jax.Array, slab: jax.Array = slab, seats: jax.Array = seats
            ) -> jax.Array:
                best = jax.nn.one_hot((slab / (step * held + 1)).argmax(0), len(slab), dtype=int, axis=0)
                return held + best * (turn < seats[:, None]) * (slab > 0)

            won.append(jax.lax.fori_loop(0, seats.max(), give, jnp.zeros(slab.shape, jnp.int32)))
        lists = table.join(won)
        return Seats(jax.ops.segment_sum(lists, table.party, parties), lists)


def prepare_counter(election: Election, ballot: Ballot) -> SeatCounter:
    seats = np.array([district.seats for district in election.districts], np.int32)
    return Counter(ballot.districts, seats, ballot.can_win, spell_out(election.rules), int(seats.sum()))
