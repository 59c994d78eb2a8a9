"""Who stands in each draw, and who breaks through from nowhere."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.geography.swing.errors import leading_roots

if TYPE_CHECKING:
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.geography.swing.settings import SwingSettings

# How often a party decides for a whole region at once, as in a pact.
TOGETHER = 0.5
# One who breaks through has this many times the favourite's expected share, and then wins about this often.
BREAKTHROUGH, WINS = 1.4, 0.75
# A country's record of local winners counts as this many seats of a region's.
PRIOR_SEATS = 20
# An outsider is expected at least this far behind the favourite, in roots: about 25 points.
FAR_BEHIND = 0.25
# How often a new party turns out to be of one region, and the shares of that region that it might then have.
REGIONAL, REGIONAL_SHARES = 0.1, (0.15, 0.7)


@pytree
class Entries:
    """A uniform number decides: below `absent` it does not stand, and above `usual` it breaks through."""

    absent: Float[np.ndarray, "candidacy"]
    usual: Float[np.ndarray, "candidacy"]
    breakthrough: Float[np.ndarray, "candidacy"]
    """Its share if it does."""
    place: Int[np.ndarray, "candidacy"]
    """Its party and region."""
    together: Float[np.ndarray, "place"]
    """That one number says whether all of them stand."""
    sweeps: Float[np.ndarray, "place"]
    """That all of them break through."""

    def draw(
        self, key: PRNGKeyArray, shares: Float[Array, "candidacy draw"]
    ) -> Float[Array, "candidacy draw"]:
        own_key, place_key = jax.random.split(key)
        own, shared = (
            sampling.uniform(own_key, shares.shape),
            sampling.uniform(place_key, (len(self.together), shares.shape[1])),
        )
        shared = jnp.where(shared > 1 - self.sweeps[:, None], jnp.inf, shared / self.together[:, None])
        shared = jax.lax.optimization_barrier(shared)[self.place]
        shares = jnp.where(
            (own > self.usual[:, None]) | (shared == jnp.inf), self.breakthrough[:, None], shares
        )
        return jnp.where(jnp.where(shared < 1, shared, own) < self.absent[:, None], 0, shares)


def prepare_entries(candidacies: Candidacies, settings: SwingSettings, noise: float) -> Entries | None:
    if not noise or (not candidacies.single_seat.any() and (candidacies.chance == 1).all()):
        return None
    party, stood, votes = candidacies.party, candidacies.previous > 0, candidacies.share * candidacies.weight
    place, total = (
        distinct_rows([party, candidacies.region, stood]),
        np.bincount(party, votes).clip(1e-30)[party],
    )
    # A party that is forecast votes cannot leave the region that holds them.
    at_home = np.bincount(place, stood * votes / total)
    alone = total / np.bincount(place, candidacies.weight).clip(1e-30)[place]
    fits = (
        candidacies.new
        * candidacies.single_seat
        * (alone > REGIONAL_SHARES[0])
        * (alone < REGIONAL_SHARES[1])
    )
    sweeps = np.bincount(place, fits * votes / np.bincount(party, fits * votes).clip(1e-30)[party])
    strong = np.maximum(BREAKTHROUGH * leading_roots(candidacies) ** 2, candidacies.share) * (
        candidacies.share > 0
    )
    return Entries(
        absent=(1 - candidacies.chance).astype(np.float32),
        usual=(1 - min(noise, 1) * _breakthrough_chances(candidacies, settings)).astype(np.float32),
        breakthrough=strong.astype(np.float32),
        place=place.astype(np.int32),
        together=(TOGETHER * (1 - 2 * at_home)).clip(1e-9).astype(np.float32),
        sweeps=(min(noise, 1) * REGIONAL * sweeps).astype(np.float32),
    )


def local_winners(candidacies: Candidacies) -> Float[np.ndarray, "candidacy"]:
    """The share of the seats, in its region and country, that went last time to names with little vote elsewhere."""
    national = np.bincount(candidacies.party, candidacies.previous * candidacies.size[candidacies.district])
    local = candidacies.first & (
        candidacies.personal | (national < candidacies.size.mean())[candidacies.party]
    )
    won, seats = (np.bincount(candidacies.region, each) for each in (local, candidacies.first))
    return ((won + PRIOR_SEATS * won.sum() / max(seats.sum(), 1)) / (seats + PRIOR_SEATS))[candidacies.region]


def are_outsiders(candidacies: Candidacies) -> Bool[np.ndarray, "candidacy"]:
    far = np.sqrt(candidacies.share) < leading_roots(candidacies) - FAR_BEHIND
    return (
        far
        & candidacies.single_seat
        & (candidacies.share > 0)
        & candidacies.ballot.can_win[candidacies.party]
    )


def _breakthrough_chances(
    candidacies: Candidacies, settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    """A seat's chance is shared by someone unlisted and the outsiders that stand, the least of whom count for less."""
    unlisted = (np.array(candidacies.ballot.names) == UNLISTED)[candidacies.party]
    claim = are_outsiders(candidacies) * np.where(unlisted, 1, np.minimum(3 * np.sqrt(candidacies.share), 1))
    rate = (settings.outsider + settings.outsider_again * local_winners(candidacies)).clip(max=0.3) / WINS
    return (
        rate
        * claim
        / np.bincount(candidacies.district, claim * candidacies.chance).clip(1)[candidacies.district]
    )
