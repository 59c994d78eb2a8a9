"""A multilevel categorical regression, its log likelihood, and the fast fit.

Level effects are `lookup @ coefficients`. Each coefficient is normal around zero, with a standard deviation of
its `spread` times its term's scale. The fast fit is a normal approximation at the mode (Laplace's), with the scales
at their most probable values.
"""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import log_softmax

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.shapes import Bool, Float, Int

MOST_HALVINGS = 12
BLOCK_VALUES = 2**22
MOST_ROUNDS = 40
NEAR_MODE = 1
SCALE_STEPS = 3
LONGEST_STEP = 0.7
CENTRING_STEPS = 2
CENTRING_DRAWS = 64
SETTLED = 0.02


class Scale(NamedTuple):
    name: str
    median: float
    log_sd: float
    of_choice: bool = False
    """Whether it multiplies the scale of the areas' own effects for one choice. All choices have one, or none."""


@dataclass(frozen=True, eq=False, repr=False)
class Regression:
    """The first levels are the areas, with one more for respondents who gave none."""

    levels: Int[np.ndarray, "row term"]
    """The first term is the area."""
    counts: Float[np.ndarray, "row choice"]
    lookup: Float[np.ndarray, "level coefficient"]
    spread: Float[np.ndarray, "coefficient choice"]
    scale_of: Int[np.ndarray, "coefficient"]
    """Its position in `scales`, or -1 where the spread stands alone."""
    scales: tuple[Scale, ...]
    """The first is that of the areas' own effects."""
    offset: Float[np.ndarray, "area choice"]
    area_spread: Float[np.ndarray, "area choice"]
    area_bias: Float[np.ndarray, "area choice"]
    """The standard deviation of an error of the survey, which adds to the area's effect."""

    @property
    def scale_priors(self) -> tuple[Float[np.ndarray, "scale"], Float[np.ndarray, "scale"]]:
        """The medians, and the standard deviations of the logs."""
        return np.array([s.median for s in self.scales]), np.array([s.log_sd for s in self.scales])

    def coefficient_sd(self, scales: Float[Any, "scale"]) -> Float[Any, "coefficient choice"]:
        return self.spread * scales[self.scale_of, None] ** (self.scale_of >= 0)[:, None]

    @property
    def is_of_choice(self) -> Bool[np.ndarray, "scale"]:
        return np.array([scale.of_choice for scale in self.scales])

    def area_scales(self, scales: Float[Any, "scale *draw"]) -> Float[Any, "_ *draw"]:
        """One for all choices, or one for each."""
        return (
            scales[:1] * scales[np.flatnonzero(self.is_of_choice)] if self.is_of_choice.any() else scales[:1]
        )

    def area_sd(self, scales: Float[Any, "scale"]) -> Float[Any, "area choice"]:
        return ((self.area_scales(scales) * self.area_spread) ** 2 + self.area_bias**2) ** 0.5


class EffectDraws(NamedTuple):
    coefficients: Float[np.ndarray, "coefficient choice draw"]
    areas: Float[np.ndarray, "area choice draw"]
    """The area's own effect together with the survey's error there."""
    scales: Float[np.ndarray, "scale draw"]


def indicators(levels: Int[np.ndarray, "row term"], size: int) -> sparse.csr_array:
    """1 where the row has the level."""
    rows, terms = levels.shape
    entries = (np.ones(levels.size, np.float32), levels.ravel(), np.arange(0, levels.size + 1, terms))
    return sparse.csr_array(entries, shape=(rows, size))


Point = tuple[Float[np.ndarray, "coefficient choice"], Float[np.ndarray, "area choice"]]


class Quadratic(NamedTuple):
    """The log likelihood near a point, as `linear @ x - x @ curvature @ x / 2` over (coefficients, areas)."""

    shared: Float[np.ndarray, "effect effect"]
    cross: Float[np.ndarray, "area choice effect"]
    local: Float[np.ndarray, "area choice choice"]
    linear_shared: Float[np.ndarray, "effect"]
    linear_local: Float[np.ndarray, "area choice"]


