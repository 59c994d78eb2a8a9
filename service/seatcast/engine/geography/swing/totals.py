"""The last steps of every swing: districts get their size, and the nation its shares."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.contests import Contests
from seatcast.engine.geography.tiers import Tiers, lay_tiers
from seatcast.engine.pytrees import pytree
from seatcast.engine.stages import Votes

if TYPE_CHECKING:
    from jaxtyping import Array, Bool, Float, PRNGKeyArray

    from seatcast.engine.election import Election
    from seatcast.engine.geography.swing.layout import Layout


@pytree
class Totals:
    districts: Contests
    tiers: Tiers
    size: Float[np.ndarray, "district"]
    source: np.ndarray
    """By party: its row in the opinion."""
    exact: Bool[np.ndarray, "party"]
    """Whether the party's national share is that row's, which spares it the rounding of a sum."""

    def fill_districts(self, votes: Float[Array, "candidacy draw"]) -> Float[Array, "candidacy draw"]:
        slabs = self.districts.split(jax.lax.optimization_barrier(votes))
        sizes = self.districts.split_contests(jnp.asarray(self.size))
        return self.districts.join(
            [slab * (size[:, None] / (slab.sum(0) + 1e-20)) for slab, size in zip(slabs, sizes, strict=True)]
        )

    def publish(
        self,
        key: PRNGKeyArray,
        shares: Float[Array, "area name draw"],
        parties: Float[Array, "party draw"],
        votes: Float[Array, "candidacy draw"],
    ) -> Votes:
        """`parties` holds each party's votes in all districts."""
        national = jnp.where(self.exact[:, None], shares[0][self.source], parties / parties.sum(0))
        return self.tiers.draw(key, national, votes)


def lay_totals(election: Election, layout: Layout) -> Totals:
    source = layout.source
    return Totals(
        districts=layout.ballot.districts,
        tiers=lay_tiers(election, layout.ballot),
        size=layout.size.astype(np.float32),
        source=source.astype(np.int32),
        exact=layout.zones.national & (np.bincount(source)[source] == 1),
    )
