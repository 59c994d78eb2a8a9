"""From drawn shares to votes by candidacy.

Names that the model does not place (unpolled, local or tiny ones, and the others) keep their previous map,
scaled to their drawn share. The model fills what they leave of each district.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.geography.spatial.process import Process
from seatcast.engine.geography.spatial.urn import TINY, whole
from seatcast.engine.geography.tiers import Tiers
from seatcast.engine.geography.zones import ZoneShares
from seatcast.engine.resolved.stages import Votes

if TYPE_CHECKING:
    from jaxtyping import Array, Float, Int, PRNGKeyArray

RAKING_ROUNDS = 100


@pytree
class Kept:
    """The candidacies that keep their previous map. Arrays are by candidacy, and zero for all the rest."""

    source: np.ndarray
    """The row of its share in the table of zones by names, flattened."""
    free: np.ndarray
    """Its votes for each unit of that share, once those who hold their support are served."""
    holding: np.ndarray
    """Its votes for each unit of the share that goes to those who hold their support."""
    zone: np.ndarray
    held: np.ndarray
    """By zone: their previous share, together."""
    most_held: np.ndarray
    """By zone: the largest part of the remainder that they may take."""

    def votes(self, shares: Float[Array, "zone name draw"]) -> Float[Array, "candidacy draw"]:
        held = jnp.minimum(self.held[:, None], self.most_held[:, None] * shares[:, -1])
        free = shares.at[:, -1].add(-held).reshape(-1, shares.shape[-1])
        return free[self.source] * self.free[:, None] + held[self.zone] * self.holding[:, None]


@pytree
class Pools:
    """Turns the shares of the placed parties in each zone into whole votes for each cell."""

    source: np.ndarray
    """By placed party: its row in the opinion."""
    cell_of: np.ndarray
    """By district."""
    zone_of: np.ndarray
    """By cell."""
    start: Float[np.ndarray, "cell party"]
    """Previous votes, which divide a party among the cells of one zone. Zero where it does not stand."""
    raked: bool = static()
    """Whether any zone has several cells."""

    @property
    def contested(self) -> Array:
        """By district: whether any placed party stands there."""
        return jnp.asarray(self.start).any(1)[self.cell_of]

    def set_aside(
        self, wanted: Float[Array, " district"], size: Int[Array, " district"], offset: Float[Array, ""]
    ) -> Int[Array, " district"]:
        """Whole votes for the names that are not placed. What a district cannot hold moves within its zone."""
        zone, most = jnp.asarray(self.zone_of)[self.cell_of], size * self.contested

        def in_zone(values: Array) -> Array:
            return jax.ops.segment_sum(values, zone, len(size) + 1)[zone]

        fitting = jnp.minimum(wanted, most)
        excess = in_zone(wanted - fitting - (size - most))
        slack = jnp.where(excess > 0, most - fitting, fitting)
        taken = fitting + slack * jnp.clip(excess / jnp.maximum(in_zone(slack), TINY), -1, 1)
        total = jnp.minimum(jnp.round(taken.sum()).astype(np.int32), most.sum())
        return whole(offset, taken, total, most) + size - most

    def totals(
        self, shares: Float[Array, "zone name"], room: Int[Array, " district"], offset: Float[Array, ""]
    ) -> Int[Array, "cell party"]:
        sizes = jax.ops.segment_sum(room, self.cell_of, len(self.zone_of))
        wanted = shares[:, self.source] + 1e-20

        def fill_cells(votes: Array) -> Array:
            return votes / jnp.maximum(votes.sum(1, keepdims=True), 1e-30) * sizes[:, None]

        def rake(_: int, votes: Array) -> Array:
            summed = jax.ops.segment_sum(votes, self.zone_of, len(wanted))
            return fill_cells(votes / jnp.maximum(summed, TINY)[self.zone_of] * wanted[self.zone_of])

        if self.raked:
            votes = jax.lax.fori_loop(0, RAKING_ROUNDS, rake, fill_cells(jnp.asarray(self.start)))
        else:
            votes = fill_cells(wanted[self.zone_of] * (self.start > 0))
        most = sizes[:, None] * (self.start > 0)
        return jax.vmap(whole, (None, 0, 0, 0))(offset, votes, sizes, most)


@pytree
class SpatialSampler:
    zones: ZoneShares
    outside: Float[np.ndarray, " name"]
    """The shares in districts that the opinion does not cover."""
    kept: Kept
    pools: Pools
    process: Process
    parameters: Float[np.ndarray, "set parameter"]
    """Each draw takes one row, at random."""
    size: np.ndarray
    """By district."""
    districts: Contests
    column: np.ndarray
    """By candidacy: the placed party or group whose votes it shares."""
    part: np.ndarray
    """By candidacy: its part of those, or zero if it is not placed."""
    weight: np.ndarray
    """By candidacy: how much a vote counts in the national share."""
    polled: np.ndarray
    """By name on the ballot: the row of the opinion that is its very share, or -1."""
    tiers: Tiers

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        table_key, tier_key = jax.random.split(key)
        tables, kept = jax.lax.optimization_barrier(self.tables(table_key, shares))
        lists = kept + self.part[:, None] * tables[:, self.districts.contest, self.column].T
        totals = jax.ops.segment_sum(lists * self.weight[:, None], self.districts.party, len(self.polled))
        national = jnp.where(self.polled[:, None] < 0, totals / totals.sum(0), shares[0][self.polled])
        return self.tiers.draw(tier_key, national, lists)

    def tables(
        self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]
    ) -> tuple[Int[Array, "draw district party"], Float[Array, "candidacy draw"]]:
        """The placed parties' votes, and everyone else's."""
        chance_key, process_key = jax.random.split(key)
        draws = shares.shape[-1]
        which, district_offset, party_offset = sampling.uniform(chance_key, (3, draws))
        outside = jnp.broadcast_to(self.outside[:, None], shares.shape[1:])
        shares = jnp.concatenate([self.zones.draw(shares), outside[None]])

        kept = self.kept.votes(shares)
        wanted = jax.ops.segment_sum(kept, self.districts.contest, len(self.size))
        taken = jax.vmap(self.pools.set_aside, (1, None, 0), 1)(
            wanted, jnp.asarray(self.size), district_offset
        )
        # Where no party is placed, those who stand fill the district. Elsewhere a surplus goes to the others.
        scale = taken / jnp.maximum(wanted, 1e-20)
        scale = jnp.where(self.pools.contested[:, None], jnp.minimum(scale, 1), scale)
        is_others = self.districts.real & (self.districts.party == len(self.polled) - 1)
        surplus = jnp.maximum(taken - scale * wanted, 0)
        kept = kept * scale[self.districts.contest] + is_others[:, None] * surplus[self.districts.contest]

        room = self.size - taken.T
        totals = jax.vmap(self.pools.totals, (2, 0, 0))(shares, room, party_offset)
        parameters = jnp.asarray(self.parameters)[(which * len(self.parameters)).astype(np.int32)]
        return self.process.draw(process_key, parameters, room, totals), kept
