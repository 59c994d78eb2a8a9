"""The fast fit: a normal approximation at the mode, with the scales at their most probable values."""

from functools import cached_property

import numpy as np
from scipy import linalg

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.opinion.survey.multilevel.conditional import Conditional
from seatcast.engine.opinion.survey.multilevel.likelihood import Likelihood, Quadratic
from seatcast.engine.opinion.survey.multilevel.regression import Posterior, Regression

MOST_ROUNDS = 25
SCALE_STEPS = 3
LONGEST_STEP = 0.7
CENTRING_STEPS = 2
CENTRING_DRAWS = 64
SETTLED = 0.02


class Normal(Conditional):
    """The approximate posterior."""

    def __init__(self, regression: Regression, quadratic: Quadratic, scales: np.ndarray) -> None:
        super().__init__(regression, quadratic, scales, np, linalg)
        self._regression, self.quadratic = regression, quadratic

    @property
    def effects(self) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and the areas' effects at the centre."""
        return self.sd * self.shared.reshape(self.sd.shape), self.area_sd * self.local

    def draw(self, draws: int, rng: np.random.Generator) -> Posterior:
        """In mirrored pairs, which makes their mean far more exact."""

        def noise(*shape: int) -> np.ndarray:
            half = rng.standard_normal((*shape, (draws + 1) // 2))
            return np.concatenate([half, -half], axis=-1)[..., :draws]

        shared, local = self.colour(noise(len(self.shared)), noise(*self.local.shape))
        return Posterior(
            self.sd[..., None] * shared,
            self.area_sd[..., None] * local,
            np.repeat(self.scales[:, None], draws, axis=1),
        )

    def move_to_mean(self, rng: np.random.Generator) -> None:
        """Shift from the mode to where the score averages zero, as it does over the true posterior.

        Draws around the mode would overstate every small party, since its share is convex in its logit.
        """
        likelihood, seed = Likelihood(self._regression), rng.integers(2**32)
        for _ in range(CENTRING_STEPS):
            by_level = likelihood.mean_residuals(self.draw(CENTRING_DRAWS, np.random.default_rng(seed)))
            shared, local = self.solve(
                (self.sd * (self._regression.lookup.T @ by_level)).ravel() - self.shared,
                self.area_sd * by_level[: len(self.local)] - self.local,
            )
            self.shared, self.local = self.shared + shared, self.local + local

    def better_scales(self) -> np.ndarray:
        slope, information = self.scale_score
        return self.scales * np.exp((slope / information).clip(-LONGEST_STEP, LONGEST_STEP))

    @cached_property
    def scale_score(self) -> tuple[np.ndarray, np.ndarray]:
        """By log scale: the slope and rough curvature of the log marginal likelihood plus the log prior."""
        regression, inverse_root = self._regression, linalg.lapack.dtrtri(self.root)[0]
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
    regression: Regression, start: Normal | None = None, progress: Progress = no_progress
) -> Normal:
    likelihood = Likelihood(regression)
    scales = start.scales if start else regression.scale_priors[0]
    point = start.effects if start else (0 * regression.spread, 0 * regression.offset)
    for done in range(MOST_ROUNDS):
        quadratic, before = likelihood.near(*point), scales
        normal = Normal(regression, quadratic, scales)
        # The first quadratic is too far from the mode to say anything of the scales.
        for _ in range(SCALE_STEPS if start or done else 0):
            normal = Normal(regression, quadratic, scales := normal.better_scales())
        moved = max(abs(new - old).max() for new, old in zip(normal.effects, point, strict=True))
        if done and max(moved, abs(np.log(scales / before)).max()) < SETTLED:
            break
        point = likelihood.climb(point, normal.effects, scales)
        progress(1 - 0.7 ** (done + 1))
    return normal
