"""Pool the polls of every area into each party's daily path, and read each area against that path. In angles,

poll = level[day] + house + population + sponsor + area + N(0, 1/4n + poll_noise² + rounding)
level[day] = level[day - 1] + N(0, daily_move² × pace[day])
area[day] = area[day - 1] + N(0, area_daily_move²)
"""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.polls import USUAL_SAMPLE
from seatcast.engine.opinion.trend.areas import PolledAreas, angle_where_standing, ratio
from seatcast.engine.opinion.trend.outliers import smooth_robustly
from seatcast.engine.opinion.trend.polls import PollTable
from seatcast.engine.opinion.trend.settings import TrendSettings, angle_variance, to_angle, to_share
from seatcast.engine.opinion.trend.smoother import Smoothed, Walks, add_up, smooth

MOST_HOUSES = 60
MOST_AREAS = 60
UNKNOWN = angle_variance(1000)
CERTAIN = angle_variance(0.001)
CROWDING_DAYS = 7
# Pollsters with larger samples lean less, up to this ratio of variances either way.
MOST_SIZE_CREDIT = 2.5
# Areas' swings have heavy tails, so their polls are held against a map this many times less sure.
MAP_DOUBT = 1.5


@dataclass(frozen=True, kw_only=True, eq=False)
class PollAverage:
    days: Int[np.ndarray, "day"]
    shares: Float[np.ndarray, "day name"]
    variance: Float[np.ndarray, "day name"]
    """Of the angles."""
    direct: Bool[np.ndarray, "name"]
    """Whether any poll of the whole asks about it."""
    effects: Float[np.ndarray, "pollster name"]
    """House effects, as angles; NaN where the pollster has none of its own."""
    weights: Float[np.ndarray, "poll name"]
    """Each poll's part in the last level. A local one has none where polls of the whole ask."""
    houses: Float[np.ndarray, "pollster"]
    """Each pollster's part in the last day's shares."""
    outliers: Bool[np.ndarray, "poll"]
    adjusted: Float[np.ndarray, "poll name"]
    """A poll's angles where each party stands, less its leans and carried to the last day by the whole's moves."""
    noise: Float[np.ndarray, "poll name"]
    """Their variance, with any doubt; infinite where it did not ask."""


def pool(
    table: PollTable, areas: PolledAreas, settings: TrendSettings, election_day: int | None, until: int = 0
) -> PollAverage:
    """The path runs to the last poll, or level to `until` if that is later."""
    asked, local, names = ~np.isnan(table.shares), table.area > 0, table.shares.shape[1]
    contested, previous = areas.contested[table.area], areas.previous[0]
    asked &= (contested > 0) | ~local[:, None]
    direct, everywhere = asked[~local].any(0), np.where(areas.contested[0] > 0, areas.contested[0], 1)
    shares, start = _less_sponsors(table, settings), to_angle(np.nan_to_num(previous))
    within, noise = angle_where_standing(shares, contested), poll_variances(table, settings)
    implied = within - areas.offset[table.area]
    implied = np.where(everywhere < 1, to_angle(to_share(implied) * everywhere), implied)
    # A party that stands in few places moves the whole's angle by less than its own.
    lever = np.where(local[:, None], np.sqrt(everywhere), 1)
    noise = np.where(asked, noise / np.where(local[:, None] & asked, contested, 1), np.inf)
    effect, sizes, unexplained = _effects(table, areas, direct, settings)
    days = np.arange(table.day.min() - 1, max(table.day.max(), until) + 1)
    knots = np.unique(np.append(days[[0, -1]], table.day))
    walked = np.append(0, daily_steps(days, settings, election_day).cumsum())
    walks = Walks(
        knot=np.searchsorted(knots, table.day),
        effect=effect,
        value=np.nan_to_num(np.where(local[:, None], implied, to_angle(shares)) - start).T,
        noise=((noise + unexplained) * lever**2).T,
        steps=np.tile(np.diff(walked[knots - days[0]]), (names, 1)),
        effect_variance=sizes,
        end_variance=np.where(direct | np.isnan(previous), UNKNOWN, angle_variance(settings.national_swing)),
    )
    fit, doubt, outliers = smooth_robustly(walks, table, settings)
    levels, variance = _every_day(fit, walked, knots - days[0])
    variance = np.minimum(variance, 4 * angle_variance(settings.national_swing))
    path = to_share(start + levels) * (direct | (areas.contested[0] > 0))
    if not asked[:, -1].any():
        path[:, -1], variance[:, -1] = np.maximum(1 - path[:, :-1].sum(1), 0), variance[:, :-1].mean(1)
    path, variance = balance(path, variance)

    house, houses = effect[0], min(table.pollster.max(), MOST_HOUSES) + 1
    weights = _weights(fit, house, ~local | ~direct[:, None])
    weight = path[-1] @ weights + 1e-12
    effects = np.full((table.pollster.max() + 1, names), np.nan)
    own = np.where(add_up(1.0 * asked.T, house, houses) > 0, fit.effects[:, :houses], np.nan)
    effects[:MOST_HOUSES] = own.T[:MOST_HOUSES]
    moved = angle_where_standing(path, areas.contested[0])
    leans = fit.effects[:, effect[: len(effect) - 2 * local.any()]].sum(1).T / lever
    return PollAverage(
        days=days,
        shares=path,
        variance=variance,
        direct=direct,
        effects=effects,
        weights=weights.T,
        houses=np.bincount(table.pollster, weight / weight.sum()),
        outliers=outliers,
        adjusted=np.nan_to_num(within - leans + moved[-1] - moved[table.day - days[0]]),
        noise=(noise + _unhoused(table, settings)) * doubt.T,
    )


