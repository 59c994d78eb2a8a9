"""Where no regions are given, the parts of a country that its regional parties mark out."""

from collections.abc import Iterable

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int

# A party is regional if it stood in at least so many districts, and under half, with this mean share.
LEAST_DISTRICTS, LEAST_SHARE = 3, 0.1


def find_territories(
    shares: Iterable[Float[np.ndarray, "district"]], districts: int
) -> Int[np.ndarray, "district"]:
    """From each name's previous shares. Parties whose districts overlap share a territory, and the rest is one."""
    territory = np.zeros(districts, int)
    for share in shares:
        stood = share > 0
        if LEAST_DISTRICTS <= stood.sum() < districts / 2 and share[stood].mean() >= LEAST_SHARE:
            met = territory[stood]
            territory[stood | np.isin(territory, met[met > 0])] = territory.max() + 1
    return np.unique(territory, return_inverse=True)[1]
