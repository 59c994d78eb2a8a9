"""Who stands in each draw, and who breaks through from nowhere."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import distinct_rows, example_rows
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
# Under STV: the quotas of one who breaks through, before scaling, and the part of newcomers' votes that such have.
BREAKTHROUGH_QUOTAS, OF_THE_FEW = 1.2, 0.5
# A country's record of local winners counts as this many seats of a region's.
PRIOR_SEATS = 20
# A party with less of the vote than this may break through as a local candidate does.
MINOR_SHARE = 0.05
# An outsider is expected at least this far behind the favourite, in roots: about 25 points.
FAR_BEHIND = 0.25
# How often a new party is of one region, for each unit of unevenness, and the shares that it might have there.
REGIONAL, REGIONAL_SHARES = 0.04, (0.15, 0.7)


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
    party: Int[np.ndarray, "place"]
    confined: Float[np.ndarray, "place"]
    """That its party is of one region only. It is of this one if the party's number lies between `home`."""
    home: Float[np.ndarray, "2 place"]

    def draw(
        self, key: PRNGKeyArray, shares: Float[Array, "candidacy draw"]
    ) -> Float[Array, "candidacy draw"]:
        own_key, *keys = jax.random.split(key, 3)
        own = sampling.rough_uniform(own_key, shares.shape)
        shared, number = (sampling.rough_uniform(each, (len(self.party), shares.shape[1])) for each in keys)
        number, (low, high) = jax.lax.optimization_barrier(number)[self.party], self.home[..., None]
        away = (number < self.confined[:, None]) & ((number < low) | (number >= high))
        shared = jax.lax.optimization_barrier(jnp.where(away, -1, shared / self.together[:, None]))[
            self.place
        ]
        shares = jnp.where(own > self.usual[:, None], self.breakthrough[:, None], shares)
        return jnp.where(jnp.where(shared < 1, shared, own) < self.absent[:, None], 0, shares)


def prepare_entries(
    candidacies: Candidacies, settings: SwingSettings, noise: float, unevenness: float
) -> Entries | None:
    personal = candidacies.single_seat | (candidacies.quota > 0)
    if not noise or (not personal.any() and (candidacies.chance == 1).all()):
        return None
    stood, votes = candidacies.previous > 0, candidacies.share * candidacies.weight
    place = distinct_rows([candidacies.party, candidacies.region, stood])
    party, line = (
        distinct_rows([candidacies.party[example_rows(place)]]),
        distinct_rows([candidacies.party, candidacies.zone]),
    )
    # A party cannot leave the region that holds the votes that it is forecast.
    at_home = np.bincount(place, stood * votes / np.bincount(line, votes).clip(1e-30)[line])
    needed = np.bincount(party[place], votes)[party] / np.bincount(place, candidacies.weight).clip(1e-30)
    free = np.bincount(place, ~(candidacies.new & candidacies.single_seat & ~candidacies.settled)) == 0
    fits = (
        free
        & (needed > REGIONAL_SHARES[0])
        & (needed < REGIONAL_SHARES[1])
        & (len(candidacies.zones.size) == 1)
    )
    chance = min(noise, 1) * REGIONAL * unevenness * fits / np.bincount(party, fits).clip(1)[party]
    end = chance.cumsum() - (chance.cumsum() - chance)[np.searchsorted(party, party)]
    strong = np.maximum(BREAKTHROUGH * leading_roots(candidacies) ** 2, candidacies.share)
    strong = np.where(candidacies.quota > 0, BREAKTHROUGH_QUOTAS * candidacies.quota, strong)
    breaks = _breakthrough_chances(candidacies, settings) + _chances_of_a_quota(candidacies)
    return Entries(
        absent=(1 - candidacies.chance).astype(np.float32),
        usual=(1 - min(noise, 1) * breaks).astype(np.float32),
        breakthrough=strong.astype(np.float32),
        place=place.astype(np.int32),
        together=(TOGETHER * (1 - 2 * at_home)).clip(1e-9).astype(np.float32),
        party=party.astype(np.int32),
        confined=(free * np.bincount(party, chance)[party]).astype(np.float32),
        home=np.array([end - chance, end], np.float32),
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


def _chances_of_a_quota(candidacies: Candidacies) -> Float[np.ndarray, "candidacy"]:
    """Under STV most new independents get next to nothing, and a few get a seat. Someone unlisted is of the others."""
    names, can_win = np.array(candidacies.ballot.names), candidacies.ballot.can_win[candidacies.party]
    others = np.bincount(candidacies.district, candidacies.share * ~can_win)[candidacies.district]
    share = np.where((names == UNLISTED)[candidacies.party], others, candidacies.share)
    new = can_win & (candidacies.quota > 0) & ~candidacies.known & (candidacies.share > 0)
    return (new * OF_THE_FEW * share / candidacies.quota.clip(1e-9)).clip(max=0.5)


def _breakthrough_chances(
    candidacies: Candidacies, settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    """A seat's chance is shared by someone unlisted and the outsiders that stand, the least of whom count for less."""
    unlisted = (np.array(candidacies.ballot.names) == UNLISTED)[candidacies.party]
    claim = are_outsiders(candidacies) * np.where(unlisted, 1, np.minimum(3 * np.sqrt(candidacies.share), 1))
    national = np.bincount(candidacies.party, candidacies.share * candidacies.weight) / candidacies.size.sum()
    local = settings.outsider_again * local_winners(candidacies)
    chance = 0 * claim
    for rate, claims in (
        (settings.outsider, claim),
        (local, claim * (national < MINOR_SHARE)[candidacies.party]),
    ):
        chance += (
            rate
            * claims
            / np.bincount(candidacies.district, claims * candidacies.chance).clip(1)[candidacies.district]
        )
    return (chance / WINS).clip(max=0.5)
