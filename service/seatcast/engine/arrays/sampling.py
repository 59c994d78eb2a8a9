"""Random numbers for the kernels, as straight-line arithmetic that XLA vectorises.

JAX's own generator runs as a loop over whole arrays on a CPU, and its gamma sampler as a loop per value.
"""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.random import define_prng_impl
from numpy.polynomial import chebyshev, polynomial
from scipy import special

from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, Num, PRNGKeyArray, Shaped, UInt32

# The fewest rounds at which the authors of Threefry-2x32 (Random123) know of no statistical flaw.
ROUNDS = 13
_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)
_QUANTILE_CENTRE = 2.5
_KEY_PARITY = np.uint32(0x1BD11BDA)
# Any large odd numbers would do.
_KEY_FACTORS, _KEY_STEPS = np.array([[0x2C9277B5, 0xAC564B05], [0x9E3779B1, 0x85EBCA77]], np.uint32)
GAMMA_DEGREE = 15
# Just past the largest value that `normal` returns.
NORMAL_REACH = 5.45


def threefry(
    key: UInt32[Array, "2"], left: UInt32[Array, "..."], right: UInt32[Array, "..."], rounds: int = ROUNDS
) -> tuple[UInt32[Array, "..."], UInt32[Array, "..."]]:
    schedule = (key[0], key[1], key[0] ^ key[1] ^ _KEY_PARITY)
    left, right = left + schedule[0], right + schedule[1]
    for step in range(rounds):
        rotation = _ROTATIONS[step % 8]
        left = left + right
        right = ((right << rotation) | (right >> (32 - rotation))) ^ left
        if step % 4 == 3:
            injection = step // 4 + 1
            left = left + schedule[injection % 3]
            right = right + (schedule[(injection + 1) % 3] + np.uint32(injection))
    return left, right


def seeded(seed: Any) -> PRNGKeyArray:
    """A key for `jax.random.split` and `fold_in`, which then cost a kernel nothing."""
    return jax.random.key(seed, impl=_KEYS)


def _derive(key: Array, number: Any) -> Array:
    """Threefry needs only that keys differ. JAX hashes them, and each hash is a loop with six kernels to compile."""
    return key * _KEY_FACTORS + (number[..., None].astype(np.uint32) + np.uint32(1)) * _KEY_STEPS


_KEYS = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: seed.astype(np.uint32) * np.array([1, 0], np.uint32),
    split=lambda key, shape: _derive(key, _positions(shape)),
    fold_in=_derive,
    random_bits=lambda key, width, shape: _words(key, shape),
    name="seatcast",
    tag="seatcast",
)


