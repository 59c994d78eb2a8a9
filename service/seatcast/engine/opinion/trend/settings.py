"""The model's sizes. The defaults are what `seatcast backtest FOLDER --general` prints; see docs/trend.md."""

from dataclasses import dataclass
from typing import Annotated

from seatcast.engine.declared.options import Limits, Options

SIZE_RANGE = (0.05, 30.0)
PULL_RANGE = (-3.0, 3.0)
Points = Annotated[float, Limits(ge=SIZE_RANGE[0], le=SIZE_RANGE[1])]
Pull = Annotated[float, Limits(ge=PULL_RANGE[0], le=PULL_RANGE[1])]


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """Sizes are standard deviations in points for a party at 50%. At a 10% share they are 0.6 of that."""

    daily_move: Points = 0.25
    """The trend's step from one day to the next, outside a campaign."""
    campaign_speed: Annotated[float, Limits(ge=1, le=20)] = 4
    """How many times larger that step is on election day."""
    house_effect: Points = 1.0
    """How far a pollster with samples of 1,000 leans."""
    poll_noise: Points = 0.7
    """One poll's error beyond sampling, rounding and its pollster's lean."""

    poll_error: Points = 1.13
    """The error that all pollsters share."""
    drift: Points = 2.12
    """How far opinion moves in the last 30 days."""
    middle_drift: Points = 2.72
    """Further drift for a party near 18%, which may become a main contender or be squeezed."""
    mover_drift: Points = 1.44
    """Further drift for a party that is 2 points from its long-run average."""
    new_party_drift: Points = 2.54
    """Further drift for a party that has no previous result."""
    others_error: Points = 2.57
    """Further error in what the polled parties leave to others."""
    exit_error: Points = 1.0
    """The error that all exit polls share. It is assumed, and no backtest refits it."""
    caution: Annotated[float, Limits(ge=0.5, le=5)] = 1.12
    """Multiplies every error, since a country that the sizes were not fitted on may be harder to poll."""

    previous_pull: Pull = 0.22
    """The part of a small change since the previous election that fades in a long campaign."""
    leader_pull: Pull = 0.61
    """The part of the leader's gain that fades as well."""
    small_party_pull: Pull = 0.54
    """The proportion by which the smallest parties grow in a long campaign."""
    duel_pull: Pull = 1.29
    """How much the two largest parties beat their polls in a close race."""
    momentum_pull: Pull = 0.35
    """The part of a small party's recent move that carries on."""
