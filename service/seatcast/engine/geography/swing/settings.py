"""The form of the swing and the sizes of its errors. The defaults come from a general refit."""

from dataclasses import dataclass
from typing import Annotated

from seatcast.engine.declared.options import Limits, Options

Power = Annotated[float, Limits(ge=0.05, le=1)]
Size = Annotated[float, Limits(ge=0, le=0.5)]


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """Errors are SDs of the square root of a share: 0.05 is about 4.5 points for a party at 40%."""

    gain_power: Power = 0.82
    """A gain is spread evenly over this power of the share: 1 is additive, and towards 0 proportional."""
    loss_power: Power = 0.68
    """As `gain_power`, for a party that loses votes."""
    district: Size = 0.053
    """The error of a candidacy's own, in a district of one seat."""
    region: Size = 0.224
    """The error that a party shares in a region, for each unit by which the region is unlike the nation."""
    tilt: Size = 0.099
    """The SD of the slope of a party's new map on its old one."""
    holder: Size = 0.035
    """The error that a party shares in the districts where it came first."""


DEFAULTS = Settings()
