"""The odds of one thing given another, answered from the stored joint draws.

P(ask | given) = draws that meet both / draws that meet `given`
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from seatcast.engine.arrays.estimates import Estimate, SeatEstimate, estimate_rows, estimate_seats
from seatcast.engine.arrays.shapes import Bool, Num
from seatcast.engine.declared.election import MAX_PARTIES, Election
from seatcast.engine.declared.names import Finder
from seatcast.engine.declared.options import Limits, Name, Options, Percent
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.scores import ROUNDING

MOST_CONDITIONS = 1000
MOST_NAMED = 10_000
_TESTS = ("seats", "percent", "margin", "majority", "largest", "more_than")
NameList = Annotated[tuple[Name, ...], Limits(max_length=MAX_PARTIES)]
Mask = Bool[np.ndarray, "draw"]
SeatBound = Annotated[int, Limits(ge=0, le=30_000)]
Margin = Annotated[float, Limits(ge=-100, le=100)]
FEWEST_DRAWS = 30


@dataclass(frozen=True, kw_only=True)
class Range(Options):
    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        if self.min is None and self.max is None:
            raise InvalidInput("", "Give `min`, `max` or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InvalidInput("min", f"{self.min:g} is above `max`, {self.max:g}. Correct one.")

    def holds(self, values: Num[np.ndarray, "draw"], slack: float = 0) -> Mask:
        least, most = -np.inf if self.min is None else self.min, np.inf if self.max is None else self.max
        return (values >= least - slack) & (values <= most + slack)


@dataclass(frozen=True, kw_only=True)
class SeatRange(Range):
    min: SeatBound | None = None
    max: SeatBound | None = None


@dataclass(frozen=True, kw_only=True)
class PercentRange(Range):
    min: Percent | None = None
    max: Percent | None = None


@dataclass(frozen=True, kw_only=True)
class MarginRange(Range):
    min: Margin | None = None
    max: Margin | None = None


@dataclass(frozen=True, kw_only=True)
class SimpleCondition(Options):
    """A `district` with its `winner`, or `parties` with one test of them. Bounds are inclusive."""

    district: Name | None = None
    winner: Name | None = None
    """The party that wins the district, as for `p_win`, or one that it sits with, or a coalition or group of either."""
    parties: NameList = ()
    """Parties, coalitions or groups, taken together."""
    seats: SeatRange | None = None
    percent: PercentRange | None = None
    """Of the whole vote or, with a `district`, of the vote there."""
    margin: MarginRange | None = None
    """With a `district`: their lead there over the strongest rival, in points."""
    majority: bool | None = None
    largest: bool | None = None
    """Whether they have more seats together than any other party has."""
    more_than: NameList | None = None
    """They have more seats together than these have together."""

    def __post_init__(self) -> None:
        tests = [name for name in _TESTS if getattr(self, name) is not None]
        if self.margin is not None and self.district is None:
            raise InvalidInput("district", "A `margin` is a district's. Name it.")
        if self.winner is not None or (self.district is not None and not self.needs_shares):
            if self.district is None or self.winner is None or self.parties or tests:
                raise InvalidInput("", "Give `district` and `winner` together, and nothing else with them.")
        elif not self.parties:
            raise InvalidInput("parties", "Name at least one party, or give `district` and `winner`.")
        elif len(tests) != 1:
            raise InvalidInput("", f"With `parties`, give exactly one of: {', '.join(_TESTS)}.")
        elif self.more_than == ():
            raise InvalidInput("more_than", "Name at least one party.")

    @property
    def needs_shares(self) -> bool:
        return self.district is not None and (self.percent is not None or self.margin is not None)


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


def simple_conditions(conditions: Sequence[Any], path: str) -> Iterator[tuple[Any, str]]:
    """Each with its path."""
    for position, condition in enumerate(conditions):
        place, kind = f"{path}[{position}]", "any_of" if condition.any_of else "none_of"
        inside = [(one, f"{place}.{kind}[{n}]") for n, one in enumerate(getattr(condition, kind))]
        yield from inside or [(condition, place)]


def meeting(conditions: Sequence[Any], path: str, holds: Callable[[Any, str], Mask], draws: int) -> Mask:
    """Whether all of the conditions hold."""

    def any_of(conditions: Sequence[Any], path: str) -> Mask:
        return np.any([holds(one, f"{path}[{n}]") for n, one in enumerate(conditions)], axis=0)

    kept = np.ones(draws, bool)
    for position, condition in enumerate(conditions):
        place = f"{path}[{position}]"
        if condition.any_of:
            kept &= any_of(condition.any_of, f"{place}.any_of")
        elif condition.none_of:
            kept &= ~any_of(condition.none_of, f"{place}.none_of")
        else:
            kept &= holds(condition, place)
    return kept


class DrawFilter:
    """Finds the draws that meet conditions, for one question."""

    def __init__(self, election: Election, draws: Draws) -> None:
        self.election, self.draws = election.canonical, draws
        self.find = Finder(
            *([(name, name) for name in names] for names in (draws.parties, election.coalitions))
        )
        self.rows = {party: row for row, party in enumerate(draws.parties)}
        self.named = 0

    def meeting(self, conditions: Sequence[Condition], path: str) -> Mask:
        return meeting(conditions, path, self.holds, len(self.draws))

    def holds(self, condition: SimpleCondition, path: str) -> Mask:
        draws = self.draws
        if condition.district is not None and condition.winner is not None:
            winners = draws.winners[self.election.find_district(condition.district, f"{path}.district")]
            rows = self._with_guests(self._resolve([condition.winner], f"{path}.winner"))
            return np.isin(winners, rows, kind="sort")
        if condition.district is not None:
            return self._holds_in_district(condition, condition.district, path)
        rows = self._resolve(condition.parties, f"{path}.parties", need_shares=condition.percent is not None)
        if condition.percent is not None:
            percent = draws.percent[rows].sum(axis=0, dtype=float)
            # A share that was fixed must meet its own figure, which float32 may not hold exactly.
            return condition.percent.holds(percent, ROUNDING if np.ptp(percent) < ROUNDING else 0)
        for name in (named := [draws.parties[row] for row in rows]):
            if (host := self.election.seated_as(name)) not in named:
                raise InvalidInput(
                    f"{path}.parties",
                    f"The seats of {name!r} count as {host!r}'s. Ask about those, or for a district's `winner`.",
                )
        if condition.majority is not None:
            return draws.has_majority(rows) == condition.majority
        seats = draws.seats_of(rows)
        if condition.seats is not None:
            return condition.seats.holds(seats)
        if condition.largest is not None:
            self._spend(len(draws.parties))
            return (seats > np.delete(draws.seats, rows, axis=0).max(axis=0, initial=0)) == condition.largest
        rivals = self._resolve(condition.more_than or (), f"{path}.more_than")
        if both := sorted({*rows} & {*rivals}):
            raise InvalidInput(
                f"{path}.more_than", f"{draws.parties[both[0]]!r} is on both sides. Remove one."
            )
        return seats > draws.seats_of(rivals)

    def _holds_in_district(self, condition: SimpleCondition, district: str, path: str) -> Mask:
        assert self.draws.candidacies is not None
        place, party = self.draws.candidacies.T
        standing = np.flatnonzero(place == self.election.find_district(district, f"{path}.district"))
        percent = self.draws.district_percent(standing.tolist())
        rows = self._resolve(condition.parties, f"{path}.parties", need_shares=True)
        if not (own := np.isin(party[standing], rows)).any():
            own = np.isin(party[standing], self._with_guests(rows))
        if condition.percent is not None:
            return condition.percent.holds(percent[own].sum(axis=0))
        assert condition.margin is not None
        rivals = ~own & np.array(
            [self.election.can_win(self.draws.parties[row]) for row in party[standing]], bool
        )
        return condition.margin.holds(percent[own].sum(axis=0) - percent[rivals].max(axis=0, initial=0))

    def _with_guests(self, rows: list[int]) -> list[int]:
        """And those whose seats count as theirs."""
        hosts = {self.draws.parties[row] for row in rows}
        return [row for name, row in self.rows.items() if {name, self.election.seated_as(name)} & hosts]

    def _resolve(self, names: Sequence[str], path: str, need_shares: bool = False) -> list[int]:
        """Each party counts once, however many of the names hold it."""
        rows: set[int] = set()
        for name in names:
            members = self._members(name)
            # Local names that won nothing in any draw are not stored, but may be asked about.
            if members is None and self.election.roster.spell(name) not in self.election.voted_names:
                known = (*self.rows, *self.election.coalitions, *self.election.groups)
                raise unknown(path, "party or coalition", name, known)
            if members is None and need_shares:
                raise InvalidInput(path, f"{name!r} has no stored shares. Declare it in `parties`.")
            self._spend(len(members or ()) + 1)
            rows.update(self.rows[member] for member in members or ())
        return sorted(rows)

    def _members(self, name: str) -> Sequence[str] | None:
        if name not in self.rows and name not in self.election.coalitions:
            name = self.election.identify(name) or self.find(name) or name
        if name in self.rows:
            return (name,)
        return self.election.coalitions.get(name, self.election.groups.get(name))

    def _spend(self, parties: int) -> None:
        self.named += parties
        if self.named > MOST_NAMED:
            raise InvalidInput("", f"A question may involve at most {MOST_NAMED:,} parties in all. Split it.")


@dataclass(frozen=True, kw_only=True)
class Question(Options):
    ask: Annotated[tuple[Condition, ...], Limits(min_length=1, max_length=MOST_CONDITIONS)]
    """All of these must hold."""
    given: Annotated[tuple[Condition, ...], Limits(max_length=MOST_CONDITIONS)] = ()
    """Only the draws in which all of these hold are counted."""


@dataclass(frozen=True)
class PartyGiven:
    id: str
    percent: Estimate
    seats: SeatEstimate
    p_any_seat: float
    p_largest: float
    p_majority: float


@dataclass(frozen=True)
class Chance:
    probability: float
    standard_error: float
    """The Monte Carlo error. It is above zero even where every draw agrees."""
    draws: int
    """How many stored draws meet `given`."""
    p_given: float


@dataclass(frozen=True)
class ConditionalOdds(Chance):
    parties: list[PartyGiven]
    """The forecast within those draws."""


def answer(question: Question, election: Election, draws: Draws, bank_variance: float = 0) -> ConditionalOdds:
    """`bank_variance` is one over the size of the bank that the model resampled, if it did."""
    for side in ("ask", "given"):
        for condition, path in simple_conditions(getattr(question, side), side):
            draws = draws.with_shares(path) if condition.needs_shares else draws
    matcher = DrawFilter(election, draws)
    asked, given = matcher.meeting(question.ask, "ask"), matcher.meeting(question.given, "given")
    odds = chance(asked, given, bank_variance)
    return ConditionalOdds(**vars(odds), parties=parties_in(draws.where(given) if question.given else draws))


def chance(asked: Mask, given: Mask, bank_variance: float = 0) -> Chance:
    count = int(np.count_nonzero(given))
    if count < min(FEWEST_DRAWS, len(given)):
        raise InvalidInput(
            "given",
            f"Too few draws match: {count or 'none'} of the {len(given):,} stored draws meet the condition, "
            f"and an answer needs {FEWEST_DRAWS}. Loosen the condition.",
        )
    probability, p_given = int(np.count_nonzero(asked & given)) / count, count / len(given)
    # Where all draws agree, the error is that of one draw's disagreeing.
    spread = max(probability * (1 - probability), (count + 1) / (count + 2) ** 2)
    return Chance(
        probability=probability,
        standard_error=min((spread * (1 / count + bank_variance / p_given)) ** 0.5, 0.5),
        draws=count,
        p_given=p_given,
    )


def parties_in(draws: Draws) -> list[PartyGiven]:
    seats, count = draws.seats, len(draws)
    leads = (seats == seats.max(axis=0)) & (seats > 0)
    largest = np.count_nonzero(leads & (leads.sum(axis=0, dtype=np.int16) == 1), axis=1)
    house = int(seats.sum(axis=0, dtype=np.int16).max())
    return [
        PartyGiven(
            id=party,
            percent=percent,
            seats=estimate_seats(np.bincount(seats[row], minlength=house + 1)),
            p_any_seat=int(np.count_nonzero(seats[row])) / count,
            p_largest=int(largest[row]) / count,
            p_majority=int(np.count_nonzero(draws.has_majority([row]))) / count,
        )
        for row, (party, percent) in enumerate(zip(draws.parties, estimate_rows(draws.percent), strict=True))
    ]
