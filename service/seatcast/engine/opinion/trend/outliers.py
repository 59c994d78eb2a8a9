"""One poll far from the rest counts for little, and two that agree let the walk leap.

With d a figure's distance from what all other polls expect of it, and z that distance in SDs:

    excess = (the poll's two largest z²) / outlier_sds²
    Var d is taken to be excess² times its usual size, where excess > 1
"""

from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.engine.opinion.trend.smoother import Smoothed, Walks, smooth

ROUNDS = 2
SILENCE_DAYS = 60
"""After so long, nothing is left to contradict a poll."""
# The usual scatter counts as this many figures. Polls that herd are still allowed this part of its variance.
USUAL_FIGURES, LEAST_SCATTER = 30, 0.5
CAP = 100.0
POWER = 2


def smooth_robustly(
    walks: Walks, day: Int[np.ndarray, "poll"], area: Int[np.ndarray, "poll"], settings: TrendSettings
) -> tuple[Smoothed, Float[np.ndarray, "name poll"], float]:
    """The fit, each figure's noise in it, and the variance of z. The last name, the others, accuses no poll."""
    fit, noise, asked = smooth(walks), walks.noise, np.isfinite(walks.noise)
    # Of two polls, neither is the odd one out.
    trusted = (area == 0) & (np.count_nonzero(area == 0) < 3)
    for done in range(2 * ROUNDS + 1):
        rest = np.maximum(1 - fit.leverage, 1e-6)
        distance, unknown = asked * fit.residuals / rest, fit.leverage * np.where(asked, noise, 0) / rest
        squares = distance**2 / (walks.noise + unknown)
        telling = (asked & (rest > 0.01))[:-1]
        scatter = (USUAL_FIGURES + np.minimum(squares[:-1], 9)[telling].sum()) / (USUAL_FIGURES + telling.sum())
        squares /= max(scatter, LEAST_SCATTER)
        if done == ROUNDS:
            leaps, agreed = _agreed(np.where(squares > settings.leap_sds**2, distance, 0), walks.knot, day, area)
            if agreed.any():
                walks, trusted, squares = replace(walks, steps=walks.steps + leaps), trusted | agreed * (area > 0), squares * ~agreed
            else:
                break
        excess = np.sort(squares[:-1], 0)[-2:].sum(0) / settings.outlier_sds**2
        wider = np.where(trusted, 0, np.maximum(excess, 1) ** POWER - 1)
        doubted = walks.noise + np.where(asked, walks.noise + unknown, 0) * wider
        pull = np.abs(distance) * np.sqrt(unknown) / CAP - unknown
        over = np.where(asked & ~trusted, pull / walks.noise, 0)[:-1].max(0)
        doubted = np.maximum(doubted, walks.noise * np.maximum(over, 1))
        if done == ROUNDS or not np.allclose(doubted, noise, 0.05, 0):
            fit = smooth(replace(walks, noise=(noise := doubted)))
    return fit, noise, scatter


def _agreed(far: np.ndarray, knot: np.ndarray, day: np.ndarray, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance to add to each step, and the polls that are borne out by one of the next two or last two."""
    order = np.lexsort((day, area))
    pairs = [(order[:-lag], order[lag:]) for lag in (1, 2)]
    earlier, later = pairs[0]
    alone = later[(area[earlier] == area[later]) & (day[later] - day[earlier] > SILENCE_DAYS)]
    first, second = np.concatenate([*pairs, (alone, alone)], axis=1)
    alike = (far[:, first] * far[:, second] > 0) & (area[first] == area[second])
    name, pair = np.nonzero(alike)
    first, second = first[pair], second[pair]
    leaps, agreed = np.zeros((len(far), knot.max())), np.zeros(len(day), bool)
    size = np.minimum(far[name, first] ** 2, far[name, second] ** 2) * (area[first] == 0)
    np.maximum.at(leaps, (name, knot[first] - 1), size)
    agreed[first[name < len(far) - 1]] = agreed[second[name < len(far) - 1]] = True
    return leaps, agreed