def _every_day(fit: Smoothed, walked: np.ndarray, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levels and variances by day and name. `walked` is the variance of the walk up to each day."""
    after = np.searchsorted(knots, np.arange(len(walked))).clip(1)
    gap = np.diff(walked[knots])[after - 1, None]
    ahead = (walked[knots[after]] - walked)[:, None] / gap
    levels, variance = (ahead * one.T[after - 1] + (1 - ahead) * one.T[after] for one in fit[:2])
    return levels, variance + ahead * (1 - ahead) * gap


def _weights(fit: Smoothed, house: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """A house has as much as the level would move if all its polls moved.

    They share it by what each tells once the effects are known; their own slopes can be negative, as old ones
    reveal the effect.
    """
    slopes, told = (add_up(one * counted, house, house.max() + 1).clip(0) for one in (fit.slopes, fit.direct))
    return fit.direct * counted * ratio(slopes, told * slopes.sum(1, keepdims=True))[:, house]


def _less_sponsors(table: PollTable, settings: TrendSettings) -> np.ndarray:
    paid = table.sponsor[:, None] == 1 + np.arange(table.shares.shape[1])
    claimed = np.nansum(table.unrounded * paid, 1, keepdims=True)
    fair = to_share(to_angle(claimed) - settings.sponsor_lean / 100)
    return np.where(paid, fair + 0 * table.shares, table.unrounded * (1 + ratio(claimed - fair, 1 - claimed)))


def _effects(
    table: PollTable, areas: PolledAreas, direct: np.ndarray, settings: TrendSettings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each poll's effects, with any two for its area last; their variances; and the variance that none takes."""
    # Pollsters are numbered from the most prolific. The rarest have their house effects counted as noise.
    houses, unexplained = house_variances(table, settings)[: MOST_HOUSES + 1], _unhoused(table, settings)
    houses[MOST_HOUSES:] = CERTAIN
    kinds = [(np.minimum(table.pollster, MOST_HOUSES), houses[:, None])]
    sponsors = (table.sponsor, settings.sponsor_lean / 2)
    for kind, size in ((table.population, settings.population_effect), sponsors):
        if kind.any():
            kinds.append((kind, CERTAIN + angle_variance(size) * (np.arange(kind.max() + 1)[:, None] > 0)))
    if (local := table.area > 0).any():
        count, swing = np.bincount(table.area), angle_variance(MAP_DOUBT * settings.area_swing)
        # What a new or local party takes in an area, the old map does not foresee.
        new = np.isnan(areas.previous[table.area]) | (areas.contested[0] < 0.5)
        gain = np.nansum((new * np.abs(table.shares - np.nan_to_num(areas.previous[table.area])))[:, :-1], 1)
        sizes = swing + ratio(np.bincount(table.area, gain), count) ** 2 + ~areas.inside[: len(count)]
        # The swings of the least polled areas count as noise. So does an area's walk, away from its usual day.
        most, rank = np.append(0, 1 + np.argsort(-count[1:], kind="stable")[:MOST_AREAS]), 0 * count
        rank[most] = np.arange(len(most))
        away = np.abs(table.day - ratio(np.bincount(table.area, table.day), count)[table.area])
        rest = ((rank == 0) * sizes * count)[table.area] + angle_variance(settings.area_daily_move) * away
        unexplained = unexplained + (local * rest)[:, None]
        kinds.append((rank[table.area], np.where(most > 0, sizes[most], CERTAIN)[:, None]))
        # Local polls may all differ from national ones, which is no pollster's lean.
        kinds.append((1 * local, CERTAIN + np.outer([0, swing], direct)))
    first = np.cumsum([0, *(len(sizes) for _, sizes in kinds)])
    variances = np.concatenate([np.broadcast_to(sizes, (len(sizes), len(direct))) for _, sizes in kinds])
    return np.array([kind for kind, _ in kinds]) + first[:-1, None], variances.T, unexplained


def _unhoused(table: PollTable, settings: TrendSettings) -> np.ndarray:
    """A pollster's polls of one area share its lean."""
    lean = house_variances(table, settings)[table.pollster] * _polls_within(table, 2**21)
    return (lean * (table.pollster >= MOST_HOUSES))[:, None]


def read_areas(
    table: PollTable, areas: PolledAreas, pooled: PollAverage, settings: TrendSettings
) -> tuple[Float[np.ndarray, "name area"], Float[np.ndarray, "name area"], Float[np.ndarray, "poll name"]]:
    """What each area's own polls say on the last day, its variance, and each poll's part in it."""
    # No date's ordinal reaches 2**22, so each area's walk has a stretch of the line to itself.
    ends = (np.arange(len(areas.ids)) << 23) + pooled.days[-1]
    knots, knot = np.unique(np.append((table.area << 23) + table.day, ends), return_inverse=True)
    steps = np.where(np.diff(knots >> 23), np.inf, angle_variance(settings.area_daily_move) * np.diff(knots))
    names, knot, last = pooled.noise.shape[1], knot[: len(table)], knot[len(table) :]
    fit = smooth(
        Walks(
            knot=knot,
            effect=np.zeros((1, len(table)), int),
            value=pooled.adjusted.T,
            noise=pooled.noise.T,
            steps=np.tile(steps, (names, 1)),
            effect_variance=np.full((names, 1), CERTAIN),
            end_variance=np.full(names, UNKNOWN),
        )
    )
    read = add_up(1 / pooled.noise.T, table.area, len(ends)) > 0
    return fit.levels[:, last], np.where(read, fit.variances[:, last], np.inf), fit.direct.T


def daily_steps(
    days: Int[np.ndarray, "day"], settings: TrendSettings, election_day: int | None
) -> Float[np.ndarray, "step"]:
    """The variance of the move into each day but the first. It grows as the election nears."""
    left = np.full(len(days) - 1, np.inf) if election_day is None else np.maximum(election_day - days[1:], 0)
    pace = 1 + (settings.campaign_speed**2 - 1) * np.exp(-left / settings.campaign_days)
    return angle_variance(settings.daily_move) * pace


def poll_variances(table: PollTable, settings: TrendSettings) -> Float[np.ndarray, "poll name"]:
    # Tracking polls whose fieldwork overlaps share their respondents.
    sampling = _polls_within(table, (table.days - 1) // 2) / (4 * table.respondents)
    # One pollster's polls of the same days err together, so that polling daily gains it little.
    method = _polls_within(table, CROWDING_DAYS) * angle_variance(settings.poll_noise)
    spread = np.maximum(np.nan_to_num(table.shares * (1 - table.shares)), 0.005)
    rounding = np.where(
        table.shares == 0, table.zero[:, None] / 18, table.rounding[:, None] ** 2 / (48 * spread)
    )
    return ((sampling + method)[:, None] + rounding) / table.weight[:, None]


def house_variances(table: PollTable, settings: TrendSettings) -> Float[np.ndarray, "pollster"]:
    size = table.weight * np.clip(table.respondents / USUAL_SAMPLE, 1 / MOST_SIZE_CREDIT, MOST_SIZE_CREDIT)
    polls = np.bincount(table.pollster)
    usual = np.where(polls > 0, np.bincount(table.pollster, size) / np.maximum(polls, 1), 1)
    return angle_variance(settings.house_effect) / usual


def _polls_within(table: PollTable, days: np.ndarray | int) -> np.ndarray:
    """By poll: how many of its pollster's polls of its area, itself included, are that near in time."""
    series = table.pollster * (table.area.max(initial=0) + 1) + table.area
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
