"""Places that vote for parties of their own, which polls of the country leave out."""

from __future__ import annotations

from dataclasses import replace

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.categories import area_districts
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Opinion, ShareSampler

# A place is apart if the polled parties had less than this part of the share that they had in the country.
APART = 0.4
# Whatever is taken from a name's share, this much of it stays.
LEAST_LEFT = 0.1


@pytree
class Elsewhere:
    """The shares of a whole area, less the votes expected in the places apart."""

    whole: ShareSampler
    apart: Float[np.ndarray, "area name 1"]

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        shares = self.whole.draw(key, draws)
        shares = jnp.maximum(shares - self.apart, LEAST_LEFT * shares)
        return shares / shares.sum(1, keepdims=True)


def set_apart(election: Election, opinion: Opinion) -> Opinion:
    """The opinion of the rest. A place squeezed into the remainder would be left to any polled party in it."""
    race, whole = resolve(election), area_districts(election, opinion)[0]
    size, region = np.zeros(len(election.districts)), race.places.region
    size[whole] = (race.places.size * race.past.has_votes)[whole]
    previous = race.past.shares(opinion.names)
    polled = 1 - previous[:, -1]
    if opinion.weights is not None or not size @ polled:
        return opinion
    least = APART * np.average(polled, weights=size)
    in_region = (np.bincount(region, size * polled) / np.bincount(region, size).clip(1e-30))[region]
    apart = (size > 0) & ((in_region < least) | (polled < least / 2))
    taken = (size * apart) @ previous / size.sum()
    elsewhere = (size * ~apart) @ previous[:, -1] / size.sum()
    # A new party may have taken the place of those that no poll asks about.
    displaced = opinion.mean[0, :-1] @ (size @ previous[:, :-1] == 0) > taken[-1] > 0.1
    if not apart.any() or taken.sum() > 0.5 or displaced:
        return opinion
    uncovered = tuple(np.flatnonzero(apart).tolist())
    if opinion.mean[0, -1] < 0.8 * taken[-1] + elsewhere / 4:
        return replace(opinion, uncovered=uncovered)
    if opinion.certain:
        return opinion
    counted = np.zeros_like(opinion.mean)
    counted[0] = taken
    mean = np.maximum(opinion.mean - counted, LEAST_LEFT * opinion.mean)
    sampler = Elsewhere(opinion.sampler, counted[..., None].astype(np.float32))
    return replace(opinion, sampler=sampler, mean=mean / mean.sum(1, keepdims=True), uncovered=uncovered)
