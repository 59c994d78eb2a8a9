"""Weighted points as a posterior, and how to draw one from a search's simulations.

The paper's distance lets noisy seat counts drown the statistics that tell most. So nearness is measured
between regression estimates of the parameters (Fearnhead and Prangle 2012), and what is left of the gap is
regressed away (Beaumont, Zhang and Balding 2002).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from seatcast.engine.research.fits.search import Search

# The share of the simulations that each pass keeps: the regression is fitted again, nearer to the result.
NEIGHBOURHOODS = (0.5, 0.2)
RIDGE = 1e-3
EDGE = 1e-4
BINS = 10


@dataclass(frozen=True, eq=False)
class Posterior:
    points: np.ndarray
    weights: np.ndarray

    @property
    def effective(self) -> float:
        """How many equal points the weighted ones are worth."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    @property
    def mean(self) -> np.ndarray:
        return np.average(self.points, axis=0, weights=self.weights)

    @property
    def covariance(self) -> np.ndarray:
        return np.atleast_2d(np.cov(self.points.T, aweights=self.weights, ddof=0))

    def quantiles(self, *levels: float) -> np.ndarray:
        return np.quantile(self.points, levels, axis=0, weights=self.weights, method="inverted_cdf")

    def mode(self) -> np.ndarray:
        """For each parameter, the middle of the fullest bin of a histogram of the central points."""
        modes = []
        for column, low, high in zip(self.points.T, *self.quantiles(0.005, 0.995), strict=True):
            counts, edges = np.histogram(column, BINS, (low, high + 1e-9), weights=self.weights)
            # Neighbouring bins count for half, so that one full bin among empty ones does not decide.
            fullest = np.convolve(counts, [0.5, 1, 0.5], "same").argmax()
            modes.append(edges[fullest : fullest + 2].mean())
        return np.clip(modes, 0, 1)

    def centred_on(self, median: np.ndarray) -> "Posterior":
        shift = _stretch(median) - _stretch(self.quantiles(0.5)[0])
        return Posterior(ndtr(_stretch(self.points) + shift), self.weights)

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Equally weighted points, by systematic resampling, in random order."""
        marks = (rng.random() + np.arange(count)) / count
        rows = np.searchsorted(self.weights.cumsum() / self.weights.sum(), marks).clip(
            0, len(self.points) - 1
        )
        return rng.permutation(self.points[rows])


def find_posterior(search: Search) -> Posterior:
    rows = np.arange(len(search.points))
    for share in NEIGHBOURHOODS:
        gaps = _gaps(search.features[rows], search.points[rows], search.target)
        nearest = np.argsort((gaps**2).sum(1), kind="stable")[: round(share * len(search.points))]
        rows, gaps = rows[nearest], gaps[nearest]
    squares = (gaps**2).sum(1)
    weights = (1 - squares / (1.001 * squares.max() + 1e-30)) * search.weights(rows)
    # A result beyond every simulation would carry the regression off with it.
    gaps -= np.clip(0, gaps.min(0), gaps.max(0))
    stretched, root = _stretch(search.points[rows]), np.sqrt(weights / weights.sum())[:, None]
    design = np.column_stack([np.ones(len(rows)), gaps]) * root
    slopes = np.linalg.solve(
        design.T @ design + RIDGE * np.diag(np.arange(design.shape[1]) > 0), design.T @ (stretched * root)
    )
    return Posterior(ndtr(stretched - gaps @ slopes[1:]), weights)


def standardise(features: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both in units of the simulations' SD, with the target held within their range."""
    mean, scale = features.mean(0), features.std(0) + 1e-6
    return (features - mean) / scale, (target.clip(features.min(0), features.max(0)) - mean) / scale


def _gaps(features: np.ndarray, points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """How far each simulation's estimate lies from the result's, in units of the estimates' error."""
    features, target = standardise(features, target)
    centred = points - points.mean(0)
    solver = np.linalg.solve(features.T @ features + RIDGE * len(points) * np.eye(len(target)), features.T)
    slopes, leverage = solver @ centred, (features * solver.T).sum(1) + 1 / len(points)
    # Each simulation is left out of its own estimate, as the real result is.
    errors = (centred - features @ slopes) / (1 - leverage).clip(0.01)[:, None]
    return (centred - errors - target @ slopes) / (errors.std(0) + 1e-12)


def _stretch(points: np.ndarray) -> np.ndarray:
    """From the unit cube to a scale without bounds."""
    return ndtri(points.clip(EDGE, 1 - EDGE))
