"""From the polls' last day to election day: where opinion tends to go, and how far it may be off.

mean = last day's share + Σ pull × its shape
variance = caution² × (the polls' own + Σ error² × its shape)
share ∝ (√mean + size × N(0, variance))², where log size ~ N(-tails², tails²)
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.opinion.trend.areas import PolledAreas
from seatcast.engine.opinion.trend.polls import Polling, PollTable
from seatcast.engine.opinion.trend.pooling import PollAverage, balance, pool_whole
from seatcast.engine.opinion.trend.settings import TrendSettings, angle_variance, to_angle, to_share
from seatcast.engine.resolved.stages import Inputs

PULLS = ("previous_pull", "leader_pull", "small_party_pull", "duel_pull", "momentum_pull")
ERRORS = ("poll_error", "drift", "middle_drift", "mover_drift", "new_party_drift", "others_error")
LONGEST_DRIFT_DAYS = 1500
# The least that is left to others while a declared party is in no poll, for not asked is not zero.
LEAST_FOR_UNPOLLED = 0.01
# A tiny party's error is held to this part of its share, or its draws could not average that share.
MOST_VARIANCE = 0.8


@dataclass(frozen=True, kw_only=True, eq=False)
class Outlook:
    """Linear in the settings of `PULLS` and `ERRORS`, which lets a backtest refit them in milliseconds."""

    shares: Float[np.ndarray, "name"]
    variance: Float[np.ndarray, "name"]
    """What the polls' own noise leaves unknown."""
    pulls: Float[np.ndarray, "name pull"]
    """The change in share for each unit of a pull."""
    errors: Float[np.ndarray, "name error"]
    """The variance for each unit of an error, squared."""
    tails: Float[np.ndarray, "name"]
    """The SD of the log of the error's size, which is itself uncertain."""

    def expected(self, settings: TrendSettings) -> Float[np.ndarray, "name"]:
        pulled = self.shares + self.pulls @ [getattr(settings, name) for name in PULLS]
        return np.maximum(pulled, self.shares / 3)

    def added_variance(self, settings: TrendSettings) -> Float[np.ndarray, "name"]:
        return self.errors @ [getattr(settings, name) ** 2 for name in ERRORS]


def look_ahead(
    inputs: Inputs, polling: Polling, settings: TrendSettings, election_today: bool
) -> tuple[PollAverage, Outlook, int]:
    """The whole's trend, its outlook, and the day forecast. With no campaign, opinion drifts but is not pulled."""
    date, areas = inputs.election.date, polling.areas
    campaign = date is not None and not (election_today and inputs.as_of < date)
    day = (date if date and campaign else inputs.as_of).toordinal()
    pooled = pool_whole(polling.campaign, areas, settings, date.toordinal() if date else None)
    shares, previous, days = pooled.shares[-1], areas.previous[0], max(day - pooled.days[-1], 0)
    others = np.arange(len(shares)) == len(shares) - 1
    parties = np.where(others, 0, shares)
    to_come = days / (days + settings.half_pull_days)
    ahead = to_come * campaign
    lost = np.where(others, 0, np.nan_to_num(previous - shares))
    # A change of 10 points or more is more often a realignment than a mood.
    realignment = np.nan_to_num(to_angle(previous) - to_angle(shares)) / 0.1
    pulls = np.column_stack(
        [
            ahead * lost / (1 + realignment**2),
            ahead * _leading(parties) * 0.12 * np.tanh(np.minimum(lost, 0) / 0.12),
            ahead * parties * np.exp(-parties / 0.04) * areas.contested[0],
            _duel(parties),
            (shares - _average(pooled, 60)) * np.exp(-shares / 0.1),
        ]
    )
    room = shares * (1 - shares) + 1e-30
    drift = drift_growth(days)
    moved = np.abs(to_angle(shares) - to_angle(_average(pooled, 200))) / 0.02
    new = np.isnan(previous) & ~others & ~np.isnan(previous[:-1]).all()
    middle = np.exp(-(np.log(parties / 0.18 + 1e-3) ** 2))
    errors = np.broadcast_arrays(1, drift, drift * middle, drift * moved, drift * new, (1 + drift) * others)
    if polling.unpolled and shares[-1] < LEAST_FOR_UNPOLLED:
        shares = np.append(shares[:-1] * (1 - LEAST_FOR_UNPOLLED) / shares[:-1].sum(), LEAST_FOR_UNPOLLED)
    outlook = Outlook(
        shares=shares,
        variance=pooled.variance[-1],
        pulls=pulls - np.outer(room / room.sum(), pulls.sum(0)),
        errors=angle_variance(1) * np.column_stack(errors),
        tails=np.full(
            len(shares), settings.eve_tails + (settings.campaign_tails - settings.eve_tails) * to_come
        ),
    )
    return pooled, outlook, day


def drift_growth(days: Int[np.ndarray, "*any"] | int) -> Float[np.ndarray, "*any"]:
    """The variance of drift, where that of 30 days is 1. Most comes in the campaign, and a steady part before."""
    return (days / (days + 40) + np.minimum(days, LONGEST_DRIFT_DAYS) / 700) / (30 / 70 + 30 / 700)


def _average(pooled: PollAverage, days: float) -> np.ndarray:
    recency = np.exp((pooled.days - pooled.days[-1]) / days)
    return recency @ pooled.shares / recency.sum()


def _leading(parties: np.ndarray) -> np.ndarray:
    """How much of the lead is each party's. It is shared smoothly, so that no tie is broken."""
    closeness = np.exp((parties - parties.max()) / 0.03)
    return closeness / closeness.sum()


