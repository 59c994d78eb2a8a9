"""A backtest as it is asked for, and as it is snapshotted for its job."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Limits, Name, Options, Percent
from seatcast.engine.declared.polls import Poll, by_party, in_terms_of
from seatcast.engine.errors import InvalidInput
from seatcast.engine.research.backtest.history import PastElection
from seatcast.engine.research.backtest.run import MOST_ELECTIONS, MOST_POLLS, BacktestOptions
from seatcast.features.forecasts.request import IdOrElection, Polls

Lookup = Callable[[str], tuple[Election, tuple[Poll, ...]]]
"""A stored election and its polls."""


@dataclass(frozen=True, kw_only=True)
class Past(Options):
    election: IdOrElection
    """A stored election's id, or a whole election. It needs a `date`."""
    polls: Polls | None = None
    """By default, the stored election's."""
    percent: dict[Name, Percent]
    """The result in the area that the polls cover, by party or group."""
    country: Name | None = None
    """A refit holds a country's elections out together."""


@dataclass(frozen=True, kw_only=True)
class BacktestRequest(BacktestOptions):
    elections: Annotated[tuple[Past, ...], Limits(min_length=1, max_length=MOST_ELECTIONS)]


@dataclass(frozen=True, kw_only=True)
class Snapshot(BacktestOptions):
    history: tuple[PastElection, ...]


def take_snapshot(request: BacktestRequest, look_up: Lookup) -> Snapshot:
    history, polls = [], 0
    for position, past in enumerate(request.elections):
        try:
            history.append(_resolve(past, look_up))
        except InvalidInput as error:
            raise error.inside(f"elections[{position}]") from None
        if (polls := polls + len(history[-1].polls)) > MOST_POLLS:
            raise InvalidInput("elections", f"A backtest takes at most {MOST_POLLS:,} polls. Leave some out.")
    # A copy would be scored by settings that were fitted on its twin.
    [(label, times)] = Counter(past.id for past in history).most_common(1)
    if times > 1:
        raise InvalidInput(
            "elections", f"{label!r} appears {times} times. Give each once, with its own `name`."
        )
    request.check(history)
    options = {field.name: getattr(request, field.name) for field in fields(BacktestOptions)}
    return Snapshot(**options, history=tuple(history))


def _resolve(past: Past, look_up: Lookup) -> PastElection:
    if isinstance(past.election, str):
        (election, stored), label = look_up(past.election), past.election
    else:
        election, stored = past.election, ()
        label = " ".join(str(part) for part in (election.name or past.country, election.date) if part)
    polls = []
    for position, poll in enumerate(stored if past.polls is None else past.polls):
        try:
            polls.append(in_terms_of(election, poll))
        except InvalidInput as error:
            raise error.inside(f"polls[{position}]") from None
    percent = by_party(election, past.percent, "percent")
    return PastElection(
        id=label, election=election, polls=tuple(polls), percent=percent, country=past.country
    )
