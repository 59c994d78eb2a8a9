"""What the model shows of its working: the daily trend, house effects and each poll's weight."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.trend.outlook import POLL_ERRORS
from seatcast.engine.opinion.trend.polls import Polling, PollTable
from seatcast.engine.opinion.trend.pooling import PollAverage
from seatcast.engine.opinion.trend.projection import Projection
from seatcast.engine.opinion.trend.record import drift_growth
from seatcast.engine.opinion.trend.settings import TrendSettings, to_angle, to_share

MOST_DAYS_AFTER_POLLS = 366


@dataclass(frozen=True)
class PartyTrend:
    """Percent on each of the trend's dates."""

    id: str
    mean: list[float]
    low: list[float]
    """With `high`, the central 90% for true support, the error that all pollsters share included."""
    high: list[float]


@dataclass(frozen=True)
class DailyTrend:
    area: str | None
    dates: list[datetime.date]
    parties: list[PartyTrend]
    """The polled parties and groups, then the others."""


@dataclass(frozen=True)
class HouseEffect:
    pollster: str | None
    polls: int
    points: dict[str, float]
    """By party: how far the pollster's figures lie above the consensus."""


@dataclass(frozen=True)
class PollWeight:
    pollster: str | None
    start_date: datetime.date | None
    end_date: datetime.date | None
    sample_size: int | None
    area: str | None
    kind: str
    percent: dict[str, float]
    """Of valid votes, for the parties of the trend."""
    weight: float
    """The poll's part in the forecast for the whole. The weights add up to 1."""
    area_weight: float | None
    """Its part among the polls of its own area."""
    outlier: bool
    """Whether a figure was so far from the other polls that it was given less weight."""
    left_out: str | None
    """Why the poll was not used."""


@dataclass(frozen=True)
class TrackRecord:
    elections: int
    """The earlier elections that the forecast has learnt from."""
    error_scale: float
    """The factor on every error, from how far their polls missed."""


@dataclass(frozen=True)
class Prior:
    id: str
    percent: float
    sd: float


@dataclass(frozen=True, eq=False)
class Influence:
    """By position in `Inputs.polls`."""

    weight: Float[np.ndarray, "poll"]
    area_weight: Float[np.ndarray, "poll"]
    outlier: Bool[np.ndarray, "poll"]

    def add_exit_polls(
        self,
        campaign: PollTable,
        exits: PollTable,
        in_whole: Float[np.ndarray, "exit"],
        in_area: Float[np.ndarray, "exit"],
    ) -> None:
        self.weight[:] *= max(1 - in_whole.sum(), 0)
        self.weight[exits.position] += in_whole
        taken = np.bincount(exits.area, in_area, campaign.area.max() + 1)
        self.area_weight[campaign.position] *= 1 - taken[campaign.area]
        self.area_weight[exits.position] += in_area


def weigh_polls(polls: int, campaign: PollTable, projection: Projection) -> Influence:
    weight, area_weight, outlier = np.zeros(polls), np.zeros(polls), np.zeros(polls, bool)
    weight[campaign.position], area_weight[campaign.position] = projection.weights, projection.area_weights
    outlier[campaign.position] = projection.pooled.outliers
    return Influence(weight, area_weight, outlier)


def daily_trend(polling: Polling, projection: Projection, settings: TrendSettings, until: int) -> DailyTrend:
    """The trend from the first poll; after the last one it is level, and its band widens."""
    whole, outlook = projection.pooled, projection.outlook
    last, drift = whole.days[-1], outlook.added_variance(settings, POLL_ERRORS)
    days = np.arange(whole.days[1], np.clip(until, last, last + MOST_DAYS_AFTER_POLLS) + 1)
    rows = np.minimum(days, last) - whole.days[0]
    so_far = drift_growth(np.maximum(days - last, 0)) / drift_growth(max(projection.day - last, 1))
    shared = outlook.added_variance(settings) - drift
    shared[-1] = shared[:-1].mean()
    variance = outlook.scale * (whole.variance[rows] + shared + np.outer(so_far, drift))
    shares = whole.shares[rows]
    margin = ndtri(0.95) * settings.caution * np.sqrt(variance) * (shares > 0)
    low, high = (to_share(to_angle(shares) + side * margin) for side in (-1, 1))
    # Four decimals lose nothing, and halve the size of a document that is mostly these numbers.
    table = np.round(100 * np.stack([shares, low, high]), 4)
    return DailyTrend(
        area=polling.areas.ids[0],
        dates=[datetime.date.fromordinal(day) for day in days.tolist()],
        parties=[PartyTrend(name, *table[..., column].tolist()) for column, name in enumerate(polling.names)],
    )


def house_effects(polling: Polling, whole: PollAverage) -> list[HouseEffect]:
    now = whole.shares[-1]
    points = 100 * (to_share(to_angle(now) + whole.effects) - now)
    polls = np.bincount(polling.table.pollster).tolist()
    return [
        HouseEffect(pollster, count, effects)
        for pollster, count, row in zip(polling.pollsters, polls, points.tolist(), strict=False)
        if (effects := _given(polling.names, row))
    ]


def poll_weights(polls: Sequence[Poll], polling: Polling, influence: Influence) -> list[PollWeight]:
    """Newest first."""
    table = polling.table
    percent = dict(zip(table.position.tolist(), (100 * table.shares).round(4).tolist(), strict=True))
    local = set(table.position[table.area > 0].tolist())
    rows = [
        PollWeight(
            pollster=poll.pollster,
            start_date=poll.start_date,
            end_date=poll.end_date,
            sample_size=poll.sample_size,
            area=poll.area,
            kind=poll.kind,
            percent=_given(polling.names, percent.get(position, [])),
            weight=float(influence.weight[position]),
            area_weight=float(influence.area_weight[position]) if position in local else None,
            outlier=bool(influence.outlier[position]),
            left_out=polling.left_out.get(position),
        )
        for position, poll in enumerate(polls)
    ]
    return sorted(rows, key=lambda row: row.end_date or datetime.date.max, reverse=True)


def _given(names: Sequence[str], figures: Sequence[float]) -> dict[str, float]:
    return {name: figure for name, figure in zip(names[:-1], figures, strict=False) if figure == figure}
