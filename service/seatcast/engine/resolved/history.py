"""Past elections, as a model or geography learns its settings from them."""

import datetime
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import PastPolls, Poll
from seatcast.engine.resolved.evidence import screen_polls
from seatcast.engine.resolved.stages import Inputs

# Settings that a refit starts from count for as much as this many elections.
START_ELECTIONS = 4
Refit = Callable[[int | None], tuple[Any, list[Any]]]
"""The settings fitted without a fold, and any ways of modelling that were compared. Shards are sent it."""


@dataclass(frozen=True, kw_only=True)
class PastElection:
    id: str
    election: Election
    polls: tuple[Poll, ...]
    percent: dict[str, float]
    """The result in the area that the polls cover, by party or group id."""
    votes: dict[str, dict[str, float]] = field(default_factory=dict)
    """The result by district id."""
    first_votes: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    """By district and constituency."""
    country: str | None = None
    record: tuple[PastPolls, ...] = ()
    fold: int = 0
    """Elections of one fold are held out together."""

    def as_of(self, horizon: int) -> datetime.date:
        assert self.election.date is not None
        return datetime.date.fromordinal(max(self.election.date.toordinal() - horizon, 1))

    def inputs(self, horizon: int) -> Inputs:
        """What was known that many days before. Polls are screened afresh, as later ones would have a say."""
        polls = screen_polls(self.election, [*self._known(horizon)], self.as_of(horizon)).polls
        as_of = self.as_of(horizon)
        return Inputs(election=self.election, as_of=as_of, polls=polls, record=self.record, reporting=False)

    def polled_by(self, horizon: int) -> bool:
        areas = (poll.area for poll in self._known(horizon) if poll.round == 1)
        return any(area in (None, self.election.poll_area) for area in areas)

    def _known(self, horizon: int) -> Iterator[Poll]:
        """Exit polls foretell nothing, and an undated poll may be of the eve."""
        as_of, eve = self.as_of(horizon), self.as_of(1)
        return (poll for poll in self.polls if poll.kind != "exit" and (poll.known_on or eve) <= as_of)

    def figure(self, figures: Mapping[str, Any], name: str) -> Any:
        """A party's or group's figure, or else the sum of its members'. It is NaN if one is missing."""
        if name in figures:
            return figures[name]
        return sum(figures.get(member, np.nan) for member in self.election.roster.members(name))
