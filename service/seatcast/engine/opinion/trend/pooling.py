"""Pool the polls into each party's daily path, in the whole and in each polled area. In angles,

poll = level[day] + house effect + N(0, 1/4n + poll_noise² + rounding)
level[day] = level[day - 1] + N(0, daily_move² × pace[day])
"""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.polls import USUAL_SAMPLE
from seatcast.engine.opinion.trend.areas import PolledAreas
from seatcast.engine.opinion.trend.polls import PollTable
from seatcast.engine.opinion.trend.settings import TrendSettings, angle_variance, to_angle, to_share
from seatcast.engine.opinion.trend.smoother import RandomWalk, smooth_robustly

MOST_HOUSES = 60
UNKNOWN = angle_variance(1000)
CERTAIN = angle_variance(0.001)
CROWDING_DAYS = 7
# Pollsters with larger samples lean less, up to this ratio of variances either way.
MOST_SIZE_CREDIT = 2.5


@dataclass(frozen=True, kw_only=True, eq=False)
class PollAverage:
    days: Int[np.ndarray, "day"]
    shares: Float[np.ndarray, "day name"]
    variance: Float[np.ndarray, "day name"]
    """Of the angles."""
    effects: Float[np.ndarray, "pollster name"]
    """House effects, as angles; NaN where the pollster has none of its own."""
    weights: Float[np.ndarray, "poll"]
    """Each poll's part in the last day's shares."""
    outliers: Bool[np.ndarray, "poll"]
    """Whether a figure was so far from the rest that it was given less weight."""


def pool_whole(
    table: PollTable, areas: PolledAreas, settings: TrendSettings, election_day: int | None
) -> PollAverage:
    """An area's polls count for as much as the area tells about the whole."""
    shares, apart = areas.read_as_whole(table.unrounded, table.area, settings.area_swing)
    direct = (~np.isnan(shares) & (apart < angle_variance(settings.area_swing))).any(0)
    known = ~np.isnan(areas.previous[0])
    prior = np.where(known & ~direct, angle_variance(settings.national_swing), UNKNOWN)
    prior[areas.contested[0] == 0] = CERTAIN
    days = np.arange(table.day.min() - 1, table.day.max() + 1)
    noise, steps = poll_variances(table, settings) + apart, daily_steps(days, settings, election_day)
    start = to_angle(np.nan_to_num(areas.previous[0]))
    return _pool(table, settings, to_angle(shares), noise, days, steps, start, prior)


def daily_steps(
    days: Int[np.ndarray, "day"], settings: TrendSettings, election_day: int | None
) -> Float[np.ndarray, "step"]:
    """The variance of the move into each day but the first. It grows as the election nears."""
    left = np.full(len(days) - 1, np.inf) if election_day is None else np.maximum(election_day - days[1:], 0)
    pace = 1 + (settings.campaign_speed**2 - 1) * np.exp(-left / settings.campaign_days)
    return angle_variance(settings.daily_move) * pace


def pool_area(
    table: PollTable, areas: PolledAreas, area: int, whole: PollAverage, settings: TrendSettings
) -> PollAverage:
    """The area's shares on the whole's last day: its polls are carried forward by the whole's moves."""
    now = to_angle(areas.to_area(whole.shares[-1], area))
    then = to_angle(areas.to_area(whole.shares[table.day - whole.days[0]], area))
    prior = (
        np.where(np.isnan(areas.previous[area]), 4, 1) * angle_variance(settings.area_swing)
        + whole.variance[-1]
    )
    angles = to_angle(table.unrounded) + now - then - np.nan_to_num(whole.effects[table.pollster])
    # Where an area's polls are far from its old map, it is the map that is doubted.
    prior += (np.nansum(angles - now, 0) / np.maximum((~np.isnan(angles)).sum(0), 1)) ** 2
    prior[areas.contested[area] == 0] = CERTAIN
    days = np.unique(np.concatenate([whole.days[[0, -1]], table.day]))
    steps = angle_variance(settings.area_daily_move) * np.diff(days)
    return _pool(table, settings, angles, poll_variances(table, settings), days, steps, now, prior)