def bits(key: PRNGKeyArray, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    return _words(jax.random.key_data(key), shape)


def _words(key: Array, shape: tuple[int, ...]) -> Array:
    left, right = threefry(key, jnp.zeros(shape, np.uint32), _positions(shape))
    return left ^ right


def _positions(shape: tuple[int, ...]) -> Array:
    return lax.iota(np.uint32, math.prod(shape)).reshape(shape)


def labelled_bits(
    key: PRNGKeyArray, labels: UInt32[np.ndarray, "row"], draws: int
) -> UInt32[Array, "row draw"]:
    """A row's words depend on its label, and not on which other rows are drawn with it."""
    label, draw = jnp.broadcast_arrays(labels[:, None], lax.iota(np.uint32, draws))
    left, right = threefry(jax.random.key_data(key), label, draw)
    return lax.optimization_barrier(left ^ right)


def rough_bits(key: PRNGKeyArray, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    """For lots and rare events: a mixed counter, as in SplitMix, which needs no pass of its own."""
    first, second = jax.random.key_data(key)
    return _mix(_mix(_mix(first) + second) + _positions(shape) * _KEY_STEPS[0])


def _mix(words: Array) -> Array:
    """The finaliser of MurmurHash3."""
    words = (words ^ (words >> 16)) * np.uint32(0x85EBCA6B)
    words = (words ^ (words >> 13)) * np.uint32(0xC2B2AE35)
    return words ^ (words >> 16)


def uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """Strictly between 0 and 1, and symmetric about a half."""
    return _unit(bits(key, shape))


def rough_uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    return _unit(rough_bits(key, shape))


def normal(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """Standard normal values, by inversion. XLA maps the bits again for each consumer, unless a barrier is between."""
    # Two short loops keep the processor busier than one long chain of dependent steps.
    return as_normal(lax.optimization_barrier(bits(key, shape)))


def as_normal(words: UInt32[Array, "..."]) -> Float[Array, "..."]:
    tail = _unit(words) * np.float32(0.5)
    size = evaluate(_normal_quantile(), jnp.sqrt(-jnp.log(tail)) - np.float32(_QUANTILE_CENTRE))
    return jnp.where(words & 1, size, -size)


def laplace(key: PRNGKeyArray, shape: tuple[int, int]) -> Float[Array, "row draw"]:
    """Of unit variance. Both near misses and upsets are more common than the normal curve allows."""
    # Sixteen bits reach 7 SDs, so each random word serves twice.
    rows, draws = shape
    words = lax.optimization_barrier(bits(key, (-(-rows // 2), draws)))
    halves = jnp.concatenate([words >> 16, words]).astype(np.uint16)
    return as_laplace(lax.optimization_barrier(halves)[:rows])


def as_laplace(words: Shaped[Array, "..."]) -> Float[Array, "..."]:
    signed = (words.astype(np.uint16).astype(np.float32) - np.float32(2**15 - 0.5)) * np.float32(2**-15)
    return jnp.copysign(np.float32(0.5**0.5) * jnp.log(jnp.abs(signed)), signed)


def evaluate(coefficients: Sequence[Any], at: Float[Array, "..."]) -> Float[Array, "..."]:
    """A polynomial, lowest power first, by Estrin's scheme, whose steps do not wait for each other."""
    terms = list(coefficients)
    while len(terms) > 1:
        pairs = [low + high * at for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, at = pairs + terms[2 * len(pairs) :], at * at
    return terms[0]


def _unit(words: UInt32[Array, "..."]) -> Float[Array, "..."]:
    return ((words >> 8) | 1).astype(np.int32).astype(np.float32) * np.float32(2.0**-24)


@cache
def _normal_quantile() -> tuple[np.float32, ...]:
    """The quantile is nearly linear in √(-log tail). A polynomial there is thrice as fast as `erf_inv`."""
    low, high = math.sqrt(math.log(2)), math.sqrt(25 * math.log(2))
    nodes = (low + high) / 2 + (high - low) / 2 * chebyshev.chebpts1(40)
    quantiles = [-NormalDist().inv_cdf(math.exp(-(node**2))) for node in nodes]
    return tuple(polynomial.polyfit(nodes - _QUANTILE_CENTRE, quantiles, 12).astype(np.float32))


@pytree
class Gamma:
    """For shapes that are known before the simulation, drawn by inversion.

    The cube root of a gamma quantile is nearly linear in the normal quantile, so a short polynomial gives it with
    an error below 0.00001 in probability. Nothing is rejected, so a value costs one normal and no loop.
    """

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
        return logs + self.boost[..., None] * jnp.log(uniform(boost_key, logs.shape))

    def _cube_root(self, key: PRNGKeyArray, draws: int) -> Float[Array, "... draw"]:
        normals = lax.optimization_barrier(normal(key, (*self.coefficients.shape[1:], draws)))
        return evaluate([self.coefficients[power, ..., None] for power in range(GAMMA_DEGREE + 1)], normals)


def prepare_gamma(shape: Num[np.ndarray, "..."], scale: Shaped[np.ndarray, "..."] | float = 1) -> Gamma:
    """A sampler for positive shapes. A scale of 0 gives zeros."""
    small = shape < 1
    raised = (shape + small).ravel()
    nodes = NORMAL_REACH * chebyshev.chebpts1(3 * GAMMA_DEGREE)
    roots = np.cbrt(special.gammaincinv(raised, special.ndtr(nodes)[:, None]))
    # The weights put the accuracy where the probability is.
    fit = polynomial.polyfit(nodes, np.eye(len(nodes)), GAMMA_DEGREE, w=np.exp(-0.15 * nodes**2))
    # Not a matrix product, whose last bits can depend on the number of threads.
    coefficients = np.einsum("pn,ns->ps", fit, roots)
    return Gamma(
        coefficients=(coefficients.reshape(-1, *shape.shape) * np.cbrt(scale)).astype(np.float32),
        boost=(small / shape).astype(np.float32) if small.any() else None,
    )
