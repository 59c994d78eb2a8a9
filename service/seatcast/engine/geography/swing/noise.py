"""The errors of the swing: of a party, of a party in a region, of its map's slope, and of each candidacy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine import sampling
from seatcast.engine.geography.swing.centre import group_means, group_numbers
from seatcast.engine.geography.swing.volatility import reach
from seatcast.engine.pytrees import pytree

if TYPE_CHECKING:
    from jaxtyping import Array, Float, PRNGKeyArray

    from seatcast.engine.geography.swing.layout import Layout
    from seatcast.engine.geography.swing.volatility import Volatility

# The spread of a map that nobody has seen, for single seats and between regions.
UNKNOWN_DISTRICT = 0.12
UNKNOWN_REGION = 0.06
# How far a party may have moved, where no poll says.
UNPOLLED = 0.08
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
    regional: Float[np.ndarray, "cell"]
    unpolled: Float[np.ndarray, "cell"]
    doubt: Float[np.ndarray, ""]

    def draw_factors(self, key: PRNGKeyArray, parties: int, draws: int) -> tuple[Array, Array, Array]:
        """Each cell's level and tilt, and the size of the errors in each draw."""
        cells = len(self.regional)
        normals = jax.lax.optimization_barrier(sampling.normal(key, (1 + 2 * parties + cells, draws)))
        size, party, tilt, regional = jnp.split(normals, [1, 1 + parties, 1 + 2 * parties])
        size = jnp.exp(self.doubt * size - self.doubt**2 / 2)
        level = self.regional[:, None] * regional * size + self.unpolled[:, None] * party[self.cell_party]
        return level, (tilt * size)[self.cell_party], size

    def disturb(
        self,
        key: PRNGKeyArray,
        root: Float[Array | np.ndarray, "candidacy draw"],
        level: Float[Array, "cell draw"],
        tilt: Float[Array, "cell draw"],
        size: Float[Array, "1 draw"],
    ) -> Float[Array, "candidacy draw"]:
        """Shares, not yet adding up to 1."""
        level, tilt, size = jax.lax.optimization_barrier((level, tilt, size))
        own = logistic(key, (len(self.own), size.shape[-1])) * size
        root = root + self.reach[:, None] * level[self.cell] + self.lean[:, None] * tilt[self.cell]
        return jnp.maximum(root + self.own[:, None] * own, LEAST_ROOT * self.reach[:, None]) ** 2


def logistic(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """Of unit variance. Upsets are more common than the normal curve allows."""
    uniform = sampling.uniform(key, shape)
    return np.float32(np.sqrt(3) / np.pi) * jnp.log(uniform / (1 - uniform))


def lay_noise(layout: Layout, volatility: Volatility, scale: float) -> Noise:
    zones, names = layout.zones.mean.shape
    taken, root = reach(layout.share), np.sqrt(layout.share)
    unknown = np.where(layout.known, COPIED * (layout.previous == 0), 1)
    magnitude = volatility.magnitude[layout.district]
    own = np.hypot(volatility.district[layout.district], UNKNOWN_DISTRICT * unknown * magnitude)
    regional = np.hypot(
        volatility.region, UNKNOWN_REGION * group_means(unknown * magnitude, layout.cell, layout.weight)
    )
    lean = root - group_means(root, group_numbers(layout.zone, layout.party), layout.weight)
    free = (layout.source[layout.party] == names - 1) | (layout.zone == zones)
    return Noise(
        reach=taken.astype(np.float32),
        lean=(scale * volatility.tilt * lean * (layout.share > 0) * np.minimum(2 * taken, 1)).astype(
            np.float32
        ),
        own=(scale * own * taken).astype(np.float32),
        cell=layout.cell.astype(np.int32),
        cell_party=layout.by_cell(layout.party),
        regional=(scale * layout.by_cell(regional)).astype(np.float32),
        unpolled=(scale * UNPOLLED * layout.by_cell(free)).astype(np.float32),
        doubt=np.asarray(volatility.doubt, np.float32),
    )


def quiet_root(layout: Layout, noise: Noise) -> np.ndarray:
    """The roots whose squares, once disturbed, have the expected shares as their means."""
    shared = (noise.regional**2 + noise.unpolled**2)[noise.cell]
    variance = noise.own**2 + noise.lean**2 + noise.reach**2 * shared
    return np.sqrt(np.maximum(layout.share - variance, layout.share / 4)).astype(np.float32)
