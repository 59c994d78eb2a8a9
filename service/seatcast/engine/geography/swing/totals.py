"""The last steps of every swing: districts get their size, and the nation its shares."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.contests import Contests
from seatcast.engine.geography.tiers import Tiers, lay_tiers
from seatcast.engine.pytrees import pytree
from seatcast.engine.reductions import total
from seatcast.engine.stages import Votes

if TYPE_CHECKING:
    from jaxtyping import Array, Bool, Float, PRNGKeyArray

    from seatcast.engine.ballot import Ballot
    from seatcast.engine.election import Election


@pytree
class Totals:
    districts: Contests
    tiers: Tiers
    size: Float[np.ndarray, "district"]
    place: np.ndarray
    """By candidacy: its district's position in `districts.order`."""
    source: np.ndarray
    """By party: its row in the opinion."""
    exact: Bool[np.ndarray, "party"]
    """Whether the party's national share is that row's, which spares it the rounding of a sum."""

    def fill_districts(self, votes: Float[Array, "candidacy draw"]) -> Float[Array, "candidacy draw"]:
        votes = jax.lax.optimization_barrier(votes)
        sums = jnp.concatenate([total(slab) for slab in self.districts.split(votes)])
        scale = jnp.asarray(self.size)[self.districts.order, None] / (sums + 1e-20)
        return votes * jax.lax.optimization_barrier(scale)[self.place]

    def publish(
        self,
        key: PRNGKeyArray,
        shares: Float[Array, "area name draw"],
        parties: Float[Array, "party draw"],
        votes: Float[Array, "candidacy draw"],
    ) -> Votes:
        """`parties` holds each party's votes in all districts."""
        national = jnp.where(self.exact[:, None], shares[0][self.source], parties / total(parties))
        return self.tiers.draw(key, national, votes)


def lay_totals(
    election: Election, ballot: Ballot, size: np.ndarray, source: np.ndarray | None = None
) -> Totals:
    """`source` is given where the opinion's shares are the nation's."""
    districts, rows = ballot.districts, np.zeros(len(ballot.names), int) if source is None else source
    return Totals(
        districts=districts,
        tiers=lay_tiers(election, ballot),
        size=size.astype(np.float32),
        place=districts.order.argsort()[districts.contest].astype(np.int32),
        source=rows.astype(np.int32),
        exact=(np.bincount(rows)[rows] == 1) & (source is not None),
    )
