"""A multilevel categorical regression, as data that both ways of fitting it read, and its log likelihood.

Level effects are `lookup @ coefficients`. Each coefficient is normal around zero, with a standard deviation of
its `spread` times its term's scale.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from seatcast.engine.arrays.shapes import Float, Int

MOST_HALVINGS = 12
BLOCK_VALUES = 2**22


class Scale(NamedTuple):
    name: str
    median: float
    log_sd: float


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

    def area_sd(self, scales: Float[Any, "scale"]) -> Float[Any, "area choice"]:
        return ((scales[0] * self.area_spread) ** 2 + self.area_bias**2) ** 0.5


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