def _duel(parties: np.ndarray) -> np.ndarray:
    """Two points for each of the two largest, and any close behind, fading as the first pulls clear."""
    second, first = np.sort(parties)[-2:]
    contending = (parties > 0) / (1 + np.exp((0.8 * second - parties) / 0.02))
    return 0.02 * contending * np.exp((second - first) / 0.1)


@dataclass(frozen=True, eq=False)
class Projection:
    """Election day's shares. Variances are of angles."""

    shares: Float[np.ndarray, "area name"]
    common: Float[np.ndarray, "area name"]
    """The variance of the error that the area shares with the whole."""
    own: Float[np.ndarray, "area name"]
    tails: Float[np.ndarray, "name"]


def project(
    outlook: Outlook, local: list[PollAverage], areas: PolledAreas, settings: TrendSettings
) -> Projection:
    """Carry each area to election day by the change that is expected in the whole."""
    expected, added = outlook.expected(settings), outlook.added_variance(settings)
    shares, common, own = [expected / expected.sum()], [outlook.variance + added], [np.zeros_like(added)]
    for area, pooled in enumerate(local, 1):
        shares.append(_follow(pooled.shares[-1], areas, area, outlook.shares, shares[0]))
        inherited = np.minimum(outlook.variance, pooled.variance[-1] / 2)
        common.append(inherited + added)
        own.append(pooled.variance[-1] - inherited + settings.area_error * added)
    caution = settings.caution**2
    return Projection(np.array(shares), caution * np.array(common), caution * np.array(own), outlook.tails)


def _follow(
    shares: np.ndarray, areas: PolledAreas, area: int, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """An area's shares once the whole has gone from `before` to `after`."""
    change = to_angle(areas.to_area(after, area)) - to_angle(areas.to_area(before, area))
    moved = np.where(shares > 0, np.maximum(to_share(to_angle(shares) + change), shares / 3), 0)
    return moved / moved.sum()


def add_exit_polls(
    projection: Projection,
    exits: PollTable,
    borrowed: Bool[np.ndarray, "name"],
    areas: PolledAreas,
    settings: TrendSettings,
    day: int,
) -> tuple[Projection, Float[np.ndarray, "poll"], Float[np.ndarray, "poll"]]:
    """They measure the result, free of the campaign polls' error. Their weights in the whole and area come too."""
    # An exit poll of an early phase of voting says less about the last one.
    early = angle_variance(settings.drift) * drift_growth(np.maximum(day - exits.day, 0))
    noise = (1 / (4 * exits.respondents) + angle_variance(settings.poll_noise) + early)[:, None]
    shared = angle_variance(settings.exit_error * settings.caution)
    # What the trend borrowed from exit polls must not count twice.
    vague = np.where(borrowed, 1e3, 0)
    shares, common, own = projection.shares.copy(), projection.common.copy(), projection.own.copy()

    as_whole, apart = areas.read_as_whole(exits.shares, exits.area, settings.area_swing)
    shares[0], left, weights = _combine(shares[0], common[0], vague, as_whole, noise + apart, shared)
    common *= left / common[0]
    area_weights = np.zeros(len(exits))
    for area in range(1, len(shares)):
        shares[area] = _follow(shares[area], areas, area, projection.shares[0], shares[0])
        here = exits.area == area
        if here.any():
            variance = common[area] + own[area]
            shares[area], left, area_weights[here] = _combine(
                shares[area], variance, vague, exits.shares[here], noise[here], shared
            )
            common[area] *= left / variance
            own[area] *= left / variance
    return replace(projection, shares=shares, common=common, own=own), weights, area_weights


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


@pytree
class TrendSampler:
    """Shares are squared roots, rescaled to add up to 1.

    So an error grows with the root of a party's share, and one party's gain is the others' loss.
    """

    root: Float[np.ndarray, "area name"]
    common: Float[np.ndarray, "area name"]
    """The SD of the error that the area shares with the whole."""
    own: Float[np.ndarray, "area name"]
    tails: Float[np.ndarray, "name"]
    shared_tails: Float[np.ndarray, ""]

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        areas, names = self.root.shape
        return self.shares(lax.optimization_barrier(sampling.normal(key, (areas + 1, names + 1, draws))))

    def draw_whole(self, random: np.random.Generator, draws: int) -> Float[np.ndarray, "name draw"]:
        """In NumPy, so that a backtest of shares compiles nothing."""
        whole = replace(self, root=self.root[:1], common=self.common[:1], own=self.own[:1])
        return whole.shares(random.standard_normal((2, len(self.tails) + 1, draws), np.float32))[0]

    def shares(self, noise: Any) -> Any:
        """For standard normal noise, in JAX or NumPy."""
        surprise = self.shared_tails * noise[-1:, -1:] + (1 - self.shared_tails**2) ** 0.5 * noise[-1:, :-1]
        tails = self.tails[None, :, None]
        size = noise.__array_namespace__().exp(tails * (surprise - tails))
        errors = self.common[..., None] * noise[:1, :-1] + self.own[..., None] * noise[:-1, :-1]
        votes = (self.root[..., None] + size * errors) ** 2
        return votes * (1 / votes.sum(axis=1, keepdims=True))


def centred_on(projection: Projection, settings: TrendSettings) -> TrendSampler:
    """The sampler whose draws average the projected shares."""
    wanted = projection.common + projection.own
    variance = np.minimum(wanted, MOST_VARIANCE * projection.shares)
    # To second order, rescaling takes this much from each share's mean.
    weighted = (projection.shares * variance).sum(1, keepdims=True)
    squared = projection.shares * (1 + variance.sum(1, keepdims=True) + 4 * (variance - weighted)) - variance
    kept = variance / wanted
    arrays = np.maximum(squared, 0), kept * projection.common, kept * projection.own, projection.tails**2
    return TrendSampler(
        *(np.asarray(np.sqrt(array), np.float32) for array in (*arrays, settings.shared_tails**2))
    )
