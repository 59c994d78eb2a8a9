"""The kernel of election night: the votes counted, plus a draw of those still to come."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import highest
from seatcast.engine.geography.swing.noise import LEAST_ROOT
from seatcast.engine.geography.swing.totals import Totals
from seatcast.engine.resolved.stages import Votes

if TYPE_CHECKING:
    from jaxtyping import Array, Bool, Float, PRNGKeyArray

# The SD of the log of a district's uncounted votes, and of the log of the size of all errors.
TURNOUT = 0.06
DOUBT = 0.2
# A called candidate leads by at least this ratio.
CALLED_LEAD = 1.001


@pytree
class Night:
    """Opinion is among the factors, so the shares that `draw` is given go unused."""

    totals: Totals
    """Its sizes are the votes still to come."""
    bank: Float[np.ndarray, "bank row"]
    row: np.ndarray
    loading: Float[np.ndarray, "term candidacy"]
    root: Float[np.ndarray, "candidacy"]
    own: Float[np.ndarray, "candidacy"]
    chance: Float[np.ndarray, "candidacy"]
    counted: Float[np.ndarray, "candidacy"]
    called: Bool[np.ndarray, "candidacy"]
    by_party: Float[np.ndarray, "party"]
    """The counted votes under their own names, even where a district has them among the others."""

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        bank_key, size_key, own_key, stand_key, tier_key = jax.random.split(key, 5)
        districts, draws = self.totals.districts, shares.shape[-1]
        normals = sampling.normal(size_key, (1 + len(self.totals.size), draws))
        size, turnout = jnp.exp(DOUBT * normals[:1]), jnp.exp(TURNOUT * normals[1:])
        # The mean of two draws, rescaled, is a new draw of the same Gaussian.
        pair = jnp.asarray(self.bank)[sampling.bits(bank_key, (2, draws)) % len(self.bank)]
        rows, size, turnout = jax.lax.optimization_barrier(
            ((pair[0] + pair[1]).T * size / 2**0.5, size, turnout)
        )

        shape = (len(self.root), draws)
        root = self.root[:, None] + self.own[:, None] * size * sampling.laplace(own_key, shape)
        for row, loading in zip(self.row, self.loading, strict=True):
            root += loading[:, None] * rows[row]
        stands = sampling.uniform(stand_key, shape) < self.chance[:, None]
        coming = self.totals.fill_districts(jnp.where(stands, jnp.maximum(root, LEAST_ROOT) ** 2, 0))
        votes = jax.lax.optimization_barrier(self.counted[:, None] + coming * turnout[districts.contest])
        votes = districts.join(
            [
                jnp.where(called[..., None], jnp.maximum(slab, CALLED_LEAD * best_rival), slab)
                for slab, called in zip(
                    districts.split(votes), districts.split(jnp.asarray(self.called)), strict=True
                )
                for best_rival in [highest(jnp.where(called[..., None], 0, slab))]
            ]
        )
        parties = jax.ops.segment_sum(votes - self.counted[:, None], districts.party, len(self.by_party))
        return self.totals.publish(tier_key, shares, parties, votes, self.by_party[:, None])
