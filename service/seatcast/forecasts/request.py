"""A forecast as it is asked for, and as it is snapshotted for its job."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from seatcast.engine.catalog import AnyGeography, AnyModel
from seatcast.engine.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.evidence import default_as_of, screen_polls
from seatcast.engine.forecast import MOST_DRAWS, check_forecast
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.options import Limits, Name, Options, Seed, Shorthand
from seatcast.engine.polls import EARLIEST_YEAR, MAX_POLLS, Poll, in_terms_of
from seatcast.engine.stages import Inputs

IdOrElection = Annotated[
    Annotated[Name, Tag("(id)")] | Annotated[Election, Tag("(inline)")],
    Discriminator(lambda value: "(id)" if isinstance(value, str) else "(inline)"),
]
Polls = Annotated[tuple[Poll, ...], Limits(max_length=MAX_POLLS)]


@dataclass(frozen=True, kw_only=True)
class Method(Options):
    """How to forecast."""

    model: Annotated[AnyModel, Field(discriminator="type"), Shorthand("type")] = field(default_factory=Trend)
    geography: Annotated[AnyGeography, Field(discriminator="type"), Shorthand("type")] = field(
        default_factory=Swing
    )
    draws: Annotated[int, Limits(ge=1, le=MOST_DRAWS)] | None = None
    """By default, from 10,000 to 1,000,000 according to the election's size."""
    seed: Seed = 0
    publish: bool = True
    """False holds the forecast back from `latest` until it is approved."""

    @property
    def table_names(self) -> tuple[str, ...]:
        return (*self.model.tables, *self.geography.tables)


@dataclass(frozen=True, kw_only=True)
class ForecastRequest(Method):
    election: IdOrElection
    """A stored election's id, or a whole election."""
    polls: Polls | None = None
    """Used in place of the stored election's polls, which makes the forecast a what-if."""
    as_of: Annotated[datetime.date, Limits(ge=datetime.date(EARLIEST_YEAR, 1, 1))] | None = None
    """Hides later polls and results. By default today, or election day if that is past."""


@dataclass(frozen=True, kw_only=True)
class Snapshot(Method):
    """A request with nothing left to look up, but for its tables. It is itself a valid request."""

    election: Election
    polls: tuple[Poll, ...]
    as_of: datetime.date

    def inputs(self, tables: Mapping[str, Any]) -> tuple[Inputs, tuple[str, ...]]:
        """What the stages may see, and warnings about what they may not."""
        screened = screen_polls(self.election, self.polls, self.as_of)
        inputs = Inputs(
            election=self.election, as_of=self.as_of, seed=self.seed, polls=screened.polls, tables=tables
        )
        return inputs, screened.warnings

    def check(self, tables: Mapping[str, Any]) -> None:
        inputs, _ = self.inputs(tables)
        check_forecast(inputs, self.model, self.geography, self.draws)


def take_snapshot(
    request: ForecastRequest, election: Election, polls: tuple[Poll, ...], tables: Mapping[str, Any]
) -> Snapshot:
    if request.polls and not request.model.uses_polls:
        raise InvalidInput("polls", "This model reads no polls. Remove them, or use `trend` or `dirichlet`.")
    named = []
    for position, poll in enumerate(polls):
        try:
            named.append(in_terms_of(election, poll))
        except InvalidInput as error:
            which = "" if request.polls else f" It is in the stored poll ({poll.label})."
            raise InvalidInput(error.field, error.message + which).inside(f"polls[{position}]") from None
    as_of = request.as_of or default_as_of(election, named, tables.get("results"))
    method = {option.name: getattr(request, option.name) for option in fields(Method)}
    return Snapshot(election=election, polls=tuple(named), as_of=as_of, **method)
