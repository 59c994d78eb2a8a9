"""Places that vote for parties of their own, which polls of the country may leave out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.resolved.race import Race

# A place is apart if the polled parties had less than this part of the share that they had in the country.
APART = 0.4


class Apart(NamedTuple):
    districts: Bool[np.ndarray, "district"]
    taken: Float[np.ndarray, "name"]
    """Their previous votes, as shares of the whole."""
    counted: bool
    """Whether the polls' remainder is large enough to hold them."""


def find_apart(
    race: Race, whole: Sequence[int], names: Sequence[str], shares: Float[np.ndarray, "name"]
) -> Apart | None:
    """`shares` are those polled in the districts of `whole`, with the others last."""
    size, region = np.zeros(len(race.places.size)), race.places.region
    size[list(whole)] = (race.places.size * race.past.has_votes)[list(whole)]
    previous = race.past.shares(names)
    polled = 1 - previous[:, -1]
    if not size @ polled:
        return None
    least = APART * np.average(polled, weights=size)
    apart = (size > 0) & ((group_means(polled, region, size) < least) | (polled < least / 2))
    taken = (size * apart) @ previous / size.sum()
    elsewhere = (size * ~apart) @ previous[:, -1] / size.sum()
    # A new party may have taken the place of those that no poll asks about.
    displaced = shares[:-1] @ (size @ previous[:, :-1] == 0) > taken[-1] > 0.1
    if not apart.any() or taken.sum() > 0.5 or displaced:
        return None
    return Apart(apart, taken, bool(shares[-1] >= 0.8 * taken[-1] + elsewhere / 4))
