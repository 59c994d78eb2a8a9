from dataclasses import dataclass
from typing import Annotated

from seatcast.engine.declared.election import MAX_DISTRICTS, MAX_PARTIES, Election, Party
from seatcast.engine.declared.options import Limits, Seed, Shorthand
from seatcast.engine.declared.papers import CountedDistrict
from seatcast.engine.errors import InvalidInput


@dataclass(frozen=True, kw_only=True)
class AllocationRequest(Election):
    """An election whose districts hold the result to count. What only forecasts use has no effect."""

    parties: Annotated[tuple[Annotated[Party, Shorthand("id")], ...], Limits(max_length=MAX_PARTIES)] = ()
    """Needed only for those with settings of their own, such as `threshold_percent`."""
    districts: Annotated[tuple[CountedDistrict, ...], Limits(min_length=1, max_length=MAX_DISTRICTS)]
    seed: Seed = 0
    """Draws any lots, and the papers that carry a surplus of whole papers."""

    def __post_init__(self) -> None:
        for position, district in enumerate(self.districts):
            try:
                self._check_suits_rule(district)
            except InvalidInput as error:
                raise error.inside(f"districts[{position}]") from None
        super().__post_init__()

    def _check_suits_rule(self, district: CountedDistrict) -> None:
        method = self.rule.method
        if district.ballots and not (method and method.is_ranked):
            raise InvalidInput(
                "ballots", "This rule counts no ranked papers. Use `instant-runoff`, `stv` or a country's."
            )
        if district.runoff_votes and not (method and method.type == "two-round"):
            raise InvalidInput("runoff_votes", "This rule has no second round. Use `two-round` or `france`.")
        if self.rule.transfers_votes:
            return
        if district.withdrawn:
            raise InvalidInput("withdrawn", "This rule has no rounds to withdraw from. Leave it out.")
        for position, person in enumerate(district.candidates):
            if person.votes is None:
                raise InvalidInput(f"candidates[{position}].votes", "This field is required. Add it.")
