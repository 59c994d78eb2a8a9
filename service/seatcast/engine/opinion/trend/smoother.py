"""The exact posterior of a random walk that is read through leaning pollsters.

    reading = level[knot] + lean[house] + noise

The posterior precision is tridiagonal in the levels, with a border for the leans, so one banded solve and a
small Schur complement give what a Kalman smoother would, with no loop over days.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dptsv, dpttrf


@dataclass(frozen=True, kw_only=True)
class Series:
    """One party's readings."""

    knot: np.ndarray
    house: np.ndarray
    value: np.ndarray
    noise: np.ndarray
    """By reading: the variance."""
    steps: np.ndarray
    """The variance of each move from one knot to the next. There is at least one."""
    lean: np.ndarray
    """By house: the prior variance."""
    prior: tuple[float, float]
    """The mean and variance of the last level."""


class Smoothed:
    def __init__(self, series: Series) -> None:
        self.series = series
        knots, houses = len(series.steps) + 1, len(series.lean)
        precision = 1 / series.noise
        value = series.value - series.prior[0]
        self._link = -1 / series.steps
        self._diagonal = np.bincount(series.knot, precision, knots)
        self._diagonal[1:] -= self._link
        self._diagonal[:-1] -= self._link
        self._diagonal[-1] += 1 / series.prior[1]
        border = np.bincount(series.house * knots + series.knot, precision, houses * knots).reshape(
            houses, knots
        )
        by_knot = np.bincount(series.knot, precision * value, knots)
        by_house = np.bincount(series.house, precision * value, houses)
        last = np.zeros(knots)
        last[-1] = 1
        self._pivots, _, solved, _ = dptsv(self._diagonal, self._link, np.vstack([by_knot, last, border]).T)
        self._last, self._border = solved[:, 1], solved[:, 2:]
        schur = np.diag(border.sum(1) + 1 / series.lean) - border @ self._border
        self._lean_covariance = np.linalg.inv(schur)
        self.leans = self._lean_covariance @ (by_house - border @ solved[:, 0])
        self.levels = series.prior[0] + solved[:, 0] - self._border @ self.leans

    @cached_property
    def variances(self) -> np.ndarray:
        """By knot."""
        backward = dpttrf(self._diagonal[::-1], self._link[::-1])[0][::-1]
        given_leans = 1 / (self._pivots + backward - self._diagonal)
        return given_leans + ((self._border @ self._lean_covariance) * self._border).sum(1)

    @property
    def residuals(self) -> np.ndarray:
        return self.series.value - self.levels[self.series.knot] - self.leans[self.series.house]

    @property
    def weights(self) -> np.ndarray:
        """By reading: its part in the last level.

        A house has as much as the level would move if all its readings moved. Its readings share that by what
        each tells once the leans are known; their own slopes can be negative, as old ones reveal the lean.
        """
        knot, house, noise = self.series.knot, self.series.house, self.series.noise
        with_leans = -self._lean_covariance @ self._border[-1]
        with_levels = self._last - self._border @ with_leans
        by_house = np.maximum(np.bincount(house, (with_levels[knot] + with_leans[house]) / noise), 0)
        given_leans = self._last[knot] / noise + 1e-300
        return by_house[house] * (given_leans / np.bincount(house, given_leans)[house])
