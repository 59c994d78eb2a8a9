"""The angular scale, arcsin √share, on which a poll's sampling error does not depend on the party's size."""

import numpy as np
from numpy.typing import ArrayLike


def to_angle(share: ArrayLike) -> np.ndarray:
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def to_share(angle: ArrayLike) -> np.ndarray:
    return np.sin(np.clip(angle, 0, np.pi / 2)) ** 2


def angle_variance(points: float) -> float:
    """The variance of an error whose SD is `points` for a party at 50%. At 10% the SD is 0.6 of that."""
    return (points / 100) ** 2


def balance(shares: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make shares (names last) add up to 1, moving most those whose angles are least certain.

    The variances come back too: as what the parties leave, the others are known about as well as they are.
    """
    for _ in range(3):
        give = variance * shares * (1 - shares) + 1e-12 * shares + 1e-30
        excess = shares.sum(-1, keepdims=True) - 1
        shares = np.maximum(shares - excess * give / give.sum(-1, keepdims=True), shares / 10)
    shares /= shares.sum(-1, keepdims=True)
    parties = np.average(variance[..., :-1], -1, shares[..., :-1] + 1e-12, keepdims=True)
    return shares, np.concatenate([variance[..., :-1], np.minimum(variance[..., -1:], 2 * parties)], -1)
