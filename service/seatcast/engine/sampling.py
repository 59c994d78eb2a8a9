"""Random numbers for the kernels, as straight-line arithmetic that XLA vectorises.

JAX's own generator runs as a loop over whole arrays on a CPU, and its gamma sampler as a loop per value.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

if TYPE_CHECKING:
    from jaxtyping import Array, Float, PRNGKeyArray, UInt32

# The fewest rounds at which the authors of Threefry-2x32 (Random123) know of no statistical flaw.
ROUNDS = 13
_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)
_KEY_PARITY = np.uint32(0x1BD11BDA)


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


def bits(key: PRNGKeyArray, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    counter = lax.iota(np.uint32, math.prod(shape)).reshape(shape)
    left, right = threefry(jax.random.key_data(key), jnp.zeros_like(counter), counter)
    return left ^ right


def uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """Strictly between 0 and 1, and symmetric about a half."""
    odd = ((bits(key, shape) >> 8) | 1).astype(np.int32)
    return odd.astype(np.float32) * np.float32(2.0**-24)


def normal(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """Standard normal values. XLA draws them again for each consumer, unless a barrier stands between."""
    return np.float32(math.sqrt(2)) * lax.erf_inv(2 * uniform(key, shape) - 1)
