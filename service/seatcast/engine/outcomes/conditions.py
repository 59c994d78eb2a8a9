"""Conditions on a simulated election, and the draws that meet them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from seatcast.engine.declared.election import MAX_PARTIES, Election
from seatcast.engine.declared.options import Limits, Name, Options, Percent
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.scoring_rules import ROUNDING

MOST_CONDITIONS = 1000
MOST_NAMED = 10_000
_TESTS = ("seats", "percent", "majority", "largest", "more_than")
Names = Annotated[tuple[Name, ...], Limits(max_length=MAX_PARTIES)]
SeatBound = Annotated[int, Limits(ge=0, le=30_000)]


@dataclass(frozen=True, kw_only=True)
class SeatRange(Options):
    min: SeatBound | None = None
    max: SeatBound | None = None

    def __post_init__(self) -> None:
        _check_range(self.min, self.max)


@dataclass(frozen=True, kw_only=True)
class PercentRange(Options):
    min: Percent | None = None
    max: Percent | None = None

    def __post_init__(self) -> None:
        _check_range(self.min, self.max)


@dataclass(frozen=True, kw_only=True)
class SimpleCondition(Options):
    """A `district` with its `winner`, or `parties` with one test of them. Bounds are inclusive."""

    district: Name | None = None
    winner: Name | None = None
    """The party that comes first in the district, or a coalition or group that it belongs to."""
    parties: Names = ()
    """Parties, coalitions or groups, taken together."""
    seats: SeatRange | None = None
    percent: PercentRange | None = None
    majority: bool | None = None
    largest: bool | None = None
    """Whether they have more seats together than any other party has."""
    more_than: Names | None = None
    """They have more seats together than these have together."""

    def __post_init__(self) -> None:
        tests = [name for name in _TESTS if getattr(self, name) is not None]
        if self.district is not None or self.winner is not None:
            if self.district is None or self.winner is None or self.parties or tests:
                raise InvalidInput("", "Give `district` and `winner` together, and nothing else with them.")
        elif not self.parties:
            raise InvalidInput("parties", "Name at least one party, or give `district` and `winner`.")
        elif len(tests) != 1:
            raise InvalidInput("", f"With `parties`, give exactly one of: {', '.join(_TESTS)}.")
        elif self.more_than == ():
            raise InvalidInput("more_than", "Name at least one party.")


@dataclass(frozen=True, kw_only=True)
class Condition(SimpleCondition):
    """A simple condition, or a list of them under `any_of` or `none_of`."""

    any_of: Annotated[tuple[SimpleCondition, ...], Limits(max_length=MOST_CONDITIONS)] = ()
    none_of: Annotated[tuple[SimpleCondition, ...], Limits(max_length=MOST_CONDITIONS)] = ()

    def __post_init__(self) -> None:
        if not (self.any_of or self.none_of):
            super().__post_init__()
        elif sum(value not in (None, ()) for value in vars(self).values()) > 1:
            raise InvalidInput("", "Give `any_of` or `none_of` in a condition of its own.")


def _check_range(least: float | None, most: float | None) -> None:
    if least is None and most is None:
        raise InvalidInput("", "Give `min`, `max` or both.")
    if least is not None and most is not None and least > most:
        raise InvalidInput("min", f"{least:g} is above `max`, {most:g}. Correct one.")


class Sieve:
    """Finds the draws that meet conditions, for one question."""

    def __init__(self, election: Election, draws: Draws) -> None:
        self.election, self.draws = election, draws
        self.rows = {party: row for row, party in enumerate(draws.parties)}
        self.line = draws.majority_line()
        self.named = 0

    def meeting(self, conditions: Sequence[Condition], path: str) -> np.ndarray:
        """By draw: whether all of the conditions hold."""
        kept = np.ones(len(self.draws), bool)
        for position, condition in enumerate(conditions):
            place = f"{path}[{position}]"
            if condition.any_of:
                kept &= self._any(condition.any_of, f"{place}.any_of")
            elif condition.none_of:
                kept &= ~self._any(condition.none_of, f"{place}.none_of")
            else:
                kept &= self._holds(condition, place)
        return kept

    def _any(self, conditions: Sequence[SimpleCondition], path: str) -> np.ndarray:
        return np.any([self._holds(one, f"{path}[{n}]") for n, one in enumerate(conditions)], axis=0)

    def _holds(self, condition: SimpleCondition, path: str) -> np.ndarray:
        draws = self.draws
        if condition.district is not None and condition.winner is not None:
            winners = draws.winners[self.election.find_district(condition.district, f"{path}.district")]
            return np.isin(winners, self._resolve([condition.winner], f"{path}.winner"), kind="sort")
        rows = self._resolve(condition.parties, f"{path}.parties", need_shares=condition.percent is not None)
        if condition.percent is not None:
            percent = draws.percent[rows].sum(axis=0, dtype=float)
            # A share that was fixed must meet its own figure, which float32 may not hold exactly.
            return _within(percent, condition.percent, ROUNDING if np.ptp(percent) < ROUNDING else 0)
        if condition.majority is not None:
            return (draws.taken_by(rows) >= self.line) == condition.majority
        seats = draws.seats_of(rows)
        if condition.seats is not None:
            return _within(seats, condition.seats, 0)
        if condition.largest is not None:
            self._spend(len(draws.parties))
            return (seats > np.delete(draws.seats, rows, axis=0).max(axis=0, initial=0)) == condition.largest
        rivals = self._resolve(condition.more_than or (), f"{path}.more_than")
        if both := sorted({*rows} & {*rivals}):
            raise InvalidInput(
                f"{path}.more_than", f"{draws.parties[both[0]]!r} is on both sides. Remove one."
            )
        return seats > draws.seats_of(rivals)

    def _resolve(self, names: Sequence[str], path: str, need_shares: bool = False) -> list[int]:
        """Each party counts once, however many of the names hold it."""
        rows: set[int] = set()
        for name in names:
            members = self._members(name)
            # Local names that won nothing in any draw are not stored, but may be asked about.
            if members is None and name not in self.election.voted_names:
                known = (*self.rows, *self.election.coalitions, *self.election.groups)
                raise unknown(path, "party or coalition", name, known)
            if members is None and need_shares:
                raise InvalidInput(path, f"{name!r} has no stored shares. Declare it in `parties`.")
            self._spend(len(members or ()) + 1)
            rows.update(self.rows[member] for member in members or ())
        return sorted(rows)

    def _members(self, name: str) -> Sequence[str] | None:
        if name in self.rows:
            return (name,)
        if name in self.election.coalitions:
            return self.election.coalitions[name]
        meant = self.election.identify(name)
        return None if meant is None else self.election.groups.get(meant, (meant,))

    def _spend(self, parties: int) -> None:
        self.named += parties
        if self.named > MOST_NAMED:
            raise InvalidInput("", f"A question may involve at most {MOST_NAMED:,} parties in all. Split it.")


def _within(values: np.ndarray, bounds: SeatRange | PercentRange, slack: float) -> np.ndarray:
    most = np.inf if bounds.max is None else bounds.max
    return (values >= (bounds.min or 0) - slack) & (values <= most + slack)
