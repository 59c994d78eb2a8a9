"""The last steps of every swing: districts get their size, and the nation its shares."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int
from seatcast.engine.resolved.stages import Votes

if TYPE_CHECKING:
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.resolved.ballot import Ballot


@pytree
class Totals:
    districts: Contests
    size: Float[np.ndarray, "district"]
    place: Int[np.ndarray, "candidacy"]
    """Its district's position in `districts.order`."""
    source: Int[np.ndarray, "party"]
    """Its row in the opinion."""
    exact: Bool[np.ndarray, "party"]
    """Whether the party's national share is that row's, which spares it the rounding of a sum."""
    pooled: Float[np.ndarray, "party"]
    """The part of the others' votes that goes back to the party in the national shares."""

    def fill_districts(self, votes: Float[Array, "candidacy draw"]) -> Float[Array, "candidacy draw"]:
        votes = jax.lax.optimization_barrier(votes)
        sums = jnp.concatenate([total(slab) for slab in self.districts.split(votes)])
        scale = jnp.asarray(self.size)[self.districts.order, None] / (sums + 1e-20)
        return votes * jax.lax.optimization_barrier(scale)[self.place]

    def publish(
        self,
        shares: Float[Array, "area name draw"],
        parties: Float[Array, "party draw"],
        votes: Float[Array, "candidacy draw"],
        counted: Float[np.ndarray, "party 1"] | float = 0,
    ) -> Votes:
        """`parties` holds each party's drawn votes in all districts, and `counted` those already counted."""
        parties += self.pooled[:, None] * parties[-1] + counted
        given, parties = shares[0][self.source] * self.exact[:, None], parties * ~self.exact[:, None]
        national = given + parties * (jnp.maximum(1 - total(given), 0) / (total(parties) + 1e-20))
        return Votes(national, votes)


def prepare_totals(
    ballot: Ballot,
    size: Float[np.ndarray, "district"],
    candidacies: Candidacies,
    national: bool,
) -> Totals:
    """With `national`, the ballot is that of the candidacies, and the opinion's shares are the nation's."""
    districts, source = ballot.districts, candidacies.source if national else np.zeros(len(ballot.names), int)
    pooled = np.array([candidacies.pooled.get(name, 0) for name in ballot.names], np.float32)
    pooled[-1] = -pooled.sum()
    return Totals(
        districts=districts,
        size=size.astype(np.float32),
        place=districts.order.argsort()[districts.contest].astype(np.int32),
        source=source.astype(np.int32),
        exact=national & (np.bincount(source)[source] == 1),
        pooled=pooled,
    )
