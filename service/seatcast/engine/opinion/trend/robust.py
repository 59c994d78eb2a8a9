"""Tell a leap in opinion, which several polls agree on, from one poll that is wrong."""

from dataclasses import replace

import numpy as np

from seatcast.engine.opinion.trend.smoother import Series, Smoothed

LEAP_SDS = 2.5
OUTLIER_SDS = 3.5
ROUNDS = 3


def smooth_robustly(series: Series) -> Smoothed:
    """The walk may leap where the polls agree that it did; a lone reading counts for less the further it is."""
    fit = Smoothed(series)
    for _ in range(ROUNDS):
        leaps = _leaps_agreed_on(fit) + _leaps_between_polls(fit)
        if not leaps.any():
            break
        fit = Smoothed(series := replace(series, steps=series.steps + leaps))
    for _ in range(ROUNDS):
        excess = fit.residuals**2 / (OUTLIER_SDS**2 * series.noise)
        if excess.max() <= 1:
            break
        fit = Smoothed(replace(series, noise=series.noise * np.maximum(excess, 1) ** 2))
    return fit


def _leaps_agreed_on(fit: Smoothed) -> np.ndarray:
    """By step: the variance to add around any two readings in a row that miss the fit on the same side."""
    series, order = fit.series, np.argsort(fit.series.knot, kind="stable")
    knot, missed = series.knot[order], fit.residuals[order]
    far = np.sign(missed) * (missed**2 > LEAP_SDS**2 * series.noise[order])
    pairs = np.flatnonzero(far[:-1] * far[1:] > 0)
    added = np.zeros(len(series.steps))
    for first in pairs.tolist():
        start, end = knot[max(first - 1, 0)], knot[min(first + 2, len(knot) - 1)]
        added[start:end] += missed[first] * missed[first + 1] / max(end - start, 1)
    return added


def _leaps_between_polls(fit: Smoothed) -> np.ndarray:
    """By step: the variance to add to a gap in the polls, long enough to outweigh their noise, that hid a leap."""
    series = fit.series
    knots = np.unique(series.knot)
    walked = np.diff(np.append(0, series.steps.cumsum())[knots])
    surprise = np.diff(fit.levels[knots]) ** 2 / walked
    short = np.where((walked > np.median(series.noise)) & (surprise > LEAP_SDS**2), surprise - 1, 0)
    added = np.zeros(len(series.steps))
    added[knots[0] : knots[-1]] = np.repeat(short, np.diff(knots))
    return added * series.steps
