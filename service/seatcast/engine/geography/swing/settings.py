"""The form of the swing and the sizes of its errors. Errors are SDs of the square root of a share."""

from dataclasses import dataclass
from typing import Annotated

from seatcast.engine.options import Limits, Options, Proportion

Power = Annotated[float, Limits(ge=0.05, le=1)]


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    gain_power: Power = 0.75
    """A gain is spread evenly over this power of the share: 1 is additive, and towards 0 proportional."""
    loss_power: Power = 0.5
    persistence: Proportion = 0.9
    """How much of a party's lead in a district, over the rest of its region, lasts to the next election."""
    district: Annotated[float, Limits(gt=0, le=0.3)] = 0.055
    """The error of a single-seat district's own."""
    region_ratio: Proportion = 0.5
    """The error shared in a region, for each unit of the spread between regions in the previous result."""
    tilt: Proportion = 0.12
    """The SD of the slope of a party's new map on its old one."""


DEFAULTS = Settings()
