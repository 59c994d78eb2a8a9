"""The stage that turns first preferences into seats: it draws the transfers, counts, and heeds later results."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import highest, total, total_by
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.counting.transfers.kernel import (
    TINY,
    Field,
    Mask,
    Slab,
    Table,
    count_ranked,
    count_second_round,
    elected_from,
    most,
)
from seatcast.engine.counting.transfers.qualifying import Qualifying
from seatcast.engine.counting.transfers.table import DIRECTIONS, Transfers
from seatcast.engine.declared.rule import Method
from seatcast.engine.resolved.stages import Deciding, Seats, Votes

# Of a finalist's share: how far the votes counted first lie from the rest, and a forecast from the result.
ORDER_SD, FORECAST_SD = 0.06, 0.03
LEAST_LEAD = 1.001
# Without whole votes, a quota is just over its share, as a rounded one is.
JUST_OVER = 1 + 2e-5


@pytree
class Slates:
    """Running mates share out what their party has beyond the votes counted."""

    mates: Int[np.ndarray, "mate width district"]
    """The slots of the whole slate, flat. The rest are one past the end."""
    weight: Float[np.ndarray, "width district 1"]
    scatter: Float[np.ndarray, "width district 1"]
    counted: Float[np.ndarray, "width district 1"]
    of_slate: Float[np.ndarray, "width district 1"]

    def split(self, key: PRNGKeyArray, votes: Slab, noise: Any) -> Slab:
        weights = self.weight * jnp.exp(noise * self.scatter * sampling.normal(key, votes.shape))
        flat = jnp.concatenate([weights.reshape(-1, votes.shape[-1]), jnp.zeros_like(weights[0, :1])])
        flat = lax.optimization_barrier(flat)
        part = flat[:-1].reshape(votes.shape) / (sum(flat[mates] for mates in self.mates) + TINY)
        return self.counted + jnp.maximum(votes - self.of_slate, 0) * part


@pytree
class Known:
    """What results beyond first preferences have settled."""

    called: Bool[np.ndarray, "width district 1"]
    finalists: Bool[np.ndarray, "width district 1"]
    """Nobody, where they are not known."""
    share: Float[np.ndarray, "width district 1"]
    """Of the finalists' votes so far."""
    counted: Float[np.ndarray, "district 1"]
    resumed: Float[np.ndarray, "width district 1"]
    """The votes after the latest count that is complete, if any."""

    def blend(self, key: PRNGKeyArray, votes: Slab, order: Slab) -> Slab:
        """Each draw is moved by what it gets wrong about the votes so far. `order` is its party's standard error."""
        size, out = total(votes) + TINY, 1 - self.counted
        drawn = votes / size
        order = ORDER_SD * (order + sampling.normal(key, votes.shape))
        order -= total(order * self.finalists) / jnp.maximum(total(jnp.asarray(self.finalists)), 1)
        gain = FORECAST_SD**2 / (FORECAST_SD**2 + (out * ORDER_SD) ** 2)
        share = jnp.maximum(drawn + gain * (self.share - drawn - out * order), self.counted * self.share)
        return jnp.where(
            self.counted > 0, jnp.where(out > 0, share, self.share) * self.finalists * size, votes
        )


@pytree
class Bucket:
    """Districts with a like number of runners."""

    candidacy: Int[np.ndarray, "width district"]
    real: Bool[np.ndarray, "width district 1"]
    kind: Int[np.ndarray, "width district"]
    party: Int[np.ndarray, "width district 1"]
    loose: Int[np.ndarray, "pile district"]
    """The candidacies that cannot win."""
    is_loose: Bool[np.ndarray, "pile district 1"]
    seats: Int[np.ndarray, "district 1"]
    slates: Slates | None
    qualifying: Qualifying | None
    known: Known | None


class Counted(NamedTuple):
    first: Slab
    deciding: Slab
    finalists: Mask
    elected: Mask
    winner: Int[Array, "district draw"]
    steps: Float[Array, "step width district"]
    """The first draw's votes after each step."""


