"""The errors of the swing: a party's own, in a region, in its seats and along its map; a candidacy's."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.geography.swing.centre import group_means, group_numbers
from seatcast.engine.geography.swing.terrain import reach

if TYPE_CHECKING:
    from jaxtyping import Array, Float, PRNGKeyArray

    from seatcast.engine.geography.swing.layout import Layout
    from seatcast.engine.geography.swing.volatility import Volatility

# The spread of a map that nobody has seen, for single seats and between regions.
UNKNOWN_DISTRICT = 0.12
UNKNOWN_REGION = 0.06
# How far a party may have moved where no poll says, and a regional one with a party system of its own,
# beyond the polled area. For a regional party this takes the place of the error of its region.
UNPOLLED = 0.11
APART = 0.06
# A copied map has this part of the error of an unknown one.
COPIED = 0.5
LEAST_ROOT = 1e-3


@pytree
class Noise:
    """Candidacies' loadings on independent factors of unit variance."""

    reach: Float[np.ndarray, "candidacy"]
    lean: Float[np.ndarray, "candidacy"]
    own: Float[np.ndarray, "candidacy"]
    cell: np.ndarray
    cell_party: np.ndarray
    cell_place: np.ndarray
    """By cell: the first cell of the same party and region."""
    regional: Float[np.ndarray, "cell"]
    holder: Float[np.ndarray, "cell"]
    unpolled: Float[np.ndarray, "cell"]
    doubt: Float[np.ndarray, ""]

    def draw_factors(self, key: PRNGKeyArray, parties: int, draws: int) -> tuple[Array, Array, Array]:
        """Each cell's level and tilt, and the size of the errors in each draw."""
        size_key, key = jax.random.split(key)
        size = jnp.exp(self.doubt * sampling.normal(size_key, (1, draws)) - self.doubt**2 / 2)
        size, factors = jax.lax.optimization_barrier(
            (size, sampling.laplace(key, (3 * parties + len(self.regional), draws)))
        )
        party, holder, tilt, regional = jnp.split(factors, [parties, 2 * parties, 3 * parties])
        level = (
            self.regional[:, None] * regional[self.cell_place]
            + self.holder[:, None] * holder[self.cell_party]
        )
        return (
            level * size + self.unpolled[:, None] * party[self.cell_party],
            (tilt * size)[self.cell_party],
            size,
        )

    def disturb(
        self,
        key: PRNGKeyArray,
        root: Float[Array | np.ndarray, "candidacy #draw"],
        level: Float[Array, "cell draw"],
        tilt: Float[Array, "cell draw"],
        size: Float[Array, "1 draw"],
    ) -> Float[Array, "candidacy draw"]:
        """Shares, not yet adding up to 1."""
        level, tilt, size = jax.lax.optimization_barrier((level, tilt, size))
        own = sampling.laplace(key, (len(self.own), size.shape[-1])) * size
        root = root + self.reach[:, None] * level[self.cell] + self.lean[:, None] * tilt[self.cell]
        return jnp.maximum(root + self.own[:, None] * own, LEAST_ROOT * self.reach[:, None]) ** 2


def lay_noise(layout: Layout, volatility: Volatility, scale: float) -> Noise:
    district, weight = layout.district, layout.weight
    taken, root = reach(layout.share), np.sqrt(layout.share)
    unknown = np.where(layout.known, COPIED * (layout.previous == 0), 1) * volatility.magnitude[district]
    own = np.hypot(volatility.own[district], UNKNOWN_DISTRICT * unknown) * taken
    line, place = group_numbers(layout.zone, layout.party), group_numbers(layout.party, layout.region)
    regional = group_means(np.hypot(volatility.shared[district], UNKNOWN_REGION * unknown), place, weight)
    holder = (layout.first - group_means(layout.first, line, weight)) * group_means(
        volatility.holder[district], layout.cell, weight
    )
    lean = volatility.tilt * (root - group_means(root, line, weight)) * taken
    unpolled, regional = _unpolled_errors(layout, volatility, place, regional)
    _, first, cell_place = np.unique(layout.by_cell(place), return_index=True, return_inverse=True)

    def scaled(sizes: np.ndarray) -> np.ndarray:
        return (scale * sizes).astype(np.float32)

    return Noise(
        reach=taken.astype(np.float32),
        lean=scaled(lean),
        own=scaled(own),
        cell=layout.cell.astype(np.int32),
        cell_party=layout.by_cell(layout.party),
        cell_place=first[cell_place].astype(np.int32),
        regional=scaled(layout.by_cell(regional)),
        holder=scaled(layout.by_cell(holder)),
        unpolled=scaled(layout.by_cell(unpolled)),
        doubt=np.asarray(volatility.doubt, np.float32),
    )


def _unpolled_errors(
    layout: Layout, volatility: Volatility, place: np.ndarray, regional: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By candidacy: the error of its party where no poll binds it, and what then remains of its region's."""
    zones, names = layout.zones.mean.shape
    outside, votes = layout.zone == zones, layout.share * layout.weight
    usual = np.sqrt(volatility.magnitude.mean()) * np.where(outside & layout.held, APART, UNPOLLED)
    error = usual * (outside | (layout.source[layout.party] == names - 1))
    error = np.where(layout.held & ~outside, np.maximum(error, regional), error)
    at_home = np.bincount(place, votes)[place] / np.bincount(layout.party, votes).clip(1e-30)[layout.party]
    return error, regional * np.sqrt((1 - layout.held * at_home).clip(0))


def quiet_root(layout: Layout, noise: Noise) -> np.ndarray:
    """The roots whose squares, once disturbed, have the expected shares as their means."""
    shared = (noise.regional**2 + noise.holder**2 + noise.unpolled**2)[noise.cell]
    variance = noise.own**2 + noise.lean**2 + noise.reach**2 * shared
    return np.sqrt(np.maximum(layout.share - variance, layout.share / 4)).astype(np.float32)
