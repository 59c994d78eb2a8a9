"""From drawn shares to votes by candidacy.

For each draw, with π the shares of a zone and n_s the size of district s:

1. Names that the model does not place (unpolled, local or tiny ones, and the others) keep their previous map, scaled
   to their share in π. That takes u_s votes of district s.
2. The placed parties' totals v_k in each stratum are their previous votes, scaled to two margins: π in each zone, and
   Σ (n_s − u_s) in each stratum.
3. The urns fill a table V of whole votes, with Σ_k V_sk = n_s − u_s and Σ_s V_sk = v_k.
"""

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.geography.spatial.process import UrnProcess
from seatcast.engine.geography.spatial.urn import TINY, round_to_total
from seatcast.engine.geography.zones import ZoneShares
from seatcast.engine.resolved.stages import Votes

RAKING_ROUNDS = 100


@pytree
class Unplaced:
    """The candidacies that keep their previous map. Values are zero for all the rest."""

    source: Int[np.ndarray, "candidacy"]
    """The row of its share in the table of zones by names, flattened."""
    free: Float[np.ndarray, "candidacy"]
    """Its votes for each unit of that share, once those who hold their support are served."""
    holding: Float[np.ndarray, "candidacy"]
    """Its votes for each unit of the share that goes to those who hold their support."""
    zone: Int[np.ndarray, "candidacy"]
    held: Float[np.ndarray, "zone"]
    """Their previous share, together."""
    most_held: Float[np.ndarray, "zone"]
    """The largest part of the remainder that they may take."""

    def votes(self, shares: Float[Array, "zone name draw"]) -> Float[Array, "candidacy draw"]:
        held = jnp.minimum(self.held[:, None], self.most_held[:, None] * shares[:, -1])
        free = shares.at[:, -1].add(-held).reshape(-1, shares.shape[-1])
        return free[self.source] * self.free[:, None] + held[self.zone] * self.holding[:, None]


@pytree
class Strata:
    """Turns the shares of the placed parties in each zone into whole votes for each stratum."""

    source: Int[np.ndarray, "party"]
    """Each placed party's row in the opinion."""
    of_district: Int[np.ndarray, "district"]
    zone: Int[np.ndarray, "stratum"]
    previous: Float[np.ndarray, "stratum party"]
    """Previous votes, which divide a party among the strata of one zone. Zero where it does not stand."""
    raked: bool = static()
    """Whether any zone has several strata."""

    @property
    def contested(self) -> Bool[Array, "district"]:
        """Whether any placed party stands there."""
        return jnp.asarray(self.previous).any(1)[self.of_district]

    def set_aside(
        self, wanted: Float[Array, "district"], size: Int[Array, "district"], offset: Float[Array, ""]
    ) -> Int[Array, "district"]:
        """Whole votes for the names that are not placed. What a district cannot hold moves within its zone."""
        zone, most = jnp.asarray(self.zone)[self.of_district], size * self.contested

        def in_zone(values: Array) -> Array:
            return jax.ops.segment_sum(values, zone, len(size) + 1)[zone]

        fitting = jnp.minimum(wanted, most)
        excess = in_zone(wanted - fitting - (size - most))
        slack = jnp.where(excess > 0, most - fitting, fitting)
        taken = fitting + slack * jnp.clip(excess / jnp.maximum(in_zone(slack), TINY), -1, 1)
        total = jnp.minimum(jnp.round(taken.sum()).astype(np.int32), most.sum())
        return round_to_total(offset, taken, total, most) + size - most

    def totals(
        self, shares: Float[Array, "zone name"], room: Int[Array, "district"], offset: Float[Array, ""]
    ) -> Int[Array, "stratum party"]:
        sizes = jax.ops.segment_sum(room, self.of_district, len(self.zone))[:, None]
        target, stands = shares[:, self.source][self.zone], self.previous > 0

        def in_zone(split: Array) -> Array:
            return jax.ops.segment_sum(split * sizes, self.zone, len(shares))[self.zone]

        # A stratum where no party stands has no room either, so any split will do there.
        split = jnp.where(
            stands.any(1, keepdims=True), self.previous if self.raked else (target + 1e-20) * stands, 1
        )
        split /= split.sum(1, keepdims=True)
        if self.raked:
            split = jax.lax.fori_loop(
                0, RAKING_ROUNDS, lambda _, now: scale_shares(now, target, in_zone, 1), split
            )
        return jax.vmap(round_to_total, (None, 0, 0, 0))(offset, split * sizes, sizes[:, 0], sizes * stands)


@pytree
class SpatialSampler:
    zones: ZoneShares
    outside: Float[np.ndarray, "name"]
    """The shares in districts that the opinion does not cover."""
    unplaced: Unplaced
    strata: Strata
    process: UrnProcess
    parameters: Float[np.ndarray, "set parameter"]
    """Each draw takes one row, at random."""
    size: Int[np.ndarray, "district"]
    districts: Contests
    column: Int[np.ndarray, "candidacy"]
    """The placed party or group whose votes it shares."""
    part: Float[np.ndarray, "candidacy"]
    """Its part of those, or zero if it is not placed."""
    weight: Float[np.ndarray, "candidacy"]
    """How much a vote counts in the national share."""
    polled: Int[np.ndarray, "party"]
    """The row of the opinion that is its very share, or -1."""

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        tables, unplaced = jax.lax.optimization_barrier(self.tables(key, shares))
        lists = unplaced + self.part[:, None] * tables[:, self.districts.contest, self.column].T
        totals = jax.ops.segment_sum(lists * self.weight[:, None], self.districts.party, len(self.polled))
        national = jnp.where(self.polled[:, None] < 0, totals / totals.sum(0), shares[0][self.polled])
        return Votes(national, lists)

    def tables(
        self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]
    ) -> tuple[Int[Array, "draw district party"], Float[Array, "candidacy draw"]]:
        """The placed parties' votes, and everyone else's."""
        chance_key, process_key = jax.random.split(key)
        draws = shares.shape[-1]
        which, district_offset, party_offset = sampling.uniform(chance_key, (3, draws))
        outside = jnp.broadcast_to(self.outside[:, None], shares.shape[1:])
        shares = jnp.concatenate([self.zones.draw(shares), outside[None]])

        unplaced = self.unplaced.votes(shares)
        wanted = jax.ops.segment_sum(unplaced, self.districts.contest, len(self.size))
        taken = jax.vmap(self.strata.set_aside, (1, None, 0), 1)(
            wanted, jnp.asarray(self.size), district_offset
        )
        # Where no party is placed, those who stand fill the district. Elsewhere a surplus goes to the others.
        scale = taken / jnp.maximum(wanted, 1e-20)
        scale = jnp.where(self.strata.contested[:, None], jnp.minimum(scale, 1), scale)
        is_others = self.districts.real & (self.districts.party == len(self.polled) - 1)
        surplus = jnp.maximum(taken - scale * wanted, 0)
        unplaced = (
            unplaced * scale[self.districts.contest] + is_others[:, None] * surplus[self.districts.contest]
        )

        room = self.size - taken.T
        totals = jax.vmap(self.strata.totals, (2, 0, 0))(shares, room, party_offset)
        parameters = jnp.asarray(self.parameters)[(which * len(self.parameters)).astype(np.int32)]
        return self.process.draw(process_key, parameters, room, totals), unplaced
