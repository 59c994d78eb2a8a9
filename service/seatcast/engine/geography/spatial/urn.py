"""The Pólya urn behind all three models, and how to leap through it.

An urn holds b_k balls of colour k, and B in all. A new ball copies one of them with probability p, the `pull`, and
otherwise takes its colour from a distribution o, the `outside`:

    P(k) = p · b_k / B + (1 − p) · o_k

That is linear in the balls, so the moments of the next L are known in closed form. With g = (1 + L / B)^p − 1,

    mean_k ≈ L · (c · b_k / B + (1 − c) · o_k),   c = g · B / L

and the variance is 1 + g times that of independent balls. A leap draws from a distribution with those moments, at a
cost that does not depend on L.
"""

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.shapes import Array, Float, Int

TINY = 1e-12
SINGLES = 32
"""Balls that are drawn one at a time, before the leaps begin."""
# Below this ratio of squared mean to variance, the chance that a colour gets no ball at all matters.
_FEW = 1.3


def normalised(weights: Float[Array, "colour"]) -> Float[Array, "colour"]:
    return weights / jnp.maximum(weights.sum(), TINY)


def as_normal(uniform: Float[Array, "..."]) -> Float[Array, "..."]:
    return 2**0.5 * jax.lax.erf_inv(2 * uniform - 1)


def live_urn(
    counts: Float[Array, "party"],
    left: Float[Array, "party"],
    pull: Float[Array, ""],
    parties: Int[Array, ""],
) -> tuple[Float[Array, "party"], Float[Array, "party"], Float[Array, ""]]:
    """The balls, the outside and the pull of an urn of parties, each of which starts with one ball.

    A party with no votes `left` drops out, and takes its part of the pull with it.
    """
    balls = jnp.where(left > 0, counts + 1, 0)
    inside = pull * balls.sum() / jnp.maximum(counts.sum() + parties, 1)
    return balls, normalised(left), inside / jnp.maximum(inside + 1 - pull, TINY)


def draw_singly(
    uniform: Float[Array, "round batch"],
    supply: Float[Array, "colour"],
    pull: Float[Array, ""],
    most: Float[Array, ""],
    colours: Int[Array, ""],
) -> Float[Array, "colour"]:
    """The first balls, at `most` so many, in an urn that starts with one of each colour.

    The outside is what is left of `supply`. Counts are kept as running sums, so that a draw is one comparison.
    """
    rounds, batch = uniform.shape
    if rounds == 0:
        return jnp.zeros_like(supply)
    live_so_far, supply_so_far = jnp.cumsum(supply > 0).astype(np.float32), jnp.cumsum(supply)

    def draw(so_far: Array, step: tuple[Array, Array]) -> tuple[Array, None]:
        drawn, uniform = step
        inside, outside = pull / (drawn + colours), (1 - pull) / jnp.maximum(supply_so_far[-1] - drawn, 1)
        ladder = inside * (so_far + live_so_far) + outside * (supply_so_far - so_far)
        top = inside * (drawn + live_so_far[-1]) + outside * (supply_so_far[-1] - drawn)
        for turn in range(batch):
            so_far += (uniform[turn] * top < ladder) & (drawn + turn < most)
        return so_far, None

    so_far, _ = jax.lax.scan(
        draw, jnp.zeros_like(supply), (batch * jnp.arange(rounds, dtype=np.float32), uniform)
    )
    return jnp.clip(jnp.diff(so_far, prepend=0), 0, supply)


def leap(
    uniform: Float[Array, "colour"],
    balls: Float[Array, "colour"],
    outside: Float[Array, "colour"],
    pull: Float[Array, ""],
    length: Float[Array, ""],
    batch: int = 1,
) -> Float[Array, "colour"]:
    """The colours of the next `length` balls, drawn `batch` at a time. `outside` adds up to 1."""
    length = jnp.maximum(length, 1e-3)
    step = jnp.minimum(batch, length)
    held = jnp.maximum(balls.sum(), 1)
    # What a surplus ball of the first batch grows to: a ratio of gamma functions, to second order.
    gain = jnp.expm1(pull * jnp.log1p((length - step) / (held + step * (1 + pull) / 2)))
    copied = jnp.minimum((gain * held + (1 + gain) * pull * step) / length, 1)
    expected = copied * balls / held + (1 - copied) * outside
    return length * _scattered(uniform, expected, length, 1 + gain)


def _scattered(
    uniform: Float[Array, "colour"],
    expected: Float[Array, "colour"],
    balls: Float[Array, ""],
    clump: Float[Array, ""],
) -> Float[Array, "colour"]:
    """The shares among `balls` whose variance is `clump` times that of independent ones.

    Each count has the mean and variance of a negative binomial, and needs no loop: a squared normal where
    it is large (Andersen 2008), and else nothing at all or a shifted exponential.
    """
    shape = jnp.maximum(expected * jnp.maximum(balls / clump - 1, 0.05), TINY)
    twice = 2 * jnp.maximum(shape, _FEW)
    shift = twice - 1 + jnp.sqrt(twice * (twice - 1))
    many = (jnp.sqrt(shift) + as_normal(uniform)) ** 2 / (1 + shift)

    excess = jnp.maximum(clump - 1, 1e-3)
    exact, most = -jnp.expm1(-shape * (1 + excess) * jnp.log1p(excess) / excess), 2 * shape / (1 + shape)
    # The exponential also gives fractions of a ball, which the exact count would have as none.
    p_any = jnp.minimum((5 * exact + most) / 6, jnp.minimum(most, 1))
    spread = jnp.sqrt(jnp.maximum(p_any * (1 + 1 / shape) - 1, 0))
    beyond = jnp.log(p_any / (1 - uniform))
    few = jnp.where(beyond > 0, jnp.maximum(1 + spread * (beyond - 1), 0) / p_any, 0)
    return normalised(expected * (jnp.where(shape < _FEW, few, many) + 1e-6))


def round_to_total(
    offset: Float[Array, ""],
    counts: Float[Array, "colour"],
    total: Int[Array, ""],
    room: Int[Array, "colour"],
) -> Int[Array, "colour"]:
    """Whole numbers near `counts` that add up to `total` exactly, with none above its `room`.

    A uniform `offset` makes the rounding fair. Sums are of integers, as float32 fails above 2^24.
    """
    floor = jnp.floor(counts)
    carried = jnp.floor(jnp.cumsum(counts - floor) + offset)
    rounded = floor + jnp.diff(carried, prepend=0)
    rounded = jnp.clip(rounded.astype(jnp.int32), 0, room)
    missing = total - rounded.sum()
    slack = jnp.where(missing > 0, room - rounded, rounded)
    moved = jnp.clip(jnp.abs(missing) - (jnp.cumsum(slack) - slack), 0, slack)
    return rounded + jnp.sign(missing) * moved
