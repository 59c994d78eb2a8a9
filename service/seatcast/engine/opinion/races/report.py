"""What the races model shows of its working: the mood's trend and each race's, house effects and polls' weights."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.races.polls import NATION
from seatcast.engine.opinion.races.pooling import Pool
from seatcast.engine.opinion.trend.report import DailyTrend, HouseEffect, PartyTrend, PollWeight
from seatcast.engine.races.prior import to_margin

MOST_DATES = 30
# In a larger election only the polled races have a trend, and no more of them than the second number.
ALL_TRENDS, MOST_TRENDS = 120, 500


@dataclass(frozen=True)
class RaceTrend:
    """The lead of `party` over `rival` on each date, in points."""

    id: str
    party: str
    rival: str
    polls: int
    mean: list[float]
    low: list[float]
    """With `high`, the central 90% for the true lead, the error that all pollsters share included."""
    high: list[float]


@dataclass(frozen=True)
class RaceTrends:
    dates: list[datetime.date]
    districts: list[RaceTrend]


def _band(pool: Pool, unit: int, age: np.ndarray) -> np.ndarray:
    """The mean, low and high two-party margins."""
    mean, sd = pool.path(unit, age)
    return to_margin(mean + ndtri(0.95) * sd * np.array([[0], [-1], [1]]))


def _ages(pool: Pool, today: int) -> np.ndarray:
    """Each day from the first poll's to today."""
    return np.arange(max(int(pool.polls.age.max(initial=0)), today), today - 1, -1)


def _dates(day: int, ages: np.ndarray) -> list[datetime.date]:
    return [datetime.date.fromordinal(max(day - age, 1)) for age in ages.tolist()]


def mood_trend(pool: Pool, day: int, today: int) -> DailyTrend:
    field, ages = pool.leads.field, _ages(pool, today)
    band, half = _band(pool, NATION, ages.astype(float)), 50 * (1 - field.minor)
    percent = (half * (1 + band), half * (1 - band[[0, 2, 1]]), np.full(band.shape, 100 * field.minor))
    parties = [
        PartyTrend(name, *rows.round(3).tolist())
        for name, rows in zip((*field.sides, OTHERS), percent, strict=True)
    ]
    return DailyTrend(None, _dates(day, ages), parties)


def race_trends(pool: Pool, day: int, today: int) -> RaceTrends:
    field, ages = pool.leads.field, _ages(pool, today)
    ages = ages[:: -7 * -(-len(ages) // (7 * MOST_DATES))][::-1]
    polls = np.bincount(pool.polls.unit[pool.polls.unit >= 0], minlength=pool.count)[: pool.count]
    shown = np.flatnonzero(field.contested & ((polls > 0) | (pool.count <= ALL_TRENDS)))
    trends = []
    for at in np.sort(shown[np.argsort(-polls[shown], kind="stable")[:MOST_TRENDS]]).tolist():
        race = field.races[at]
        band = 100 * (1 - sum(race.minor.values())) * _band(pool, at, ages.astype(float))
        party, rival = race.pair
        trends.append(
            RaceTrend(field.election.districts[at].id, party, rival, int(polls[at]), *band.round(2).tolist())
        )
    return RaceTrends(_dates(day, ages), trends)


def house_effects(pool: Pool) -> list[HouseEffect]:
    (first, second), polls = pool.leads.field.sides, np.bincount(pool.polls.pollster).tolist()
    return [
        HouseEffect(pollster, count, {first: lead / 2, second: -lead / 2})
        for pollster, count, lead in zip(
            pool.polls.pollsters, polls, pool.house_effects().tolist(), strict=False
        )
    ]


def poll_weights(pool: Pool, polls: Sequence[Poll]) -> list[PollWeight]:
    """Newest first. One that mostly measures its pollster's lean can have a negative influence, shown as 0."""
    table = pool.polls
    on_nation, on_unit = (part.clip(0) for part in pool.influence())
    on_nation /= on_nation.sum() or 1
    on_unit /= np.bincount(table.unit + 1, on_unit)[table.unit + 1].clip(1e-30)
    row = {position: at for at, position in enumerate(table.position.tolist())}
    rows = []
    for position, poll in enumerate(polls):
        at, decided = row.get(position), sum(poll.figures.values())
        rows.append(
            PollWeight(
                pollster=poll.pollster,
                start_date=poll.start_date,
                end_date=poll.end_date,
                sample_size=poll.sample_size,
                area=poll.area,
                kind=poll.kind,
                percent={
                    name: round(100 * figure / decided, 2)
                    for name, figure in poll.figures.items()
                    if name != OTHERS
                },
                weight=0.0 if at is None else float(on_nation[at]),
                area_weight=None if at is None or table.unit[at] == NATION else float(on_unit[at]),
                outlier=at is not None and bool(pool.outliers[at]),
                left_out=table.left_out.get(position),
            )
        )
    return sorted(rows, key=lambda one: one.end_date or datetime.date.max, reverse=True)
