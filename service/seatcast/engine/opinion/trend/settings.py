"""The model's sizes, and the scale that they are on: the angle arcsin √share.

There a poll's sampling error does not depend on the party's size. The defaults come from:

    `seatcast backtest FOLDER --general`     the pulls, the drifts, `poll_error`, `disagreement_error`, `others_error`
    `benchmarks.poll_accuracy`               `bloc_trade`: the largest up to 0.7 that keeps 91% of bloc totals covered
    `benchmarks.local_polls --fit`           `sponsor_lean` and the areas' sizes. The likeliest were too narrow on the
                                             eve, so `area_poll_error`, `level_error` and `area_error` follow coverage
    trials on the 51 elections in view       `daily_move`, `campaign_speed`, `house_effect`, `leap_sds`, `outlier_sds`,
                                             `inferred_trade`, `eve_tails`, `campaign_tails`, `caution`

The rest are assumed. Weighting pollsters by their past misses, size or frequency gains nothing on other countries.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from seatcast.engine.arrays.shapes import Float, Num
from seatcast.engine.declared.options import Limits, Options, Proportion

SIZE_RANGE = (0.05, 30.0)
PULL_RANGE = (-3.0, 3.0)
Points = Annotated[float, Limits(ge=SIZE_RANGE[0], le=SIZE_RANGE[1])]
Pull = Annotated[float, Limits(ge=PULL_RANGE[0], le=PULL_RANGE[1])]
Days = Annotated[float, Limits(ge=1, le=365)]
Deviations = Annotated[float, Limits(ge=2, le=100)]


@dataclass(frozen=True, kw_only=True)
class TrendSettings(Options):
    """Sizes are standard deviations in points for a party at 50%. At a 10% share they are 0.6 of that."""

    daily_move: Points = 0.35
    """The trend's step from one day to the next, outside a campaign."""
    campaign_speed: Annotated[float, Limits(ge=1, le=20)] = 2.5
    """How many times larger that step is on election day."""
    campaign_days: Days = 25
    """The walk's added variance shrinks by a factor of e with each such span before the election."""
    house_effect: Points = 1.0
    """How far a pollster with samples of 1,000 leans."""
    poll_noise: Points = 0.7
    """One poll's error beyond sampling, rounding and its house effect."""
    population_effect: Points = 1.0
    """How far registered voters or all adults are from likely voters."""
    sponsor_lean: Annotated[float, Limits(ge=0, le=30)] = 2.5
    """How much a poll overstates the party that paid for it. The polls may correct it, by half as much."""
    leap_sds: Deviations = 2.5
    """The walk may leap where polls agree on a move of this many standard deviations."""
    outlier_sds: Deviations = 3.5
    """A lone poll that is further from the rest counts for less."""

    national_swing: Points = 8
    """How far a party moves from one election to the next. It matters where only areas are polled."""
    area_swing: Points = 3.7
    """How far an area's swing is from the whole's."""
    area_daily_move: Points = 0.26
    """An area's daily step, apart from the whole."""
    area_poll_error: Points = 2.4
    """The error that all polls of one area share."""
    area_error: Annotated[float, Limits(ge=0, le=10)] = 0.6
    """An area drifts with the whole, and by this part of that variance again."""
    area_likeness: Annotated[float, Limits(ge=0, le=0.95)] = 0.44
    """The part of an area's swing and error that it shares with its region and with like areas."""
    level_error: Points = 1.3
    """The error that all local polls share, and national ones do not."""

    poll_error: Points = 0.72
    """The error that all pollsters share."""
    disagreement_error: Points = 1.07
    """Further error for a party on which pollsters' leans differ by 1 point."""
    drift: Points = 1.3
    """How far opinion moves in the last 30 days."""
    sparse_drift: Points = 1.91
    """Further drift where there is one pollster. Its variance is divided by their number."""
    middle_drift: Points = 3.18
    """Further drift for a party near 18%, which may become a main contender or be squeezed."""
    mover_drift: Points = 2.65
    """Further drift for a party that has strayed by 2 points from its long-run average."""
    new_party_drift: Points = 2.12
    """Further drift for a party that has no previous result."""
    others_error: Points = 2.76
    """Further error in what the polled parties leave to others."""
    exit_error: Points = 1.0
    """The error that all exit polls share. It is assumed, and no backtest refits it."""
    eve_tails: Proportion = 0.3
    """The SD of the log of an error's size, which is itself uncertain, on the eve."""
    campaign_tails: Proportion = 0.5
    """The same long before, as campaigns spring larger surprises than the polls' own error does."""
    shared_tails: Proportion = 0.6
    """The part of that doubt which all parties share: some elections are missed all round."""
    bloc_trade: Annotated[float, Limits(ge=0, le=0.9)] = 0.7
    """How much of the drift that allies would add up to goes to each other instead, where every party has a bloc."""
    inferred_trade: Annotated[float, Limits(ge=0, le=0.9)] = 0.2
    """How far parties' errors are correlated as their polls have been."""
    record_weight: Proportion = 1
    """How far the `record` scales the errors. Settings that were refitted to it need less."""
    caution: Annotated[float, Limits(ge=0.5, le=5)] = 1.07
    """Multiplies every error, as the model's forms were chosen on the elections that its sizes are fitted on."""

    half_pull_days: Days = 30
    """Half of a campaign's pull falls in this many last days."""
    previous_pull: Pull = 0.16
    """The part of a small change since the previous election that fades in a long campaign."""
    leader_pull: Pull = 0.41
    """The part of the leader's gain that fades as well."""
    small_party_pull: Pull = 0.44
    """The proportion by which the smallest parties grow in a long campaign."""
    duel_pull: Pull = 1.25
    """How much the two largest parties beat their polls in a close race."""
    momentum_pull: Pull = 0.48
    """The part of a small party's recent move that carries on."""
    surge_pull: Pull = 1.66
    """The part of a middling party's move in the last weeks that carries on, a month before the election."""
    average_pull: Pull = 0.39
    """The part of a large departure from the long-run poll average that fades in a long campaign."""
    fringe_pull: Pull = 0.34
    """How much parties of about 1% beat their polls."""
    repeat_pull: Pull = 0.83
    """The part of a party's usual miss in the `record` that happens again."""
    tradition_pull: Pull = 0.09
    """The part of the way back to the `record`'s older results that a party goes in a long campaign."""


def to_angle(share: Num[np.ndarray, "*any"]) -> Float[np.ndarray, "*any"]:
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def to_share(angle: Num[np.ndarray, "*any"]) -> Float[np.ndarray, "*any"]:
    return np.sin(np.clip(angle, 0, np.pi / 2)) ** 2


def angle_variance(points: float) -> float:
    """The variance of an error whose SD is `points` for a party at 50%. At 10% the SD is 0.6 of that."""
    return (points / 100) ** 2
