"""The sizes of the model's errors and pulls. `seatcast backtest --refit` prints the defaults."""

from dataclasses import dataclass
from typing import Annotated

from seatcast.engine.options import Limits, Options, Proportion

Points = Annotated[float, Limits(ge=0, le=30)]


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """Errors are SDs in points for a party at 50%. At a 10% share they are 0.6 of that."""

    poll_error: Points = 2.0
    """The error that all pollsters share on election day."""
    drift: Points = 2.2
    """How far opinion moves in the last 30 days."""
    exit_error: Points = 1.3
    """The error that all exit polls share."""
    pull: Proportion = 0.08
    """The part of the way back to the previous result that opinion goes."""
