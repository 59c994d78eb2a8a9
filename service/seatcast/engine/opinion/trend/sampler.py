"""Draw election-day shares around the forecast."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.opinion.trend.belief import Belief

if TYPE_CHECKING:
    from jaxtyping import Array, Float, PRNGKeyArray

# The part of the doubt about an error's size that all parties share: some elections are missed all round.
SHARED_TAILS = 0.6
# A tiny party's error is held to this part of its share, or its draws could not average that share.
MOST_VARIANCE = 0.8


@pytree
class TrendSampler:
    """Shares are squared roots, rescaled to add up to 1. Arrays are by area and name.

    So an error grows with the root of a party's share, and one party's gain is the others' loss.
    """

    root: np.ndarray
    common: np.ndarray
    """The SD of the error that the area shares with the whole."""
    own: np.ndarray
    tails: np.ndarray
    """By name: the SD of a log-normal factor on the error, which makes its tails heavy."""

    @property
    def noise_shape(self) -> tuple[int, int]:
        areas, names = self.root.shape
        return areas + 1, names + 1

    def of_whole(self) -> TrendSampler:
        return TrendSampler(self.root[:1], self.common[:1], self.own[:1], self.tails)

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        return self.shares(lax.optimization_barrier(sampling.normal(key, (*self.noise_shape, draws))))

    def shares(self, noise: Any) -> Any:
        """The shares for standard normal `noise`, in JAX or, as a backtest compiles nothing, in NumPy."""
        surprise = SHARED_TAILS * noise[-1:, -1:] + (1 - SHARED_TAILS**2) ** 0.5 * noise[-1:, :-1]
        tails = self.tails[None, :, None]
        size = noise.__array_namespace__().exp(tails * (surprise - tails))
        errors = self.common[..., None] * noise[:1, :-1] + self.own[..., None] * noise[:-1, :-1]
        votes = (self.root[..., None] + size * errors) ** 2
        return votes * (1 / votes.sum(axis=1, keepdims=True))


def centred_on(belief: Belief) -> TrendSampler:
    """The sampler whose draws average the believed shares."""
    wanted = belief.common + belief.own
    variance = np.minimum(wanted, MOST_VARIANCE * belief.shares)
    # To second order, rescaling takes this much from each share's mean.
    weighted = (belief.shares * variance).sum(1, keepdims=True)
    squared = belief.shares * (1 + variance.sum(1, keepdims=True) + 4 * (variance - weighted)) - variance
    kept = variance / wanted
    arrays = np.maximum(squared, 0), kept * belief.common, kept * belief.own, belief.tails**2
    return TrendSampler(*(np.sqrt(array).astype(np.float32) for array in arrays))
