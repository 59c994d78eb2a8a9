"""Gamma values for shapes that are known before the simulation, drawn by inversion.

The cube root of a gamma quantile is nearly linear in the normal quantile, so a short polynomial gives it with
an error below 0.00001 in probability. Nothing is rejected, so a value costs one normal and no loop.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.polynomial import chebyshev, polynomial
from scipy import special

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, Num, PRNGKeyArray, Shaped

DEGREE = 15
# Just past the largest value that `sampling.normal` returns.
NORMAL_REACH = 5.45


@pytree
class Gamma:
    coefficients: Float[np.ndarray, "power ..."]
    boost: Float[np.ndarray, "..."] | None
    """1 / shape for shapes below 1, and 0 for the rest; None if there is no such shape."""

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "... draw"]:
        """Values of shapes far below 1 can underflow to 0; `draw_log` keeps them apart."""
        return self._cube_root(key, draws) ** 3 if self.boost is None else jnp.exp(self.draw_log(key, draws))

    def draw_log(self, key: PRNGKeyArray, draws: int) -> Float[Array, "... draw"]:
        root_key, boost_key = jax.random.split(key)
        logs = 3 * jnp.log(self._cube_root(root_key, draws))
        if self.boost is None:
            return logs
        # Gamma(a) is Gamma(a + 1) times U^(1/a).
        return logs + self.boost[..., None] * jnp.log(sampling.uniform(boost_key, logs.shape))

    def _cube_root(self, key: PRNGKeyArray, draws: int) -> Float[Array, "... draw"]:
        normal = lax.optimization_barrier(sampling.normal(key, (*self.coefficients.shape[1:], draws)))
        return sampling.evaluate([self.coefficients[power, ..., None] for power in range(DEGREE + 1)], normal)


def prepare_gamma(shape: Num[np.ndarray, "..."], scale: Shaped[np.ndarray, "..."] | float = 1) -> Gamma:
    """A sampler for positive shapes. A scale of 0 gives zeros."""
    small = shape < 1
    raised = (shape + small).ravel()
    nodes = NORMAL_REACH * chebyshev.chebpts1(3 * DEGREE)
    roots = np.cbrt(special.gammaincinv(raised, special.ndtr(nodes)[:, None]))
    # The weights put the accuracy where the probability is.
    fit = polynomial.polyfit(nodes, np.eye(len(nodes)), DEGREE, w=np.exp(-0.15 * nodes**2))
    # Not a matrix product, whose last bits can depend on the number of threads.
    coefficients = np.einsum("pn,ns->ps", fit, roots)
    return Gamma(
        coefficients=(coefficients.reshape(-1, *shape.shape) * np.cbrt(scale)).astype(np.float32),
        boost=(small / shape).astype(np.float32) if small.any() else None,
    )
