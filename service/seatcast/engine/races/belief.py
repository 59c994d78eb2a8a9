"""What is believed of the races' leads, as a Gaussian, and how readings of some of them change it.

lead = mean + loadings · z + own · e        z and e are independent and of unit variance
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import log_ndtr

from seatcast.engine.arrays.shapes import Float, Int

MOST_FACTORS = 96
# The correlation of an error, such as that of all polls, between elections that are held together.
BETWEEN_ELECTIONS = 0.95
# A reading that is more SDs than this from what the others foretell is mostly its own race's affair.
SURPRISE = 3


@dataclass(frozen=True, eq=False)
class Readings:
    """value = lead + shared · u + own · e, where u is independent of the leads."""

    race: Int[np.ndarray, "reading"]
    value: Float[np.ndarray, "reading"]
    own: Float[np.ndarray, "reading"]
    shared: Float[np.ndarray, "reading cause"]


@dataclass(frozen=True, eq=False)
class Belief:
    mean: Float[np.ndarray, "race"]
    loadings: Float[np.ndarray, "race factor"]
    own: Float[np.ndarray, "race"]
    causes: Mapping[str, Float[np.ndarray, "race"]] = field(default_factory=dict)
    """The covariance of the leads with each named cause of error that another election may share."""

    @property
    def sd(self) -> Float[np.ndarray, "race"]:
        return np.sqrt(np.square(self.loadings).sum(axis=1) + self.own**2)

    def part(self, races: slice) -> Belief:
        return Belief(self.mean[races], self.loadings[races], self.own[races])

    def compact(self) -> Belief:
        """With a number of factors that depends only on the number of races. Each race keeps its variance."""
        races, factors = self.loadings.shape
        if races <= factors:
            return _from_covariance(self.mean, self.loadings @ self.loadings.T, self.own)
        kept = min(races, MOST_FACTORS)
        directions = np.linalg.eigh(self.loadings.T @ self.loadings)[1][:, ::-1][:, :kept]
        loadings = np.pad(self.loadings @ directions, ((0, 0), (0, kept - directions.shape[1])))
        return _keeping(self.mean, loadings, self.sd**2)

    def given(self, readings: Readings) -> Belief:
        if not len(at := readings.race):
            return self
        factors, surprise = self.loadings.shape[1], readings.value - self.mean[at]
        design, extra = np.hstack([self.loadings[at], readings.shared]), np.zeros(len(at))
        usual = self.own[at] ** 2 + readings.own**2
        for _ in range(3):
            variance = usual + extra
            root = cho_factor(np.eye(design.shape[1]) + design.T @ (design / variance[:, None]), lower=True)
            weights = cho_solve(root, design.T @ (surprise / variance))
            used, spread = extra, solve_triangular(root[0], design.T, lower=True)
            # Each reading against what the others foretell of it.
            free = (1 - np.square(spread).sum(axis=0) / variance).clip(1e-9)
            miss = (surprise - design @ weights) / free
            foretold = usual + variance * (1 / free - 1)
            extra = (np.square(miss / SURPRISE) - foretold).clip(0)
        # An odd result is its race's doing, and an odd early count is the count's.
        in_race = self.sd[at] ** 2 / (
            self.sd[at] ** 2 + readings.own**2 + np.square(readings.shared).sum(axis=1)
        )
        used = self.own[at] ** 2 + in_race * used
        gain = used / variance
        effects = np.pad(self.loadings, ((0, 0), (0, design.shape[1] - factors)))
        effects[at] -= gain[:, None] * design
        mean, left = self.mean + effects @ weights, self.own.copy()
        mean[at] += gain * surprise
        left[at] = np.sqrt(used * (1 - gain))
        return Belief(mean, solve_triangular(root[0], effects.T, lower=True).T, left)

    def given_winners(self, race: Int[np.ndarray, "call"], sign: Float[np.ndarray, "call"]) -> Belief:
        """Each call in turn leaves the Gaussian that has the mean and variance of the leads that agree with it."""
        belief = self
        for at, side in zip(race.tolist(), sign.tolist(), strict=True):
            variance = belief.loadings[at] @ belief.loadings[at] + belief.own[at] ** 2
            if variance < 1e-6 or (ahead := side * belief.mean[at] / variance**0.5) > SURPRISE:
                continue
            push = np.exp(-(ahead**2) / 2 - log_ndtr(ahead)) / (2 * np.pi) ** 0.5
            narrowing = min(push * (push + ahead), 1 - 1e-6)
            belief = belief._moved(
                at, side * push / narrowing * variance**0.5, variance * (1 / narrowing - 1)
            )
        return belief

    def _moved(self, at: int, surprise: float, noise: float) -> Belief:
        """By one reading, in time that does not grow with the square of the factors."""
        row, own = self.loadings[at], self.own[at] ** 2
        total, gain = row @ row + own + noise, own / (own + noise)
        effects = self.loadings.copy()
        effects[at] *= 1 - gain
        reach = effects @ row
        mean, left = self.mean + reach * surprise / total, self.own.copy()
        mean[at] += gain * surprise
        left[at] *= (1 - gain) ** 0.5
        return Belief(mean, effects - np.outer(reach, row) / (total + (total * (own + noise)) ** 0.5), left)


def together(beliefs: Sequence[Belief]) -> Belief:
    """Each keeps its own distribution, and those that share a cause of error err together."""
    if len(beliefs) == 1:
        return beliefs[0].compact()

    def covariance(one: Belief, other: Belief) -> np.ndarray:
        if one is other:
            return one.loadings @ one.loadings.T
        names = sorted(one.causes.keys() & other.causes.keys())
        left, right = (
            np.reshape([each.causes[name] for name in names], (-1, len(each.mean))) for each in (one, other)
        )
        return BETWEEN_ELECTIONS * left.T @ right

    mean, own = (np.concatenate([getattr(one, part) for one in beliefs]) for part in ("mean", "own"))
    return _from_covariance(
        mean, np.block([[covariance(one, other) for other in beliefs] for one in beliefs]), own
    )


def _from_covariance(mean: np.ndarray, shared: np.ndarray, own: np.ndarray) -> Belief:
    values, vectors = (part[..., -MOST_FACTORS:] for part in np.linalg.eigh(shared))
    return _keeping(mean, (vectors * np.sqrt(values.clip(0)))[:, ::-1], shared.diagonal() + own**2)


def _keeping(mean: np.ndarray, loadings: np.ndarray, variance: np.ndarray) -> Belief:
    # The sign is free. Fixing it keeps a seed's draws alike from one forecast to the next.
    loadings = loadings * np.where((loadings**3).sum(axis=0) < 0, -1, 1)
    return Belief(mean, loadings, np.sqrt((variance - np.square(loadings).sum(axis=1)).clip(0)))
