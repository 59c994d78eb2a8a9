"""Past elections, and what was known of each some days before it."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.readings import Evidence, check_polls, read
from seatcast.engine.resolved.evidence import screen_polls
from seatcast.engine.resolved.stages import Inputs

MOST_FOLDS = 20


@dataclass(frozen=True, kw_only=True)
class PastElection:
    id: str
    election: Election
    polls: tuple[Poll, ...]
    percent: dict[str, float]
    """The result in the area that the polls cover, by party or group id."""
    country: str | None = None

    def __post_init__(self) -> None:
        if self.election.date is None:
            raise InvalidInput("election.date", "A backtest counts back from the election's `date`. Give it.")
        if not self.polls:
            raise InvalidInput("polls", "This election has no polls. Add some, or leave it out.")
        Poll(percent=self.percent)
        check_polls(Inputs(election=self.election, as_of=self.election.date, polls=self.polls))

    def as_of(self, horizon: int) -> datetime.date:
        assert self.election.date is not None
        return datetime.date.fromordinal(max(self.election.date.toordinal() - horizon, 1))

    def polled_by(self, horizon: int) -> bool:
        """Whether a campaign poll of the whole was known that many days before."""
        as_of, whole = self.as_of(horizon), (None, self.election.poll_area)
        return any(
            poll.kind != "exit" and poll.area in whole and (poll.known_on or as_of) <= as_of
            for poll in self.polls
        )

    def result(self, names: Sequence[str]) -> np.ndarray:
        """The true shares of these names, the others last; NaN where the result does not say."""

        def share(name: str) -> float:
            members = (name,) if name in self.percent else self.election.groups.get(name, (name,))
            return sum(self.percent.get(member, np.nan) for member in members) / 100

        shares = np.array([share(name) for name in names if name != OTHERS])
        return np.append(shares, np.maximum(1 - shares.sum(), 0))


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    """One election at one horizon."""

    past: PastElection
    horizon: int
    fold: int
    inputs: Inputs
    evidence: Evidence
    result: np.ndarray
    """By name of the evidence."""


def replay(history: Sequence[PastElection], horizons: Sequence[int]) -> list[Case]:
    """The cases that have a poll of the whole. Exit polls are left out: they foretell nothing."""
    cases = []
    for past, fold in zip(history, folds(history), strict=True):
        campaign = [poll for poll in past.polls if poll.kind != "exit"]
        once = screen_polls(past.election, campaign, past.as_of(0)).polls
        for horizon in filter(past.polled_by, horizons):
            as_of = past.as_of(horizon)
            polls = tuple(poll for poll in once if (poll.known_on or as_of) <= as_of)
            inputs = Inputs(election=past.election, as_of=as_of, polls=polls)
            evidence = read(inputs)
            result = past.result(evidence.names)
            cases.append(
                Case(past=past, horizon=horizon, fold=fold, inputs=inputs, evidence=evidence, result=result)
            )
    return cases


def by_country(history: Sequence[PastElection]) -> bool:
    return len({past.country for past in history}) > 1


def fold_labels(history: Sequence[PastElection]) -> list[str]:
    countries = by_country(history)
    return [(past.country if countries else None) or past.id for past in history]


def folds(history: Sequence[PastElection]) -> list[int]:
    """By election: which are held out together. Those of one country are, if there are several countries."""
    labels = fold_labels(history)
    number = {label: position % MOST_FOLDS for position, label in enumerate(dict.fromkeys(labels))}
    return [number[label] for label in labels]
