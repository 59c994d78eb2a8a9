"""The urn behind all three models, and how to leap through it.

Each new ball copies the colour of one already there with probability `pull`, and otherwise takes a colour
from outside. The expected colours are linear in the present ones, so the mean and variance of any number of
draws are known in closed form. A leap draws from a distribution with those moments, whatever its length.
Colours are the first axis.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp

if TYPE_CHECKING:
    from jaxtyping import Array, Float, Int

TINY = 1e-12
# Below this ratio of squared mean to variance, the chance that a colour gets no ball at all matters.
_FEW = 1.3


def normalised(weights: Float[Array, " colour"]) -> Float[Array, " colour"]:
    return weights / jnp.maximum(weights.sum(0), TINY)


def leap(
    uniform: Float[Array, " colour"],
    balls: Float[Array, " colour"],
    outside: Float[Array, " colour"],
    pull: Float[Array, ""],
    length: Float[Array, ""],
    batch: int = 1,
) -> Float[Array, " colour"]:
    """The colours of the next `length` balls, drawn `batch` at a time. `outside` adds up to 1."""
    length = jnp.maximum(length, 1e-3)
    step = jnp.minimum(batch, length)
    held = jnp.maximum(balls.sum(0), 1)
    # What a surplus ball of the first batch grows to: a ratio of gamma functions, to second order.
    gain = jnp.expm1(pull * jnp.log1p((length - step) / (held + step * (1 + pull) / 2)))
    copied = jnp.minimum((gain * held + (1 + gain) * pull * step) / length, 1)
    expected = copied * balls / held + (1 - copied) * outside
    return length * scattered(uniform, expected, length, 1 + gain)


def scattered(
    uniform: Float[Array, " colour"],
    expected: Float[Array, " colour"],
    balls: Float[Array, ""],
    clump: Float[Array, ""],
) -> Float[Array, " colour"]:
    """The shares among `balls` whose variance is `clump` times that of independent ones.

    Each count has the mean and variance of a negative binomial, and needs no loop: a squared normal where
    it is large (Andersen 2008), and else nothing at all or a shifted exponential.
    """
    shape = jnp.maximum(expected * jnp.maximum(balls / clump - 1, 0.05), TINY)
    normal = 2**0.5 * jax.lax.erf_inv(2 * uniform - 1)
    twice = 2 * jnp.maximum(shape, _FEW)
    shift = twice - 1 + jnp.sqrt(twice * (twice - 1))
    many = (jnp.sqrt(shift) + normal) ** 2 / (1 + shift)

    excess = jnp.maximum(clump - 1, 1e-3)
    exact, most = -jnp.expm1(-shape * (1 + excess) * jnp.log1p(excess) / excess), 2 * shape / (1 + shape)
    # The exponential also gives fractions of a ball, which the exact count would have as none.
    p_any = jnp.minimum((2 * exact + most) / 3, jnp.minimum(most, 1))
    spread = jnp.sqrt(jnp.maximum(p_any * (1 + 1 / shape) - 1, 0))
    beyond = jnp.log(p_any / (1 - uniform))
    few = jnp.where(beyond > 0, jnp.maximum(1 + spread * (beyond - 1), 0) / p_any, 0)
    return normalised(expected * (jnp.where(shape < _FEW, few, many) + 1e-6))


def top_up(
    counts: Float[Array, " colour"], added: Float[Array, " colour"], supply: Float[Array, " colour"]
) -> Float[Array, " colour"]:
    """Add no more than the supply allows. The next leap makes up for what is cut."""
    return jnp.minimum(counts + added, supply)


def whole(
    offset: Float[Array, ""],
    counts: Float[Array, " colour"],
    total: Int[Array, ""],
    room: Int[Array, " colour"],
) -> Int[Array, " colour"]:
    """Whole numbers near `counts` that add up to `total` exactly, with none above its `room`.

    A uniform `offset` makes the rounding fair. Sums are of integers, as float32 fails above 2^24.
    """
    floor = jnp.floor(counts)
    carried = jnp.floor(jnp.cumsum(counts - floor, 0) + offset)
    rounded = floor + jnp.diff(carried, axis=0, prepend=jnp.zeros_like(carried[:1]))
    rounded = jnp.clip(rounded.astype(jnp.int32), 0, room)
    missing = total - rounded.sum(0)
    slack = jnp.where(missing > 0, room - rounded, rounded)
    moved = jnp.clip(jnp.abs(missing) - (jnp.cumsum(slack, 0) - slack), 0, slack)
    return rounded + jnp.sign(missing) * moved
