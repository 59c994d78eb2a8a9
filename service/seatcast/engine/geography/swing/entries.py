"""Who stands in each draw, and who breaks through from nowhere."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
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
# A party with less of the vote than this may break through in a seat as a local candidate does.
MINOR_SHARE = 0.05


@pytree
class Entries:
    """One uniform number decides: below `absent` it does not stand, and above `usual` it breaks through."""

    absent: Float[np.ndarray, "candidacy"]
    usual: Float[np.ndarray, "candidacy"]
    breakthrough: Float[np.ndarray, "candidacy"]
    place: Int[np.ndarray, "candidacy"]
    places: int = static()

    def draw(
        self, key: PRNGKeyArray, shares: Float[Array, "candidacy draw"]
    ) -> Float[Array, "candidacy draw"]:
        own_key, place_key = jax.random.split(key)
        own = sampling.uniform(own_key, shares.shape)
        shared = jax.lax.optimization_barrier(
            sampling.uniform(place_key, (self.places, shares.shape[1])) / TOGETHER
        )
        shared = shared[self.place]
        shares = jnp.where(own > self.usual[:, None], self.breakthrough[:, None], shares)
        return jnp.where(jnp.where(shared < 1, shared, own) < self.absent[:, None], 0, shares)


def prepare_entries(candidacies: Candidacies, settings: SwingSettings, noise: float) -> Entries | None:
    chance = breakthrough_chances(candidacies, settings) * min(noise, 1)
    if not chance.any() and (candidacies.chance == 1).all():
        return None
    place = distinct_rows([candidacies.party, candidacies.region])
    return Entries(
        absent=(1 - candidacies.chance).astype(np.float32),
        usual=(1 - chance).astype(np.float32),
        breakthrough=np.maximum(BREAKTHROUGH * leading_roots(candidacies) ** 2, candidacies.share).astype(
            np.float32
        ),
        place=place.astype(np.int32),
        places=int(place.max()) + 1,
    )


def local_winners(candidacies: Candidacies) -> Float[np.ndarray, "candidacy"]:
    """The share of the seats, in its region and country, that went last time to names with little vote elsewhere."""
    national = np.bincount(candidacies.party, candidacies.previous * candidacies.size[candidacies.district])
    local = candidacies.first & (
        candidacies.personal | (national < candidacies.size.mean())[candidacies.party]
    )
    won, seats = (np.bincount(candidacies.region, each) for each in (local, candidacies.first))
    return ((won + PRIOR_SEATS * won.sum() / max(seats.sum(), 1)) / (seats + PRIOR_SEATS))[candidacies.region]


def breakthrough_chances(candidacies: Candidacies, settings: SwingSettings) -> Float[np.ndarray, "candidacy"]:
    """A seat's chance is shared by someone unlisted and the minor names that stand."""
    party, district, ballot = candidacies.party, candidacies.district, candidacies.ballot
    national = np.bincount(party, candidacies.share * candidacies.weight)[party] / candidacies.size.sum()
    unlisted = np.array(ballot.names)[party] == UNLISTED
    minor = ballot.can_win[party] & (candidacies.share > 0) & (national < MINOR_SHARE) & ~candidacies.first
    claim = np.where(unlisted, 1, minor * np.minimum(np.sqrt(candidacies.share) * 3, 1))
    rate = (settings.outsider + settings.outsider_again * local_winners(candidacies)).clip(max=0.3) / WINS
    return (
        candidacies.single_seat
        * rate
        * claim
        / np.bincount(district, claim * candidacies.chance).clip(1)[district]
    )
