"""The regression's log likelihood, with the slope and curvature that Newton's method needs."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from seatcast.engine.opinion.survey.multilevel.regression import Posterior, Regression, indicators

MOST_HALVINGS = 12
BLOCK_VALUES = 2**22


class Quadratic(NamedTuple):
    """The log likelihood near a point, as `linear @ x - x @ curvature @ x / 2` over (coefficients, areas)."""

    shared: np.ndarray
    cross: np.ndarray
    """By area, choice and flattened coefficient."""
    local: np.ndarray
    """By area, choice and choice."""
    linear_shared: np.ndarray
    linear_local: np.ndarray


class Likelihood:
    def __init__(self, regression: Regression) -> None:
        self._regression = regression
        self._rows = indicators(regression.levels, len(regression.lookup))
        self._area = regression.levels[:, 0]

    def log_shares(self, coefficients: np.ndarray, areas: np.ndarray) -> np.ndarray:
        own = (self._regression.offset + areas)[self._area]
        return log_softmax(self._rows @ (self._regression.lookup @ coefficients) + own, axis=1)

    def mean_residuals(self, posterior: Posterior) -> np.ndarray:
        """By level and choice: the answers less those expected, averaged over the draws."""
        counts, draws = self._regression.counts, posterior.areas.shape[-1]
        shares = sum(
            np.exp(self.log_shares(posterior.coefficients[..., draw], posterior.areas[..., draw]))
            for draw in range(draws)
        )
        return self._rows.T @ (counts - counts.sum(axis=1, keepdims=True) * shares / draws)

    def climb(
        self, point: tuple[np.ndarray, np.ndarray], goal: tuple[np.ndarray, np.ndarray], scales: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Newton's step, halved until it is no step down."""
        sds = (self._regression.coefficient_sd(scales), self._regression.area_sd(scales))

        def log_density(at: tuple[np.ndarray, np.ndarray]) -> float:
            penalty = sum(((x / np.maximum(sd, 1e-12)) ** 2).sum() for x, sd in zip(at, sds, strict=True))
            return float((self._regression.counts * self.log_shares(*at)).sum() - penalty / 2)

        here = log_density(point)
        for _ in range(MOST_HALVINGS):
            if log_density(goal) >= here:
                break
            goal = ((point[0] + goal[0]) / 2, (point[1] + goal[1]) / 2)
        return goal

    def near(self, coefficients: np.ndarray, areas: np.ndarray) -> Quadratic:
        counts, lookup = self._regression.counts, self._regression.lookup
        (count, choices), size = areas.shape, len(coefficients)
        shares = np.exp(self.log_shares(coefficients, areas))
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
        square, sums, flat = (
            shared.reshape(size * choices, -1),
            cross.reshape(count, choices, -1),
            coefficients.ravel(),
        )
        return Quadratic(
            square,
            sums,
            local,
            linear_shared=(lookup.T @ residuals).ravel() + square @ flat + np.tensordot(areas, sums),
            linear_local=residuals[:count] + sums @ flat + (local @ areas[..., None])[..., 0],
        )