@pytree
class TransferCounter:
    method: Method = static()
    most_seats: int = static()
    names: int = static()
    whole_votes: bool = static()
    single_seats: bool = static()
    """Whether any district has one, and so a deciding round."""
    transfers: Transfers
    buckets: tuple[Bucket, ...]
    power: Float[np.ndarray, ""]
    national: Float[np.ndarray, ""]
    """Multiplies the table's error."""
    local: Float[np.ndarray, ""]
    chance: Float[np.ndarray, ""]
    """1, or 0 for a count in which slates and turnout are as expected."""
    place: Int[np.ndarray, "district"]
    """Its position, bucket after bucket."""
    party: Int[np.ndarray, "candidacy"]
    slots: Int[np.ndarray, "mate candidacy"]
    """Those of its runners, flat and bucket after bucket. The rest are one past the end."""
    candidates: Int[np.ndarray, "candidate"] | None
    """The slots of the runners who have names."""

    def count(self, key: PRNGKeyArray, votes: Votes) -> Seats:
        table_key, key = jax.random.split(key, 2)
        errors = self.national * sampling.normal(table_key, (DIRECTIONS, votes.lists.shape[-1]))
        counts = self.count_with(key, lax.optimization_barrier(errors), votes.lists)

        def flat(slabs: list[Array]) -> Array:
            rows = [slab.reshape(-1, slab.shape[-1]) for slab in slabs]
            return lax.optimization_barrier(jnp.concatenate([*rows, jnp.zeros_like(rows[0][:1])]))

        def by_candidacy(values: Array, dtype: type) -> Array:
            return sum(values[slots].astype(dtype) for slots in self.slots)  # type: ignore[return-value]

        elected = flat([one.elected for one in counts])
        seats = lax.optimization_barrier(by_candidacy(elected, np.int32))
        return Seats(
            parties=total_by(seats, self.party, self.names),
            lists=seats,
            candidates=None if self.candidates is None else elected[self.candidates],
            winners=jnp.concatenate([one.winner for one in counts])[self.place],
            deciding=Deciding(
                by_candidacy(flat([one.deciding for one in counts]), np.float32),
                by_candidacy(flat([one.finalists for one in counts]), np.int8) > 0,
            )
            if self.single_seats
            else None,
        )

    def count_with(
        self, key: PRNGKeyArray, errors: Float[Array, "direction draw"], lists: Float[Array, "candidacy draw"]
    ) -> list[Counted]:
        """By bucket, with these errors in the table."""
        table, (shared_key, *keys) = (
            self.transfers.table(errors),
            jax.random.split(key, len(self.buckets) + 1),
        )
        shared = lax.optimization_barrier(self.chance * sampling.normal(shared_key, table.shape[1:]))
        buckets = jax.tree.map(jnp.asarray, self.buckets)
        return [self._count(key, one, table, shared, lists) for key, one in zip(keys, buckets, strict=True)]

    def _count(self, key: PRNGKeyArray, bucket: Any, table: Table, shared: Array, lists: Array) -> Counted:
        """`shared` has standard errors that all districts share: one for each kind, and last the turnout's."""
        slate_key, pull_key, lot_key, pact_key, order_key = jax.random.split(key, 5)
        barrier, known, second_round = lax.optimization_barrier, bucket.known, bucket.qualifying is not None
        first = lists[bucket.candidacy] * bucket.real
        first = barrier(bucket.slates.split(slate_key, first, self.chance) if bucket.slates else first)
        loose = total(lists[bucket.loose] * bucket.is_loose)
        share = barrier((total(first) + loose + TINY) / (bucket.seats + 1))
        # Whoever is called or known to be a finalist stands, whatever this draw says.
        first = jnp.maximum(first, 1e-6 * share * (known.called | known.finalists)) if known else first
        local = self.local * sampling.laplace(pull_key, (bucket.kind.size, first.shape[-1])).reshape(
            first.shape
        )
        pull = jnp.exp(self.power * jnp.log(first / share + 1e-6) + (0 if second_round else local))
        lots = (sampling.bits(lot_key, loose.shape) >> 8).astype(np.int32)
        field = barrier(Field(first, pull, bucket.kind, loose, lots))

        if bucket.qualifying is not None:
            finalists = bucket.qualifying.finalists(pact_key, field, shared[-1])
            if known:
                finalists = jnp.where(highest(known.finalists), known.finalists, finalists)
                leader = most(first, lots)
                finalists |= (
                    ~highest(known.finalists) & highest(known.called & ~leader) & (known.called | leader)
                )
                finalists |= known.called & highest(finalists)
            finalists = barrier(finalists)
            votes = count_second_round(table, field, finalists) * jnp.exp(local)
            votes = barrier(jnp.where(highest(finalists), votes, first))
            steps = votes[None, ..., 0]
        else:
            votes, steps = self._count_ranked(table, bucket, field, share)
            finalists = (votes > 0) & (bucket.seats == 1)
        if known:
            votes = known.blend(order_key, votes, shared[bucket.kind])
            ahead = LEAST_LEAD * highest(votes * ~known.called)
            behind = known.called & (bucket.seats == 1) & (votes * LEAST_LEAD <= ahead)
            votes = barrier(jnp.where(behind, ahead, votes))
        if self.method.fills_one_seat:
            elected = leads = barrier(most(votes, lots) & (bucket.seats > 0))
        else:
            elected = barrier(elected_from(votes, lots, bucket.seats, known and known.called))
            votes = jnp.where(bucket.seats == 1, votes, first)
            of_party = lists[bucket.candidacy] * bucket.real
            leads = jnp.where(bucket.seats == 1, elected, most(of_party, lots))
        return Counted(first, votes, finalists, elected, highest(jnp.where(leads, bucket.party, -1)), steps)

    def _count_ranked(self, table: Table, bucket: Any, field: Field, share: Array) -> tuple[Slab, Array]:
        known, votes, quota = bucket.known, field.first, None
        if not self.method.fills_one_seat:
            quota = jnp.floor(share) + 1 if self.whole_votes else share * JUST_OVER
            quota = jnp.where(bucket.seats == 1, np.inf, quota)
        if known:
            resumes = highest(known.resumed) > 0
            votes, field = (
                jnp.where(resumes, known.resumed, votes),
                field._replace(loose=field.loose * ~resumes),
            )
        safe = known and known.called | known.finalists
        exhausts = self.method.ranking.surplus == "all-papers"
        return count_ranked(table, field, votes, bucket.seats, quota, safe, exhausts)
