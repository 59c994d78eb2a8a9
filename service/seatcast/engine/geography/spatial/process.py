"""Runs a model's urns over a whole country, vmapped over simulations.

A *stratum* is a set of districts that share one pool of votes. Most elections are one stratum. More are needed
where parties stand only in some regions, or where the opinion model gives areas shares of their own.

A party may leave a few districts of a stratum out. The urns fill them as any other; its votes there are then taken
away, and the table is scaled back to its margins.
"""

from functools import partial
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.contests import Contests, bucket_contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.geography.spatial.community import fill_by_community
from seatcast.engine.geography.spatial.concentration import fill_by_concentration
from seatcast.engine.geography.spatial.polarization import fill_by_polarization
from seatcast.engine.geography.spatial.urn import TINY, round_to_total

SpatialType = Literal["polarization", "community", "concentration"]
BLOCK = 64
"""Simulations that run side by side."""
RAKING_ROUNDS = 30


@pytree
class UrnProcess:
    strata: Contests
    """The strata in buckets of like size. Where a contest has parties, a stratum has districts."""
    kind: SpatialType = static()
    batch: int = static()
    doublings: int = static()
    """No district is larger than 2 to this power."""
    stratum: Int[np.ndarray, "district"]
    stands: Bool[np.ndarray, "district party"] | None
    """None if every party stands in all the districts of its strata."""

    def draw(
        self,
        key: PRNGKeyArray,
        parameters: Float[Array, "draw parameter"],
        sizes: Int[Array, "draw district"],
        totals: Int[Array, "draw stratum party"],
    ) -> Int[Array, "draw district party"]:
        """Tables that meet `sizes` and `totals` exactly; with gaps in `stands`, the totals as nearly as they can.

        The parameters are gamma (once, or for each district), alpha and beta, or eta for each party.
        """
        return jax.vmap(self._fill)(jax.random.split(key, len(sizes)), parameters, sizes, totals)

    def _fill(self, key: PRNGKeyArray, parameters: Array, sizes: Array, totals: Array) -> Array:
        # Padding points one past the last district, which holds nobody.
        sizes = jnp.append(sizes, 0)
        table = jnp.zeros((len(sizes), totals.shape[1]), np.int32)
        keys = jax.random.split(key, len(totals))
        fill_strata = jax.vmap(partial(self._fill_stratum, parameters, sizes))
        first = 0
        for members in self.strata.split(jnp.asarray(self.strata.party)):
            strata = jnp.asarray(self.strata.order)[first : (first := first + members.shape[1])]
            districts, rows = fill_strata(keys[strata], members.T, totals[strata])
            table = table.at[districts].set(rows)
        return table[:-1] if self.stands is None else self._withdraw(key, table[:-1], totals)

    def _withdraw(self, key: PRNGKeyArray, table: Array, totals: Array) -> Array:
        sizes, stands = table.sum(1, keepdims=True), jnp.asarray(self.stands)

        def in_stratum(shares: Array) -> Array:
            return total_by(shares * sizes, self.stratum, len(totals))[self.stratum]

        # The urns may have left a party nothing where it stands, and nothing cannot be scaled.
        shares, target = (table + 1.0) * stands + TINY, totals[self.stratum].astype(np.float32)
        shares /= shares.sum(1, keepdims=True)
        shares = jax.lax.fori_loop(
            0,
            RAKING_ROUNDS,
            lambda _, now: scale_shares(now, target, in_stratum, 1) * stands + TINY,
            shares,
        )
        offsets = sampling.uniform(jax.random.fold_in(key, len(totals)), (len(table),))
        return jax.vmap(round_to_total)(offsets, shares * sizes, sizes[:, 0], sizes * stands)

    def _fill_stratum(
        self, parameters: Array, sizes: Array, key: PRNGKeyArray, districts: Array, totals: Array
    ) -> tuple[Array, Array]:
        if len(districts) == 1 or len(totals) == 1:
            return districts, jnp.minimum(sizes[districts, None], totals)
        if self.kind == "concentration":
            rows = fill_by_concentration(key, parameters, sizes[districts], totals, doublings=self.doublings)
            return districts, rows
        # The last districts take whatever is left, so which come last must be a matter of chance.
        order_key, key = jax.random.split(key)
        districts = districts[jnp.argsort(sampling.bits(order_key, districts.shape))]
        if self.kind == "community":
            return districts, fill_by_community(key, parameters[0], parameters[1], sizes[districts], totals)
        gamma = parameters[jnp.minimum(districts, len(parameters) - 1)]
        return districts, fill_by_polarization(
            key, gamma, sizes[districts], totals, doublings=self.doublings, batch=self.batch
        )


def prepare_process(
    kind: SpatialType,
    sizes: Int[np.ndarray, "district"],
    stratum: Int[np.ndarray, "district"],
    batch: int = 1,
    stands: Bool[np.ndarray, "district party"] | None = None,
) -> UrnProcess:
    members = [dict.fromkeys(np.flatnonzero(stratum == at).tolist(), 0) for at in range(stratum.max() + 1)]
    # An even number, so that elections of like size share a compiled kernel.
    doublings = 0 if kind == "community" else (int(sizes.max()).bit_length() + 1) // 2 * 2
    if stands is not None and distinct_rows([stratum, *stands.T.astype(int)]).max() == stratum.max():
        stands = None
    strata = bucket_contests(members, others=len(sizes))
    return UrnProcess(strata, kind, batch, doublings, stratum.astype(np.int32), stands)
