"""Pool the polls into each party's daily path, in the whole and in each polled area."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.opinion.trend.noise import lean_variances, poll_variances
from seatcast.engine.opinion.trend.places import AREA_SWING, Places
from seatcast.engine.opinion.trend.readings import Readings
from seatcast.engine.opinion.trend.robust import smooth_robustly
from seatcast.engine.opinion.trend.scale import angle_variance, balance, to_angle, to_share
from seatcast.engine.opinion.trend.settings import Settings
from seatcast.engine.opinion.trend.smoother import Series

MOST_HOUSES = 60
CAMPAIGN_DAYS = 25
UNKNOWN = angle_variance(1000)
CERTAIN = angle_variance(0.001)
# How far a party moves from one election to the next.
SINCE_PREVIOUS = angle_variance(8)
# How far an area moves in a day, apart from the whole.
AREA_WALK = angle_variance(0.2)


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
    outliers: np.ndarray
    """By reading: whether a figure was so far from the rest that it was given less weight."""


def pool_whole(readings: Readings, places: Places, settings: Settings, election_day: int | None) -> Pooled:
    """An area's polls count for as much as the area tells about the whole."""
    shares, apart = places.read_as_whole(readings.unrounded, readings.area)
    direct = (~np.isnan(shares) & (apart < AREA_SWING)).any(0)
    known = ~np.isnan(places.previous[0])
    prior = np.where(known & ~direct, SINCE_PREVIOUS, UNKNOWN)
    prior[places.presence[0] == 0] = CERTAIN
    days = np.arange(readings.day.min() - 1, readings.day.max() + 1)
    table = _Table(
        angles=to_angle(shares),
        noise=poll_variances(readings, settings) + apart,
        days=days,
        steps=daily_steps(days, settings, election_day),
        start=to_angle(np.nan_to_num(places.previous[0])),
        prior=prior,
    )
    return _pool(readings, table, settings)


def daily_steps(days: np.ndarray, settings: Settings, election_day: int | None) -> np.ndarray:
    """The variance of the move into each day but the first. It grows as the election nears."""
    left = np.full(len(days) - 1, np.inf) if election_day is None else np.maximum(election_day - days[1:], 0)
    pace = 1 + (settings.campaign_speed**2 - 1) * np.exp(-left / CAMPAIGN_DAYS)
    return angle_variance(settings.daily_move) * pace


def pool_area(readings: Readings, places: Places, area: int, whole: Pooled, settings: Settings) -> Pooled:
    """The area's shares on the whole's last day: its polls are carried forward by the whole's moves."""
    now = to_angle(places.to_area(whole.shares[-1], area))
    then = to_angle(places.to_area(whole.shares[readings.day - whole.days[0]], area))
    prior = np.where(np.isnan(places.previous[area]), 4, 1) * AREA_SWING + whole.variance[-1]
    prior[places.presence[area] == 0] = CERTAIN
    days = np.unique(np.concatenate([whole.days[[0, -1]], readings.day]))
    table = _Table(
        angles=to_angle(readings.unrounded) + now - then - np.nan_to_num(whole.leans[readings.pollster]),
        noise=poll_variances(readings, settings),
        days=days,
        steps=AREA_WALK * np.diff(days),
        start=now,
        prior=prior,
    )
    return _pool(readings, _allow_for_surges(table), settings)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Table:
    """A `Series` for every name at once."""

    angles: np.ndarray
    noise: np.ndarray
    days: np.ndarray
    steps: np.ndarray
    start: np.ndarray
    prior: np.ndarray


def _allow_for_surges(table: _Table) -> _Table:
    """Where an area's polls are far from its old map, it is the map that is doubted."""
    asked = ~np.isnan(table.angles)
    surprise = np.where(asked, table.angles - table.start, 0).sum(0) / np.maximum(asked.sum(0), 1)
    return replace(table, prior=table.prior + np.where(table.prior > CERTAIN, surprise**2, 0))


def _pool(readings: Readings, table: _Table, settings: Settings) -> Pooled:
    levels = np.tile(table.start, (len(table.days), 1))
    variance = np.tile(table.prior, (len(table.days), 1))
    lean = lean_variances(readings, settings)
    leans = np.full((len(lean), len(table.start)), np.nan)
    weights, doubt = np.zeros(table.angles.shape), np.ones(table.angles.shape)
    knot = np.searchsorted(table.days, readings.day)
    # Pollsters are numbered from the most prolific. The rarest have their leans counted as noise.
    house = np.minimum(readings.pollster, MOST_HOUSES)
    unhoused = np.where(house == MOST_HOUSES, (lean * np.bincount(readings.pollster))[readings.pollster], 0)
    lean[MOST_HOUSES:] = CERTAIN
    for name in np.flatnonzero(~np.isnan(table.angles).all(0)):
        asked = ~np.isnan(table.angles[:, name])
        houses, rows = np.unique(house[asked], return_inverse=True)
        series = Series(
            knot=knot[asked],
            house=rows,
            value=table.angles[asked, name],
            noise=(table.noise[:, name] + unhoused)[asked],
            steps=table.steps,
            lean=lean[houses],
            prior=(table.start[name], table.prior[name]),
        )
        fit = smooth_robustly(series)
        levels[:, name], variance[:, name], leans[houses, name] = fit.levels, fit.variances, fit.leans
        weights[asked, name], doubt[asked, name] = fit.weights, fit.series.noise / series.noise
    leans[MOST_HOUSES:] = np.nan
    variance = np.minimum(variance, 4 * SINCE_PREVIOUS)
    shares = to_share(levels)
    if np.isnan(table.angles[:, -1]).all():
        shares[:, -1] = np.maximum(1 - shares[:, :-1].sum(1), 0)
        variance[:, -1] = variance[:, :-1].mean(1)
    shares, variance = balance(shares, variance)
    weight = weights @ shares[-1]
    return Pooled(
        days=table.days,
        shares=shares,
        variance=variance,
        leans=leans,
        weights=weight / (weight.sum() or 1),
        outliers=doubt[:, :-1].max(1) > 2,
    )
