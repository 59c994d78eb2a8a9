"""The fast fit: a normal approximation at the mode, with the scales at their most probable values."""

from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
from scipy import linalg

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.survey.multilevel.regression import (
    EffectDraws,
    Likelihood,
    Point,
    Quadratic,
    Regression,
)

MOST_ROUNDS = 25
SCALE_STEPS = 3
LONGEST_STEP = 0.7
CENTRING_STEPS = 2
CENTRING_DRAWS = 64
SETTLED = 0.02


class ConditionalNormal:
    """The posterior given the scales, where the log likelihood is taken to be quadratic; in NumPy or in JAX.

    It is over the effects divided by their prior standard deviations.
    Areas are independent given the coefficients, so they are eliminated one by one, and cost grows only in
    step with their number.
    """

    def __init__(
        self,
        regression: Regression,
        quadratic: Quadratic,
        scales: Float[Any, "scale"],
        xp: ModuleType,
        linalg: ModuleType,
    ) -> None:
        self._xp, self._linalg, self.scales = xp, linalg, scales
        self.sd, self.area_sd = regression.coefficient_sd(scales), regression.area_sd(scales)
        sd, area_sd = self.sd.ravel(), self.area_sd[..., None]
        self.local_covariance = xp.linalg.inv(
            area_sd * quadratic.local * area_sd.mT + xp.eye(area_sd.shape[1])
        )
        cross = area_sd * quadratic.cross * sd
        self.response = self.local_covariance @ cross
        through_areas = cross.reshape(-1, len(sd)).T @ self.response.reshape(-1, len(sd))
        self.root = linalg.cholesky(sd[:, None] * quadratic.shared * sd - through_areas + xp.eye(len(sd)))
        self.shared, self.local = self.solve(
            sd * quadratic.linear_shared, self.area_sd * quadratic.linear_local
        )

    def solve(
        self, shared: Float[Any, "effect"], local: Float[Any, "area choice"]
    ) -> tuple[Float[Any, "effect"], Float[Any, "area choice"]]:
        """The covariance times a vector, given as its parts for the coefficients and for the areas."""
        shared = self._linalg.cho_solve((self.root, False), shared - self._xp.tensordot(local, self.response))
        return shared, (self.local_covariance @ local[..., None])[..., 0] - self.response @ shared

    def colour(
        self, shared: Float[Any, "effect draw"], local: Float[Any, "area choice draw"]
    ) -> tuple[Float[Any, "coefficient choice draw"], Float[Any, "area choice draw"]]:
        """Turn standard normal values into draws."""
        shared = self._linalg.solve_triangular(self.root, shared)
        local = self._xp.linalg.cholesky(self.local_covariance) @ local - self.response @ shared
        return (self.shared[:, None] + shared).reshape(*self.sd.shape, -1), self.local[..., None] + local

    def log_volume(self) -> Float[Any, ""]:
        """The log determinant of `colour`."""
        xp = self._xp
        return xp.linalg.slogdet(self.local_covariance)[1].sum() / 2 - xp.log(xp.diagonal(self.root)).sum()


class LaplaceFit(ConditionalNormal):
    """The approximate posterior."""

    def __init__(
        self, regression: Regression, quadratic: Quadratic, scales: Float[np.ndarray, "scale"]
    ) -> None:
        super().__init__(regression, quadratic, scales, np, linalg)
        self.regression, self.quadratic = regression, quadratic

    @property
    def effects(self) -> Point:
        """The coefficients and the areas' effects at the centre."""
        return self.sd * self.shared.reshape(self.sd.shape), self.area_sd * self.local

    def draw(self, draws: int, rng: np.random.Generator) -> EffectDraws:
        """In mirrored pairs, which makes their mean far more exact."""

        def noise(*shape: int) -> np.ndarray:
            half = rng.standard_normal((*shape, (draws + 1) // 2))
            return np.concatenate([half, -half], axis=-1)[..., :draws]

        shared, local = self.colour(noise(len(self.shared)), noise(*self.local.shape))
        return EffectDraws(
            self.sd[..., None] * shared,
            self.area_sd[..., None] * local,
            np.repeat(self.scales[:, None], draws, axis=1),
        )

    def move_to_mean(self, rng: np.random.Generator) -> None:
        """Shift from the mode to where the score averages zero, as it does over the true posterior.

        Draws around the mode would overstate every small party, since its share is convex in its logit.
        """
        likelihood, seed = Likelihood(self.regression), rng.integers(2**32)
        for _ in range(CENTRING_STEPS):
            by_level = likelihood.mean_residuals(self.draw(CENTRING_DRAWS, np.random.default_rng(seed)))
            shared, local = self.solve(
                (self.sd * (self.regression.lookup.T @ by_level)).ravel() - self.shared,
                self.area_sd * by_level[: len(self.local)] - self.local,
            )
            self.shared, self.local = self.shared + shared, self.local + local

    def better_scales(self) -> Float[np.ndarray, "scale"]:
        slope, information = self.scale_score
        return self.scales * np.exp((slope / information).clip(-LONGEST_STEP, LONGEST_STEP))

    @cached_property
    def scale_score(self) -> tuple[Float[np.ndarray, "scale"], Float[np.ndarray, "scale"]]:
        """The slope and rough curvature of the log marginal likelihood plus the log prior."""
        regression, inverse_root = self.regression, linalg.lapack.dtrtri(self.root)[0]
        through_shared = self.response.reshape(-1, len(self.shared)) @ inverse_root
        own = np.diagonal(self.local_covariance, axis1=1, axis2=2).ravel()
        variance = np.concatenate([(inverse_root**2).sum(axis=1), own + (through_shared**2).sum(axis=1)])
        mean = np.concatenate([self.shared, self.local.ravel()])
        scale_of = np.concatenate(
            [np.repeat(regression.scale_of, self.sd.shape[1]), np.zeros(self.local.size, int)]
        )
        part = np.concatenate([np.ones(self.sd.size), 1 - (regression.area_bias / self.area_sd).ravel() ** 2])

        def by_scale(values: np.ndarray) -> np.ndarray:
            return np.bincount(scale_of + 1, values, len(self.scales) + 1)[1:]

        median, log_sd = regression.scale_priors
        slope = by_scale(part * (mean**2 + variance - 1)) - np.log(self.scales / median) / log_sd**2
        learned = part * (1 - variance)
        return slope, by_scale(learned**2 + learned * np.maximum(learned, part * mean**2)) + 1 / log_sd**2


def approximate(
    regression: Regression, start: LaplaceFit | None = None, progress: Progress = no_progress
) -> LaplaceFit:
    likelihood = Likelihood(regression)
    scales = start.scales if start else regression.scale_priors[0]
    point = start.effects if start else (0 * regression.spread, 0 * regression.offset)
    for done in range(MOST_ROUNDS):
        quadratic, before = likelihood.near(point), scales
        normal = LaplaceFit(regression, quadratic, scales)
        # The first quadratic is too far from the mode to say anything of the scales.
        for _ in range(SCALE_STEPS if start or done else 0):
            normal = LaplaceFit(regression, quadratic, scales := normal.better_scales())
        moved = max(abs(new - old).max() for new, old in zip(normal.effects, point, strict=True))
        if done and max(moved, abs(np.log(scales / before)).max()) < SETTLED:
            break
        point = likelihood.climb(point, normal.effects, scales)
        progress(1 - 0.7 ** (done + 1))
    return normal
