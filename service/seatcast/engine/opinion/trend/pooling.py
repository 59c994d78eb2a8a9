"""Pool the polls into each party's daily path, in the whole and in each polled area."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.opinion.trend.places import Places
from seatcast.engine.opinion.trend.readings import Readings
from seatcast.engine.opinion.trend.scale import angle_variance, balance, to_angle, to_share
from seatcast.engine.opinion.trend.smoother import Series, Smoothed

MOST_HOUSES = 40
UNKNOWN = angle_variance(1000)
SINCE_PREVIOUS = angle_variance(8)
"""How far a party moves from one election to the next."""
AREA_SWING = angle_variance(4)
"""How far an area's swing is from the whole's."""
AREA_WALK = angle_variance(0.15)
DESIGN_EFFECT = 1.0
POLL_NOISE = angle_variance(0.7)
HOUSE = angle_variance(1.2)
WALK = angle_variance(0.25)


@dataclass(frozen=True, kw_only=True, eq=False)
class Pooled:
    days: np.ndarray
    shares: np.ndarray
    """By day and name."""
    variance: np.ndarray
    """Of the angles, by day and name."""
    leans: np.ndarray
    """Angles, by pollster and name; NaN where the pollster has none of its own."""
    weights: np.ndarray
    """By reading: its part in the last day's shares."""


def pool_whole(readings: Readings, places: Places, pollsters: int) -> Pooled:
    """An area's polls count for as much as the area tells about the whole."""
    local = (readings.area > 0)[:, None]
    shares = np.where(local, places.to_whole(readings.shares, readings.area), readings.shares)
    reach = places.reach[readings.area]
    shares[local & (reach == 0)] = np.nan
    # All of an area's polls share its swing, so together they count as one reading of it.
    apart = (
        AREA_SWING * (1 - reach) / np.maximum(reach, 1e-9) * np.bincount(readings.area)[readings.area, None]
    )
    noise = _noise(readings) + np.where(local, apart, 0)
    direct = (~np.isnan(shares) & (~local | (reach > 0.99))).any(0)
    known = ~np.isnan(places.previous[0])
    prior = np.where(known & ~direct, SINCE_PREVIOUS, np.where(places.presence[0] > 0, UNKNOWN, 1e-10))
    days = np.arange(readings.day.min() - 1, readings.day.max() + 1)
    start = to_angle(np.nan_to_num(places.previous[0]))
    return _pool(readings, to_angle(shares), noise, days, WALK, start, prior, pollsters)


def pool_area(readings: Readings, places: Places, area: int, whole: Pooled) -> Pooled:
    """The area's shares on the whole's last day: its polls are carried forward by the whole's moves."""
    now = to_angle(places.to_area(whole.shares[-1], area))
    then = to_angle(places.to_area(whole.shares[readings.day - whole.days[0]], area))
    angles = to_angle(readings.shares) + now - then - np.nan_to_num(whole.leans[readings.pollster])
    mapped = ~np.isnan(places.previous[area])
    prior = np.where(mapped, AREA_SWING, 4 * AREA_SWING) + whole.variance[-1]
    prior[places.presence[area] == 0] = 1e-10
    days = np.unique([whole.days[0], *readings.day, whole.days[-1]])
    return _pool(readings, angles, _noise(readings), days, AREA_WALK, now, prior, len(whole.leans))


def _pool(
    readings: Readings,
    angles: np.ndarray,
    noise: np.ndarray,
    days: np.ndarray,
    walk: float,
    start: np.ndarray,
    prior: np.ndarray,
    pollsters: int,
) -> Pooled:
    names = angles.shape[1]
    levels, variance = np.tile(start, (len(days), 1)), np.tile(prior, (len(days), 1))
    leans, weights = np.full((pollsters, names), np.nan), np.zeros(angles.shape)
    knot = np.searchsorted(days, readings.day)
    house = np.minimum(readings.pollster, MOST_HOUSES)
    for name in range(names):
        asked = ~np.isnan(angles[:, name])
        if not asked.any():
            continue
        houses, rows = np.unique(house[asked], return_inverse=True)
        series = Series(
            knot=knot[asked],
            house=rows,
            value=angles[asked, name],
            noise=noise[asked, name],
            steps=walk * np.diff(days),
            lean=np.full(len(houses), HOUSE),
            prior=(start[name], prior[name]),
        )
        fit = Smoothed(series)
        fit = Smoothed(
            replace(series, noise=series.noise * np.maximum(fit.residuals**2 / series.noise / 6, 1))
        )
        levels[:, name], variance[:, name], weights[asked, name] = fit.levels, fit.variances, fit.weights
        leans[houses, name] = fit.leans
    shares = to_share(levels)
    if np.isnan(angles[:, -1]).all():
        shares[:, -1] = np.maximum(1 - shares[:, :-1].sum(1), 0)
        variance[:, -1] = variance[:, :-1].mean(1)
    shares = balance(shares, variance)
    return Pooled(
        days=days,
        shares=shares,
        variance=np.minimum(variance, 4 * SINCE_PREVIOUS),
        leans=leans,
        weights=weights @ shares[-1],
    )


def _noise(readings: Readings) -> np.ndarray:
    sampling = DESIGN_EFFECT / (4 * readings.respondents)
    spread = np.maximum(np.nan_to_num(readings.shares * (1 - readings.shares)), 0.005)
    return (sampling + POLL_NOISE)[:, None] + readings.rounding[:, None] ** 2 / (48 * spread)
