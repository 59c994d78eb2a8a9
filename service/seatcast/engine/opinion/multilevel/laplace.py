"""The fast fit: a normal approximation at the mode, with the scales at their most probable values.

Areas are independent given the coefficients, so they are eliminated one by one and cost grows only in step
with their number. All algebra is on effects divided by their prior standard deviations.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from seatcast.engine.opinion.multilevel.likelihood import Likelihood, Quadratic
from seatcast.engine.opinion.multilevel.regression import Posterior, Regression
from seatcast.engine.stages import Progress, no_progress

MOST_ROUNDS = 25
SCALE_STEPS = 3
CENTRING_STEPS = 2
CENTRING_DRAWS = 64
LONGEST_STEP = 0.7
NUDGE = 0.05
SETTLED = 0.02


class Whitening(NamedTuple):
    """A map from independent standard normals to roughly the posterior. Slopes are by log scale."""

    scales: np.ndarray
    scale_sd: np.ndarray
    coefficients: np.ndarray
    coefficient_slope: np.ndarray
    areas: np.ndarray
    area_slope: np.ndarray
    shared_root: np.ndarray
    local_root: np.ndarray
    response: np.ndarray


class Normal:
    """The posterior given the scales, under a quadratic log likelihood."""

    def __init__(self, regression: Regression, quadratic: Quadratic, scales: np.ndarray) -> None:
        self.scales, self._regression, self._quadratic = scales, regression, quadratic
        self._sd, self._area_sd = regression.coefficient_sd(scales), regression.area_sd(scales)
        sd, area_sd = self._sd.ravel(), self._area_sd[..., None]
        local = area_sd * quadratic.local * area_sd.mT + np.eye(area_sd.shape[1])
        self._local_covariance = np.linalg.inv(local)
        cross = area_sd * quadratic.cross * sd
        self._response = self._local_covariance @ cross
        flat = self._response.reshape(-1, len(sd))
        precision = sd[:, None] * quadratic.shared * sd - cross.reshape(flat.shape).T @ flat + np.eye(len(sd))
        self._root = linalg.cholesky(precision)
        self._shared, self._local = self._solve(
            sd * quadratic.linear_shared, self._area_sd * quadratic.linear_local
        )

    @property
    def coefficients(self) -> np.ndarray:
        return self._sd * self._shared.reshape(self._sd.shape)

    @property
    def areas(self) -> np.ndarray:
        return self._area_sd * self._local

    def _solve(self, shared: np.ndarray, local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The posterior covariance times a vector."""
        shared = linalg.cho_solve((self._root, False), shared - np.tensordot(local, self._response))
        return shared, (self._local_covariance @ local[..., None])[..., 0] - self._response @ shared

    def move_to_mean(self, rng: np.random.Generator) -> None:
        """Shift from the mode to where the score averages zero, as it does over the true posterior.

        Draws around the mode would overstate every small party, since its share is convex in its logit.
        """
        likelihood, seed = Likelihood(self._regression), rng.integers(2**32)
        for _ in range(CENTRING_STEPS):
            posterior = self.draw(CENTRING_DRAWS, np.random.default_rng(seed))
            by_level = likelihood.mean_residuals(posterior)
            shared, local = self._solve(
                (self._sd * (self._regression.lookup.T @ by_level)).ravel() - self._shared,
                self._area_sd * by_level[: len(self._local)] - self._local,
            )
            self._shared, self._local = self._shared + shared, self._local + local

    @cached_property
    def _inverse_root(self) -> np.ndarray:
        return linalg.lapack.dtrtri(self._root)[0]

    def better_scales(self) -> np.ndarray:
        slope, information = self._score_scales()
        return self.scales * np.exp((slope / information).clip(-LONGEST_STEP, LONGEST_STEP))

    def _score_scales(self) -> tuple[np.ndarray, np.ndarray]:
        """By log scale: the slope and rough curvature of the log marginal likelihood plus the log prior."""
        regression = self._regression
        through_shared = self._response.reshape(-1, len(self._shared)) @ self._inverse_root
        local_variance = np.diagonal(self._local_covariance, axis1=1, axis2=2).ravel() + (
            through_shared**2
        ).sum(1)
        variance = np.concatenate([(self._inverse_root**2).sum(axis=1), local_variance])
        mean = np.concatenate([self._shared, self._local.ravel()])
        scale_of = np.concatenate(
            [np.repeat(regression.scale_of, self._sd.shape[1]), np.zeros(self.areas.size, int)]
        )
        part = np.concatenate(
            [np.ones(self._sd.size), (1 - (regression.area_bias / self._area_sd) ** 2).ravel()]
        )

        def by_scale(values: np.ndarray) -> np.ndarray:
            return np.bincount(scale_of + 1, values, len(self.scales) + 1)[1:]

        _, median, log_sd = map(np.array, zip(*regression.scales, strict=True))
        slope = by_scale(part * (mean**2 + variance - 1)) - np.log(self.scales / median) / log_sd**2
        learned = part * (1 - variance)
        information = by_scale(learned**2 + learned * np.maximum(learned, part * mean**2)) + 1 / log_sd**2
        return slope, information

    def whitening(self) -> Whitening:
        mode, *nudged = (
            Normal(self._regression, self._quadratic, self.scales * np.exp(step))
            for step in NUDGE * np.eye(len(self.scales) + 1, len(self.scales), k=-1)
        )
        return Whitening(
            scales=self.scales,
            scale_sd=self._score_scales()[1] ** -0.5,
            coefficients=self.coefficients,
            coefficient_slope=np.stack([n.coefficients - mode.coefficients for n in nudged], axis=-1) / NUDGE,
            areas=self.areas,
            area_slope=np.stack([n.areas - mode.areas for n in nudged], axis=-1) / NUDGE,
            shared_root=self._inverse_root,
            local_root=np.linalg.cholesky(self._local_covariance),
            response=self._response,
        )

    def draw(self, draws: int, rng: np.random.Generator) -> Posterior:
        """In mirrored pairs, which makes their mean far more exact."""

        def noise(*shape: int) -> np.ndarray:
            half = rng.standard_normal((*shape, (draws + 1) // 2))
            return np.concatenate([half, -half], axis=-1)[..., :draws]

        shared = self._inverse_root @ noise(len(self._shared))
        local = (
            np.linalg.cholesky(self._local_covariance) @ noise(*self.areas.shape) - self._response @ shared
        )
        return Posterior(
            self.coefficients[..., None] + self._sd[..., None] * shared.reshape(*self._sd.shape, draws),
            self.areas[..., None] + self._area_sd[..., None] * local,
            np.repeat(self.scales[:, None], draws, axis=1),
        )


def approximate(
    regression: Regression, start: Normal | None = None, progress: Progress = no_progress
) -> Normal:
    likelihood = Likelihood(regression)
    scales = start.scales if start else np.array([scale.median for scale in regression.scales])
    point = (start.coefficients, start.areas) if start else (0 * regression.spread, 0 * regression.offset)
    for done in range(MOST_ROUNDS):
        quadratic, before = likelihood.near(*point), scales
        normal = Normal(regression, quadratic, scales)
        # The first quadratic is too far from the mode to say anything of the scales.
        for _ in range(SCALE_STEPS if start or done else 0):
            normal = Normal(regression, quadratic, scales := normal.better_scales())
        moved = max(abs(normal.coefficients - point[0]).max(), abs(normal.areas - point[1]).max())
        if done and max(moved, abs(np.log(scales / before)).max()) < SETTLED:
            break
        point = likelihood.climb(point, (normal.coefficients, normal.areas), scales)
        progress(1 - 0.7 ** (done + 1))
    return normal
