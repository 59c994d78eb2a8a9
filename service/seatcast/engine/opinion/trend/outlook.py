"""From the polls' last day to election day: where opinion tends to go, and how far it may be off.

Both are linear in the settings, which is what lets a backtest refit them in milliseconds.
"""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.opinion.trend.places import Places
from seatcast.engine.opinion.trend.pooling import Pooled
from seatcast.engine.opinion.trend.scale import angle_variance, to_angle
from seatcast.engine.opinion.trend.settings import Settings

PULLS = ("previous_pull", "leader_pull", "small_party_pull", "duel_pull", "momentum_pull")
ERRORS = ("poll_error", "drift", "middle_drift", "mover_drift", "new_party_drift", "others_error")
# Half of a campaign's pull falls in this many last days.
HALF_PULL_DAYS = 30
LONGEST_DRIFT_DAYS = 1500
# Campaigns spring larger surprises than the polls' own error does.
EVE_TAILS, CAMPAIGN_TAILS = 0.25, 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Outlook:
    """Arrays are by name, and then by entry of `PULLS` or `ERRORS`."""

    shares: np.ndarray
    variance: np.ndarray
    """What the polls' own noise leaves unknown."""
    pulls: np.ndarray
    """The change in share for each unit of a pull."""
    errors: np.ndarray
    """The variance for each unit of an error, squared."""
    tails: np.ndarray
    """The SD of the log of the error's size, which is itself uncertain."""

    def expected(self, settings: Settings) -> np.ndarray:
        pulled = self.shares + self.pulls @ [getattr(settings, name) for name in PULLS]
        return np.maximum(pulled, self.shares / 3)

    def added_variance(self, settings: Settings) -> np.ndarray:
        return self.errors @ [getattr(settings, name) ** 2 for name in ERRORS]


def look_ahead(pooled: Pooled, places: Places, days: int, campaign: bool) -> Outlook:
    """Look `days` past the last poll. Without a campaign in between, opinion drifts but is not pulled."""
    shares, previous = pooled.shares[-1], places.previous[0]
    others = np.arange(len(shares)) == len(shares) - 1
    parties = np.where(others, 0, shares)
    ahead = days / (days + HALF_PULL_DAYS) * campaign
    lost = np.where(others, 0, np.nan_to_num(previous - shares))
    # A change of 10 points or more is more often a realignment than a mood.
    realignment = np.nan_to_num(to_angle(previous) - to_angle(shares)) / 0.1
    pulls = np.column_stack(
        [
            ahead * lost / (1 + realignment**2),
            ahead * _leading(parties) * 0.12 * np.tanh(np.minimum(lost, 0) / 0.12),
            ahead * parties * np.exp(-parties / 0.04) * places.presence[0],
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
    return Outlook(
        shares=shares,
        variance=pooled.variance[-1],
        pulls=pulls - np.outer(room / room.sum(), pulls.sum(0)),
        errors=angle_variance(1) * np.column_stack(errors),
        tails=np.full(len(shares), EVE_TAILS + (CAMPAIGN_TAILS - EVE_TAILS) * days / (days + HALF_PULL_DAYS)),
    )


def drift_growth(days: np.ndarray | int) -> np.ndarray:
    """The variance of drift over these days, where that of 30 days is 1."""

    def grown(days: np.ndarray | int) -> np.ndarray:
        # Most comes in the campaign, and a slow, steady part before it.
        return days / (days + 40) + np.minimum(days, LONGEST_DRIFT_DAYS) / 700

    return grown(days) / grown(30)


def _average(pooled: Pooled, days: float) -> np.ndarray:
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
