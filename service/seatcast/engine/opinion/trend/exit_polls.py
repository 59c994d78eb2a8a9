"""Exit polls measure the result itself, so they are free of the campaign polls' shared error and drift."""

from dataclasses import replace

import numpy as np

from seatcast.engine.opinion.trend.belief import Belief, follow
from seatcast.engine.opinion.trend.outlook import drift_growth
from seatcast.engine.opinion.trend.places import Places
from seatcast.engine.opinion.trend.readings import Readings
from seatcast.engine.opinion.trend.scale import angle_variance, balance, to_angle, to_share
from seatcast.engine.opinion.trend.settings import Settings


def set_apart(readings: Readings) -> tuple[Readings, np.ndarray]:
    """The readings for the trend, and by name whether it must borrow exit polls for want of any other."""
    asked = ~np.isnan(readings.shares)
    borrowed = ~asked[~readings.exit].any(0)
    borrowed[-1] = readings.exit.all()
    hidden = readings.exit[:, None] & ~borrowed
    kept = replace(readings, shares=np.where(hidden, np.nan, readings.shares))
    return kept[(asked & ~hidden).any(1)], borrowed


def update(
    belief: Belief, exits: Readings, borrowed: np.ndarray, places: Places, settings: Settings, day: int
) -> tuple[Belief, np.ndarray, np.ndarray]:
    """The belief after the exit polls, and each one's weight in the whole and in its own area."""
    # An exit poll of an early phase of voting says less about the last one.
    early = angle_variance(settings.drift) * drift_growth(np.maximum(day - exits.day, 0))
    noise = (1 / (4 * exits.respondents) + angle_variance(settings.poll_noise) + early)[:, None]
    shared = angle_variance(settings.exit_error * settings.caution)
    # What the trend borrowed from exit polls must not count twice.
    vague = np.where(borrowed, 1e3, 0)
    shares, common, own = belief.shares.copy(), belief.common.copy(), belief.own.copy()

    as_whole, apart = places.read_as_whole(exits.shares, exits.area)
    shares[0], left, weights = _combine(shares[0], common[0], vague, as_whole, noise + apart, shared)
    common *= left / common[0]
    area_weights = np.zeros(len(exits))
    for area in range(1, len(shares)):
        shares[area] = follow(shares[area], places, area, belief.shares[0], shares[0])
        here = exits.area == area
        if here.any():
            variance = common[area] + own[area]
            shares[area], left, area_weights[here] = _combine(
                shares[area], variance, vague, exits.shares[here], noise[here], shared
            )
            common[area] *= left / variance
            own[area] *= left / variance
    return replace(belief, shares=shares, common=common, own=own), weights, area_weights


def _combine(
    shares: np.ndarray,
    variance: np.ndarray,
    vague: np.ndarray,
    polled: np.ndarray,
    noise: np.ndarray,
    shared: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The new shares, the variance that is left, and each poll's weight."""
    precision = np.where(np.isnan(polled), 0, 1 / noise)
    total = precision.sum(0)
    measured = total / (1 + total * shared)
    left = np.where(total > 0, 1 / (1 / (variance + vague) + measured), variance)
    weights = left * measured * precision / np.maximum(total, 1e-30)
    angles = to_angle(shares)
    angles += (weights * np.nan_to_num(to_angle(polled) - angles)).sum(0)
    shares, left = balance(to_share(angles), left)
    return shares, left, weights @ shares
