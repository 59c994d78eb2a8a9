"""What really happened, as a caller states it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, TypeVar

from seatcast.engine.declared.election import MAX_DISTRICTS, MAX_PARTIES, Election
from seatcast.engine.declared.names import OTHERS, fold, is_remainder
from seatcast.engine.declared.options import Limits, Name, Options, Percent, SeatCount
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.opinion.survey.scores import AreaResult

Figure = TypeVar("Figure", int, float)


@dataclass(frozen=True, kw_only=True)
class Actual(Options):
    """Any part of the result. A party or candidate that the forecast did not know goes under `others`."""

    seats: Annotated[dict[Name, SeatCount], Limits(max_length=2 * MAX_PARTIES)] | None = None
    """By party or group. If they fill the house, the parties that are left out won none."""
    percent: Annotated[dict[Name, Percent], Limits(max_length=2 * MAX_PARTIES)] | None = None
    """Of valid votes, by party or group."""
    winners: Annotated[dict[Name, Name], Limits(max_length=MAX_DISTRICTS)] | None = None
    """By district: the party that came first."""
    areas: Annotated[tuple[AreaResult, ...], Limits(max_length=MAX_DISTRICTS)] | None = None
    """For the survey models: the result in the frame's areas."""

    def __post_init__(self) -> None:
        if not (self.seats or self.percent or self.winners or self.areas):
            raise InvalidInput(
                "body", "There is nothing to score. Give `seats`, `percent`, `winners` or `areas`."
            )
        if self.percent:
            # Shares of a result obey the same sums as those of a poll.
            Poll(percent=self.percent)


class Names:
    """Finds the party, group or local name that a result means."""

    def __init__(self, election: Election, local: Collection[str]) -> None:
        self._election, self._local = election, local
        self._by_folded = {fold(name): name for name in sorted(local)}

    def find(self, name: str, path: str) -> str:
        known = self._election.identify(name) or (OTHERS if is_remainder(name) else None)
        if found := known or (name if name in self._local else self._by_folded.get(fold(name))):
            return found
        error = unknown(path, "party", name, self._election.party_ids)
        raise InvalidInput(path, f"{error.message} One that the forecast did not know goes under 'others'.")

    def rename(self, figures: Mapping[str, Figure], path: str) -> dict[str, Figure]:
        found: dict[str, Figure] = {}
        for name, figure in figures.items():
            party = self.find(name, f"{path}.{name}")
            if party in found and party != OTHERS:
                raise InvalidInput(f"{path}.{name}", f"This names {party!r} a second time. Give it once.")
            found[party] = found.get(party, 0) + figure
        return found
