"""A forecast as it is asked for, and as it is snapshotted for its job."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from seatcast.engine.declared import estimates as outside
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.declared.options import Limits, Name, Options, Seed, Shorthand, When
from seatcast.engine.declared.polls import EARLIEST_YEAR, MAX_POLLS, PastPolls, Poll, in_terms_of
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.notices import Notice
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.evidence import Screened, now, screen_polls
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.catalog import AnyGeography, AnyModel, usual_stages
from seatcast.engine.run.forecast import MOST_DRAWS, check_forecast
from seatcast.features.forecasts.timing import (
    default_as_of,
    is_before_results,
    screen_estimates,
    screen_results,
    short_of_embargoes,
)

IdOrElection = Annotated[
    Annotated[Name, Tag("(id)")] | Annotated[Election, Tag("(inline)")],
    Discriminator(lambda value: "(id)" if isinstance(value, str) else "(inline)"),
]
TableVersions = Annotated[dict[Name, Name], Limits(max_length=50)]
Polls = Annotated[tuple[Poll, ...], Limits(max_length=MAX_POLLS)]
Estimates = Annotated[tuple[OutsideEstimate, ...], Limits(max_length=sum(outside.MOST_OF_A_KIND.values()))]
ModelChoice = Annotated[AnyModel, Field(discriminator="type"), Shorthand("type")]
GeographyChoice = Annotated[AnyGeography, Field(discriminator="type"), Shorthand("type")]


@dataclass(frozen=True, kw_only=True)
class Method(Options):
    """How to forecast."""

    model: ModelChoice | None = None
    """By default `trend`, or `races` under a rule that names an `office`."""
    geography: GeographyChoice | None = None
    """By default `swing`, or `margins` with the model `races`."""
    record: Annotated[tuple[PastPolls, ...], Limits(max_length=50)] | None = None
    """How the polls did in the country's earlier elections. By default, a stored election's come from those stored."""
    draws: Annotated[int, Limits(ge=1, le=MOST_DRAWS)] | None = None
    """By default, from 10,000 to 1,000,000 according to the election's size."""
    seed: Seed = 0
    publish: bool = True
    """False holds the forecast back from `latest` until it is approved."""

    def stages(self, election: Election) -> tuple[AnyModel, AnyGeography]:
        return usual_stages(election, self.model, self.geography)

    def table_names(self, election: Election) -> tuple[str, ...]:
        model, geography = self.stages(election)
        return (*model.tables, *geography.tables, "transfers")


@dataclass(frozen=True, kw_only=True)
class ForecastRequest(Method):
    election: IdOrElection
    """A stored election's id, or a whole election."""
    polls: Polls | None = None
    """Used in place of the stored election's polls, which makes the forecast a what-if."""
    estimates: Estimates | None = None
    """Likewise in place of its shifts and outside estimates."""
    as_of: When | None = None
    """Hides later polls and results. By default now, or election day if that is past."""
    rehearsal: bool | None = None
    """Whether to use results dated before election day, which makes the forecast a what-if. By default they are
    used until that day comes."""
    tables: TableVersions | None = None
    """The id of each table's version, as a forecast's inputs give them. They are used in place of the stored
    election's tables, which makes the forecast a what-if."""

    def __post_init__(self) -> None:
        if self.as_of and self.as_of.year < EARLIEST_YEAR:
            raise InvalidInput("as_of", f"{self.as_of} is before {EARLIEST_YEAR}. Check the year.")


