"""From the polls' last day to election day: where opinion tends to go, and how far it may be off.

mean = last day's share + Σ pull × its shape
variance = caution² × the record's scale × (the polls' own + Σ error² × its shape)
"""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.trend.polls import Polling
from seatcast.engine.opinion.trend.pooling import PollAverage
from seatcast.engine.opinion.trend.record import Record, drift_growth, middling
from seatcast.engine.opinion.trend.settings import TrendSettings, angle_variance, to_angle

PULLS = tuple(
    f"{name}_pull"
    for name in (
        "previous",
        "leader",
        "small_party",
        "duel",
        "momentum",
        "surge",
        "average",
        "fringe",
        "repeat",
        "tradition",
    )
)
POLL_ERRORS = ("poll_error", "disagreement_error", "others_error")
ERRORS = (*POLL_ERRORS, "drift", "sparse_drift", "middle_drift", "mover_drift", "new_party_drift")
# The least that is left to others while a declared party is in no poll, for not asked is not zero.
LEAST_FOR_UNPOLLED = 0.01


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
    scale: Float[np.ndarray, "name"]
    """The record's factor on every variance."""

    def expected(self, settings: TrendSettings) -> Float[np.ndarray, "name"]:
        pulled = self.shares + self.pulls @ [getattr(settings, name) for name in PULLS]
        return np.maximum(pulled, self.shares / 3)

    def added_variance(
        self, settings: TrendSettings, without: tuple[str, ...] = ()
    ) -> Float[np.ndarray, "name"]:
        return self.errors @ [getattr(settings, name) ** 2 * (name not in without) for name in ERRORS]

    def moving(self, settings: TrendSettings) -> Float[np.ndarray, "name"]:
        """The part of the variance that is change, unseen or still to come, and not the pollsters' shared error."""
        change = self.variance + self.added_variance(settings, POLL_ERRORS)
        return change / (self.variance + self.added_variance(settings))


def look_ahead(
    polling: Polling, pooled: PollAverage, record: Record, settings: TrendSettings, day: int, campaign: bool
) -> Outlook:
    """With no campaign to come, opinion drifts but is not pulled."""
    shares, previous, days = pooled.shares[-1], polling.areas.previous[0], max(day - pooled.days[-1], 0)
    party = np.arange(len(shares))[::-1] > 0
    parties, room, angles = party * shares, shares * (1 - shares) + 1e-30, to_angle(shares)
    per_angle, middle, nationwide = 2 * np.sqrt(room), middling(parties), polling.areas.contested[0]
    to_come = days / (days + settings.half_pull_days)
    ahead, lost = to_come * campaign, party * np.nan_to_num(previous - shares)
    # A change of 10 points or more is more often a realignment than a mood.
    mood = 1 / (1 + (np.nan_to_num(to_angle(previous) - angles) / 0.1) ** 2)
    week, month, season, usual = (_recency(pooled, span) @ pooled.shares for span in (5, 30, 60, 200))
    surge, astray = to_angle(week) - to_angle(month), angles - to_angle(usual)
    pulls = {
        "previous_pull": ahead * lost * mood,
        "leader_pull": ahead * _leading(parties) * _at_most(np.minimum(lost, 0), 0.12),
        "small_party_pull": ahead * parties * np.exp(-parties / 0.04) * nationwide,
        "duel_pull": _duel(parties),
        "momentum_pull": (shares - season) * np.exp(-shares / 0.1),
        "surge_pull": 4 * ahead * (1 - ahead) * middle * per_angle * _at_most(surge, 0.015),
        "average_pull": -ahead * per_angle * _at_most(astray * np.minimum(np.abs(astray) / 0.03, 1), 0.12),
        "fringe_pull": 0.1 * np.sqrt(parties) * np.exp(-parties / 0.015) * nationwide,
        "repeat_pull": (1 - to_come) * per_angle * record.lean,
        "tradition_pull": ahead * party * np.nan_to_num(record.older - shares) * mood,
    }
    drift, sparse = drift_growth(days), pooled.houses @ pooled.houses
    strayed = np.sqrt(_recency(pooled, 200) @ (to_angle(pooled.shares) - to_angle(usual)) ** 2)
    # Few pollsters cannot show that they disagree, so each pollster's part of the usual lean is added.
    leans = pooled.houses @ np.nan_to_num(pooled.effects) ** 2 + sparse * angle_variance(
        settings.house_effect
    )
    errors = {
        "poll_error": np.ones(len(shares)),
        "disagreement_error": np.sqrt(leans) / 0.01,
        "others_error": (1 + drift) * ~party,
        "drift": drift,
        "sparse_drift": drift * sparse,
        "middle_drift": drift * middle,
        "mover_drift": drift * strayed / 0.02,
        "new_party_drift": drift * (np.isnan(previous) & party & ~np.isnan(previous[:-1]).all()),
    }
    if polling.unpolled and shares[-1] < LEAST_FOR_UNPOLLED:
        shares = np.append(shares[:-1] * (1 - LEAST_FOR_UNPOLLED) / shares[:-1].sum(), LEAST_FOR_UNPOLLED)
    shapes, tails = (
        np.column_stack([pulls[name] for name in PULLS]),
        settings.campaign_tails - settings.eve_tails,
    )
    giving = room * nationwide + 1e-30
    return Outlook(
        shares=shares,
        variance=pooled.variance[-1],
        pulls=shapes - np.outer(giving / giving.sum(), shapes.sum(0)),
        errors=angle_variance(1) * np.column_stack(np.broadcast_arrays(*(errors[name] for name in ERRORS))),
        tails=np.full(len(shares), settings.eve_tails + tails * to_come),
        scale=np.full(len(shares), record.scale**settings.record_weight),
    )


def _at_most(values: np.ndarray, most: float) -> np.ndarray:
    return most * np.tanh(values / most)


def _recency(pooled: PollAverage, days: float) -> np.ndarray:
    recency = np.exp((pooled.days - pooled.days[-1]) / days)
    return recency / recency.sum()


def _leading(parties: np.ndarray) -> np.ndarray:
    """How much of the lead is each party's. It is shared smoothly, so that no tie is broken."""
    closeness = np.exp((parties - parties.max()) / 0.03)
    return closeness / closeness.sum()


def _duel(parties: np.ndarray) -> np.ndarray:
    """Two points for each of the two largest, and any close behind, fading as the first pulls clear."""
    second, first = np.sort(parties)[-2:]
    contending = (parties > 0) / (1 + np.exp((0.8 * second - parties) / 0.02))
    return 0.02 * contending * np.exp((second - first) / 0.1)
