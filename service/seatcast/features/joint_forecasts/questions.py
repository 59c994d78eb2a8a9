"""The odds of one thing given another, where each condition names its election."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Limits, Name, Options
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.outcomes.draws import Draws
from seatcast.features.questions.conditions import (
    MOST_CONDITIONS,
    Chance,
    Condition,
    DrawFilter,
    Mask,
    PartyGiven,
    SimpleCondition,
    chance,
    meeting,
    parties_in,
    simple_conditions,
)


@dataclass(frozen=True, kw_only=True)
class ElectionCondition(SimpleCondition):
    election: Name | None = None
    """It may be left out inside a list that names it."""


@dataclass(frozen=True, kw_only=True)
class JointCondition(ElectionCondition):
    """A condition on one `election`, or a list of them under `any_of` or `none_of`."""

    any_of: Annotated[tuple[ElectionCondition, ...], Limits(max_length=MOST_CONDITIONS)] = ()
    none_of: Annotated[tuple[ElectionCondition, ...], Limits(max_length=MOST_CONDITIONS)] = ()

    def __post_init__(self) -> None:
        Condition(**{one.name: getattr(self, one.name) for one in fields(Condition)})

    def spelled_out(self) -> "JointCondition":
        """With its election named in each condition of its list."""
        any_of, none_of = (
            tuple(replace(one, election=one.election or self.election) for one in inside)
            for inside in (self.any_of, self.none_of)
        )
        return replace(self, any_of=any_of, none_of=none_of)


@dataclass(frozen=True, kw_only=True)
class JointQuestion(Options):
    ask: Annotated[tuple[JointCondition, ...], Limits(min_length=1, max_length=MOST_CONDITIONS)]
    """All of these must hold."""
    given: Annotated[tuple[JointCondition, ...], Limits(max_length=MOST_CONDITIONS)] = ()
    """Only the draws in which all of these hold are counted."""


@dataclass(frozen=True)
class JointOdds(Chance):
    elections: dict[str, list[PartyGiven]]
    """Each election's forecast within those draws."""


def answer(
    question: JointQuestion, elections: Mapping[str, Election], draws: Mapping[str, Draws]
) -> JointOdds:
    sides = {side: [one.spelled_out() for one in getattr(question, side)] for side in ("ask", "given")}
    count = min(map(len, draws.values()))
    for condition, path in (pair for side in sides for pair in simple_conditions(sides[side], side)):
        if condition.election is None:
            raise InvalidInput(f"{path}.election", f"Name the election: one of {', '.join(draws)}.")
        if condition.election not in draws:
            raise unknown(f"{path}.election", "election of this forecast:", condition.election, draws)
        if condition.needs_shares:
            count = min(count, len(draws[condition.election].with_shares(path)))
    worlds = {id: part.first(count) for id, part in draws.items()}
    filters = {id: DrawFilter(elections[id], part) for id, part in worlds.items()}

    def holds(condition: ElectionCondition, path: str) -> Mask:
        return filters[condition.election or ""].holds(condition, path)

    asked, given = (meeting(conditions, side, holds, count) for side, conditions in sides.items())
    odds = chance(asked, given)
    return JointOdds(
        **vars(odds), elections={id: parties_in(part.where(given)) for id, part in worlds.items()}
    )