@dataclass(frozen=True, kw_only=True)
class Snapshot(Method):
    """A request with nothing left to look up, but for its tables. It is itself a valid request."""

    model: ModelChoice = field(default_factory=Trend)
    geography: GeographyChoice = field(default_factory=Swing)
    election: Election
    polls: tuple[Poll, ...]
    estimates: tuple[OutsideEstimate, ...] = ()
    as_of: When
    rehearsal: bool = False

    @property
    def day(self) -> datetime.date:
        return self.election.day(self.as_of)

    @cached_property
    def screened(self) -> Screened:
        return screen_polls(self.election, self.polls, self.as_of)

    @cached_property
    def screened_estimates(self) -> tuple[tuple[OutsideEstimate, ...], tuple[Notice, ...]]:
        return screen_estimates(self.election, self.estimates, self.as_of)

    @property
    def released(self) -> datetime.datetime | None:
        """When the last of the polls and estimates that it uses was published."""
        times = [self.election.instant(one.published) for one in self.screened_estimates[0] if one.published]
        return max(filter(None, (self.screened.released, *times)), default=None)

    def inputs(self, tables: Mapping[str, Any]) -> tuple[Inputs, tuple[Notice, ...]]:
        """What the stages may see, and warnings about what they may not."""
        estimates, unused = self.screened_estimates
        tables, warnings = dict(tables), self.screened.warnings + unused
        if self.model.expects_undecided:
            warnings = tuple(one for one in warnings if one.code != "polls_with_undecided")
        if "results" in tables:
            tables["results"], left_out = screen_results(
                self.election, tables["results"], self.as_of, self.rehearsal
            )
            warnings += left_out
        inputs = Inputs(
            election=self.election,
            as_of=self.day,
            seed=self.seed,
            polls=self.screened.polls,
            record=self.record or (),
            estimates=estimates,
            tables=tables,
        )
        return inputs, warnings

    def check(self, tables: Mapping[str, Any]) -> Inputs:
        inputs, _ = self.inputs(tables)
        check_forecast(inputs, self.model, self.geography, self.draws)
        return inputs


@dataclass(frozen=True, kw_only=True)
class ForecastInputs(Snapshot):
    """A request that makes a forecast again."""

    tables: TableVersions | None = None
    """The id of the version of each table that it read, if any. These stay when a table is replaced."""


def take_snapshot(
    request: ForecastRequest,
    election: Election,
    polls: tuple[Poll, ...],
    tables: Mapping[str, Any],
    stored: tuple[OutsideEstimate, ...] = (),
) -> Snapshot:
    model, geography = request.stages(election)
    request = replace(request, model=model, geography=geography)
    if request.polls and not model.uses_polls:
        raise InvalidInput("polls", "This model reads no polls. Remove them, or use `trend` or `dirichlet`.")
    named = []
    for position, poll in enumerate(polls):
        try:
            named.append(in_terms_of(election, poll))
        except InvalidInput as error:
            which = "" if request.polls else f" It is in the stored poll ({poll.label})."
            raise InvalidInput(error.field, error.message + which).inside(f"polls[{position}]") from None
    estimates = _estimates(request, election, stored)
    results, rehearsal = tables.get("results"), request.rehearsal
    if rehearsal is None:
        of_the_campaign = request.as_of is not None and is_before_results(election, request.as_of)
        rehearsal = results is not None and is_before_results(election, now()) and not of_the_campaign
    as_of = request.as_of or default_as_of(election, named, results, rehearsal, estimates)
    return Snapshot(
        election=election,
        polls=tuple(named),
        estimates=estimates,
        as_of=short_of_embargoes(election, [*named, *estimates], as_of),
        rehearsal=rehearsal,
        **{option.name: getattr(request, option.name) for option in fields(Method)},
    )


def _estimates(
    request: ForecastRequest, election: Election, stored: tuple[OutsideEstimate, ...]
) -> tuple[OutsideEstimate, ...]:
    if request.estimates is None:
        # Shares that the request fixes are not to be pulled towards an exit poll.
        return tuple(one for one in stored if not (one.seats and request.model and request.model.is_what_if))
    outside.check_number(request.estimates)
    for position, estimate in enumerate(request.estimates):
        try:
            outside.in_terms_of(election, estimate)
        except InvalidInput as error:
            raise error.inside(f"estimates[{position}]") from None
    return request.estimates
