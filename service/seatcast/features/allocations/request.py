from dataclasses import dataclass
from typing import Annotated

from seatcast.engine.declared.election import MAX_PARTIES, Election, Party
from seatcast.engine.declared.options import Limits, Seed, Shorthand


@dataclass(frozen=True, kw_only=True)
class AllocationRequest(Election):
    """An election whose districts' `votes` are the result to count. What only forecasts use has no effect."""

    parties: Annotated[tuple[Annotated[Party, Shorthand("id")], ...], Limits(max_length=MAX_PARTIES)] = ()
    """Needed only for those with settings of their own, such as `threshold_percent`."""
    seed: Seed = 0
    """Draws any lots."""