class Likelihood:
    def __init__(self, regression: Regression) -> None:
        self._regression = regression
        self._rows = indicators(regression.levels, len(regression.lookup))
        self._area = regression.levels[:, 0]

    def log_shares(self, point: Point) -> Float[np.ndarray, "row choice"]:
        coefficients, areas = point
        own = (self._regression.offset + areas)[self._area]
        return log_softmax(self._rows @ (self._regression.lookup @ coefficients) + own, axis=1)

    def mean_residuals(self, posterior: EffectDraws) -> Float[np.ndarray, "level choice"]:
        """The answers less those expected, averaged over the draws."""
        counts, draws = self._regression.counts, posterior.areas.shape[-1]
        shares = sum(
            np.exp(self.log_shares((posterior.coefficients[..., draw], posterior.areas[..., draw])))
            for draw in range(draws)
        )
        return self._rows.T @ (counts - counts.sum(axis=1, keepdims=True) * shares / draws)

    def climb(self, point: Point, goal: Point, scales: Float[np.ndarray, "scale"]) -> Point:
        """Newton's step, halved until it is no step down."""
        sds = (self._regression.coefficient_sd(scales), self._regression.area_sd(scales))

        def log_density(at: Point) -> float:
            penalty = sum(((x / np.maximum(sd, 1e-12)) ** 2).sum() for x, sd in zip(at, sds, strict=True))
            return float((self._regression.counts * self.log_shares(at)).sum() - penalty / 2)

        here = log_density(point)
        for _ in range(MOST_HALVINGS):
            if log_density(goal) >= here:
                break
            goal = ((point[0] + goal[0]) / 2, (point[1] + goal[1]) / 2)
        return goal

    def near(self, point: Point) -> Quadratic:
        coefficients, areas = point
        counts, lookup = self._regression.counts, self._regression.lookup
        (count, choices), size = areas.shape, len(coefficients)
        shares = np.exp(self.log_shares(point))
        totals = counts.sum(axis=1, keepdims=True)
        shared = np.zeros((size, choices, size, choices))
        cross, local = np.zeros((count, choices, size, choices)), np.zeros((count, choices, choices))
        step = max(BLOCK_VALUES // size, 1)
        for start in range(0, len(counts), step):
            rows = slice(start, start + step)
            design, area = self._rows[rows] @ lookup, self._area[rows]
            # A multinomial's curvature is a sum over pairs of choices, each a contrast between the two.
            for first, second in zip(*np.triu_indices(choices, 1), strict=True):
                weight = totals[rows, 0] * shares[rows, first] * shares[rows, second]
                rooted = np.sqrt(weight)[:, None] * design
                by_area = sparse.csc_array((weight, area, np.arange(len(area) + 1)), shape=(count, len(area)))
                square, sums, total = rooted.T @ rooted, by_area @ design, by_area.sum(axis=1)
                for one, other in ((first, first), (second, second), (first, second), (second, first)):
                    sign = 1 if one == other else -1
                    shared[:, one, :, other] += sign * square
                    cross[:, one, :, other] += sign * sums
                    local[:, one, other] += sign * total

        residuals = self._rows.T @ (counts - totals * shares)
        square, sums = shared.reshape(size * choices, -1), cross.reshape(count, choices, -1)
        flat = coefficients.ravel()
        return Quadratic(
            square,
            sums,
            local,
            linear_shared=(lookup.T @ residuals).ravel() + square @ flat + np.tensordot(areas, sums),
            linear_local=residuals[:count] + sums @ flat + (local @ areas[..., None])[..., 0],
        )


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

    def better_scales(self, of_choices: bool) -> Float[np.ndarray, "scale"]:
        """The choices' scales move in turn with the rest, or together they would take the same step twice."""
        slope, information = self.scale_score
        slope = slope * (self.regression.is_of_choice == of_choices)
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
            sums = np.bincount(scale_of + 1, values, len(self.scales) + 1)[1:]
            if regression.is_of_choice.any():
                sums[regression.is_of_choice] = values[self.sd.size :].reshape(self.local.shape).sum(axis=0)
            return sums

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
        # Far from the mode a quadratic overstates the effects, and the scales would chase them without end.
        near = _distance(normal.effects, point) < NEAR_MODE
        for step in range(SCALE_STEPS if near else 0):
            of_choices = step == 1 and any(regression.is_of_choice)
            normal = LaplaceFit(regression, quadratic, scales := normal.better_scales(of_choices))
        if done and max(_distance(normal.effects, point), abs(np.log(scales / before)).max()) < SETTLED:
            break
        point = likelihood.climb(point, normal.effects, scales)
        progress(1 - 0.7 ** (done + 1))
    return normal


def _distance(one: Point, other: Point) -> float:
    return float(max(abs(a - b).max() for a, b in zip(one, other, strict=True)))
