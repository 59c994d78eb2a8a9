"""The exact posterior of a random walk that is read through pollsters' house effects.

    poll = level[knot] + effect[house] + noise

The posterior precision is tridiagonal in the levels, with a border for the effects, so one banded solve and a
small Schur complement give what a Kalman smoother would, with no loop over days.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dptsv, dpttrf

from seatcast.engine.arrays.shapes import Float, Int

ROUNDS = 3


@dataclass(frozen=True, kw_only=True)
class RandomWalk:
    """One party's polls."""

    knot: Int[np.ndarray, "poll"]
    house: Int[np.ndarray, "poll"]
    value: Float[np.ndarray, "poll"]
    noise: Float[np.ndarray, "poll"]
    """The variance."""
    steps: Float[np.ndarray, "step"]
    """The variance of each move from one knot to the next. There is at least one."""
    house_variance: Float[np.ndarray, "house"]
    """The prior variance of each house effect."""
    prior: tuple[float, float]
    """The mean and variance of the last level."""


class Smoothed:
    def __init__(self, walk: RandomWalk) -> None:
        self.walk = walk
        knots, houses = len(walk.steps) + 1, len(walk.house_variance)
        precision = 1 / walk.noise
        value = walk.value - walk.prior[0]
        self._link = -1 / walk.steps
        self._diagonal = np.bincount(walk.knot, precision, knots)
        self._diagonal[1:] -= self._link
        self._diagonal[:-1] -= self._link
        self._diagonal[-1] += 1 / walk.prior[1]
        border = np.bincount(walk.house * knots + walk.knot, precision, houses * knots).reshape(houses, knots)
        by_knot = np.bincount(walk.knot, precision * value, knots)
        by_house = np.bincount(walk.house, precision * value, houses)
        last = np.zeros(knots)
        last[-1] = 1
        self._pivots, _, solved, _ = dptsv(self._diagonal, self._link, np.vstack([by_knot, last, border]).T)
        self._last, self._border = solved[:, 1], solved[:, 2:]
        schur = np.diag(border.sum(1) + 1 / walk.house_variance) - border @ self._border
        self._effect_covariance = np.linalg.inv(schur)
        self.effects = self._effect_covariance @ (by_house - border @ solved[:, 0])
        self.levels = walk.prior[0] + solved[:, 0] - self._border @ self.effects

    @cached_property
    def variances(self) -> Float[np.ndarray, "knot"]:
        backward = dpttrf(self._diagonal[::-1], self._link[::-1])[0][::-1]
        given_effects = 1 / (self._pivots + backward - self._diagonal)
        return given_effects + ((self._border @ self._effect_covariance) * self._border).sum(1)

    @property
    def residuals(self) -> Float[np.ndarray, "poll"]:
        return self.walk.value - self.levels[self.walk.knot] - self.effects[self.walk.house]

    @property
    def weights(self) -> Float[np.ndarray, "poll"]:
        """Each poll's part in the last level.

        A house has as much as the level would move if all its polls moved. Its polls share that by what
        each tells once the effects are known; their own slopes can be negative, as old ones reveal the effect.
        """
        knot, house, noise = self.walk.knot, self.walk.house, self.walk.noise
        with_effects = -self._effect_covariance @ self._border[-1]
        with_levels = self._last - self._border @ with_effects
        by_house = np.maximum(np.bincount(house, (with_levels[knot] + with_effects[house]) / noise), 0)
        given_effects = self._last[knot] / noise + 1e-300
        return by_house[house] * (given_effects / np.bincount(house, given_effects)[house])


def smooth_robustly(walk: RandomWalk, leap_sds: float, outlier_sds: float) -> Smoothed:
    """The walk may leap where the polls agree that it did; a lone poll counts for less the further it is."""
    fit = Smoothed(walk)
    for _ in range(ROUNDS):
        leaps = _leaps_agreed_on(fit, leap_sds) + _leaps_between_polls(fit, leap_sds)
        if not leaps.any():
            break
        fit = Smoothed(walk := replace(walk, steps=walk.steps + leaps))
    for _ in range(ROUNDS):
        excess = fit.residuals**2 / (outlier_sds**2 * walk.noise)
        if excess.max() <= 1:
            break
        fit = Smoothed(replace(walk, noise=walk.noise * np.maximum(excess, 1) ** 2))
    return fit


def _leaps_agreed_on(fit: Smoothed, leap_sds: float) -> np.ndarray:
    """By step: the variance to add around any two polls in a row that miss the fit on the same side."""
    walk, order = fit.walk, np.argsort(fit.walk.knot, kind="stable")
    knot, missed = walk.knot[order], fit.residuals[order]
    far = np.sign(missed) * (missed**2 > leap_sds**2 * walk.noise[order])
    pairs = np.flatnonzero(far[:-1] * far[1:] > 0)
    added = np.zeros(len(walk.steps))
    for first in pairs.tolist():
        start, end = knot[max(first - 1, 0)], knot[min(first + 2, len(knot) - 1)]
        added[start:end] += missed[first] * missed[first + 1] / max(end - start, 1)
    return added


def _leaps_between_polls(fit: Smoothed, leap_sds: float) -> np.ndarray:
    """By step: the variance to add to a gap in the polls, long enough to outweigh their noise, that hid a leap."""
    walk = fit.walk
    knots = np.unique(walk.knot)
    walked = np.diff(np.append(0, walk.steps.cumsum())[knots])
    surprise = np.diff(fit.levels[knots]) ** 2 / walked
    if surprise.max(initial=0) <= leap_sds**2:
        return np.zeros(len(walk.steps))
    short = np.where((walked > np.median(walk.noise)) & (surprise > leap_sds**2), surprise - 1, 0)
    added = np.zeros(len(walk.steps))
    added[knots[0] : knots[-1]] = np.repeat(short, np.diff(knots))
    return added * walk.steps