def _pool(
    table: PollTable,
    settings: TrendSettings,
    angles: Float[np.ndarray, "poll name"],
    noise: Float[np.ndarray, "poll name"],
    days: Int[np.ndarray, "day"],
    steps: Float[np.ndarray, "step"],
    start: Float[np.ndarray, "name"],
    prior: Float[np.ndarray, "name"],
) -> PollAverage:
    levels = np.tile(start, (len(days), 1))
    variance = np.tile(prior, (len(days), 1))
    sizes = house_variances(table, settings)
    effects = np.full((len(sizes), len(start)), np.nan)
    weights, doubt = np.zeros(angles.shape), np.ones(angles.shape)
    knot = np.searchsorted(days, table.day)
    # Pollsters are numbered from the most prolific. The rarest have their house effects counted as noise.
    house = np.minimum(table.pollster, MOST_HOUSES)
    unhoused = np.where(house == MOST_HOUSES, (sizes * np.bincount(table.pollster))[table.pollster], 0)
    sizes[MOST_HOUSES:] = CERTAIN
    for name in np.flatnonzero(~np.isnan(angles).all(0)):
        asked = ~np.isnan(angles[:, name])
        houses, rows = np.unique(house[asked], return_inverse=True)
        walk = RandomWalk(
            knot=knot[asked],
            house=rows,
            value=angles[asked, name],
            noise=(noise[:, name] + unhoused)[asked],
            steps=steps,
            house_variance=sizes[houses],
            prior=(start[name], prior[name]),
        )
        fit = smooth_robustly(walk, settings.leap_sds, settings.outlier_sds)
        levels[:, name], variance[:, name], effects[houses, name] = fit.levels, fit.variances, fit.effects
        weights[asked, name], doubt[asked, name] = fit.weights, fit.walk.noise / walk.noise
    effects[MOST_HOUSES:] = np.nan
    variance = np.minimum(variance, 4 * angle_variance(settings.national_swing))
    shares = to_share(levels)
    if np.isnan(angles[:, -1]).all():
        shares[:, -1] = np.maximum(1 - shares[:, :-1].sum(1), 0)
        variance[:, -1] = variance[:, :-1].mean(1)
    shares, variance = balance(shares, variance)
    weight = weights @ shares[-1]
    return PollAverage(
        days=days,
        shares=shares,
        variance=variance,
        effects=effects,
        weights=weight / (weight.sum() or 1),
        outliers=doubt[:, :-1].max(1) > 2,
    )


def poll_variances(table: PollTable, settings: TrendSettings) -> Float[np.ndarray, "poll name"]:
    # Tracking polls whose fieldwork overlaps share their respondents.
    sampling = _polls_within(table, (table.days - 1) // 2) / (4 * table.respondents)
    # One pollster's polls of the same days err together, so that polling daily gains it little.
    method = _polls_within(table, CROWDING_DAYS) * angle_variance(settings.poll_noise)
    spread = np.maximum(np.nan_to_num(table.shares * (1 - table.shares)), 0.005)
    return (sampling + method)[:, None] + table.rounding[:, None] ** 2 / (48 * spread)


def house_variances(table: PollTable, settings: TrendSettings) -> Float[np.ndarray, "pollster"]:
    size = np.clip(table.respondents / USUAL_SAMPLE, 1 / MOST_SIZE_CREDIT, MOST_SIZE_CREDIT)
    polls = np.bincount(table.pollster)
    usual = np.where(polls > 0, np.bincount(table.pollster, size) / np.maximum(polls, 1), 1)
    return angle_variance(settings.house_effect) / usual


def _polls_within(table: PollTable, days: np.ndarray | int) -> np.ndarray:
    """By poll: how many of its pollster's polls of its area, itself included, are that near in time."""
    series = table.pollster * (table.area.max(initial=0) + 1) + table.area
    # No date's ordinal reaches 2**22, so each series has a stretch of the line to itself.
    place = (series.astype(np.int64) << 23) + table.day
    ordered = np.sort(place)
    return np.searchsorted(ordered, place + days, "right") - np.searchsorted(ordered, place - days, "left")


def balance(
    shares: Float[np.ndarray, "*day name"], variance: Float[np.ndarray, "*day name"]
) -> tuple[Float[np.ndarray, "*day name"], Float[np.ndarray, "*day name"]]:
    """Make shares (names last) add up to 1, moving most those whose angles are least certain.

    The variances come back too: as what the parties leave, the others are known about as well as they are.
    """
    for _ in range(3):
        give = variance * shares * (1 - shares) + 1e-12 * shares + 1e-30
        excess = shares.sum(-1, keepdims=True) - 1
        shares = np.maximum(shares - excess * give / give.sum(-1, keepdims=True), shares / 10)
    shares /= shares.sum(-1, keepdims=True)
    parties = np.average(variance[..., :-1], -1, shares[..., :-1] + 1e-12, keepdims=True)
    return shares, np.concatenate([variance[..., :-1], np.minimum(variance[..., -1:], 2 * parties)], -1)
