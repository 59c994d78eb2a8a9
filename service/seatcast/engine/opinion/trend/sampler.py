"""Draw election-day shares around the forecast."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np

from seatcast.engine import sampling
from seatcast.engine.pytrees import pytree

if TYPE_CHECKING:
    from jaxtyping import Array, Float, PRNGKeyArray

TAILS = 0.3


@pytree
class TrendSampler:
    """Shares are squared roots, rescaled to add up to 1. Arrays are by area and name."""

    root: np.ndarray
    common: np.ndarray
    """The SD of the error that every area shares with the whole."""
    own: np.ndarray
    """The SD of the area's own error."""

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        areas, names = self.root.shape
        noise = sampling.normal(key, (areas + 1, names, draws))
        size = jnp.exp(TAILS * noise[-1] - TAILS**2)
        errors = self.common[..., None] * noise[:1] + self.own[..., None] * noise[:-1]
        votes = (self.root[..., None] + size[None] * errors) ** 2
        return votes / votes.sum(1, keepdims=True)


def centred_on(shares: np.ndarray, variance: np.ndarray, correlation: np.ndarray) -> TrendSampler:
    variance = np.minimum(variance, 0.8 * shares)
    root = np.sqrt(np.maximum(shares * (1 + variance.sum(1, keepdims=True)) - variance, 0))
    sd = np.sqrt(variance)
    arrays = root, sd * correlation, sd * np.sqrt(1 - correlation**2)
    return TrendSampler(*(array.astype(np.float32) for array in arrays))
