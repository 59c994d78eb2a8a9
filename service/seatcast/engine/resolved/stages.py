"""What the stages of a forecast hand to each other.

    evidence ─▶ opinion ─▶ geography ─▶ rules ─▶ outcomes

Each stage is fitted once, on the host, and yields a pytree with a pure method that the simulation compiles.
Draws are always the last axis, and floats are float32.
"""

from __future__ import annotations

import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, Num, PRNGKeyArray, Shaped
from seatcast.engine.declared.options import Options
from seatcast.engine.notices import Notice

if TYPE_CHECKING:
    import pandas as pd

    from seatcast.engine.declared.election import Election
    from seatcast.engine.declared.estimates import OutsideEstimate
    from seatcast.engine.declared.polls import PastPolls, Poll
    from seatcast.engine.races.leads import RaceOpinion
    from seatcast.engine.resolved.ballot import Ballot
    from seatcast.engine.resolved.history import PastElection, Refit


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """Everything that a stage may be fitted to."""

    election: Election
    """In its canonical form. `resolve` gives its sizes, its previous votes and who stands where."""
    as_of: datetime.date
    seed: int = 0
    polls: tuple[Poll, ...] = ()
    """Only those known on `as_of`, each once, keyed by the election's party and group ids."""
    runoff_polls: tuple[Poll, ...] = ()
    """Head-to-heads. Any among `polls` are moved here, so that no opinion model reads them."""
    estimates: tuple[OutsideEstimate, ...] = ()
    """Likewise those known on `as_of`, in the election's terms."""
    record: tuple[PastPolls, ...] = ()
    """How the polls did in the country's earlier elections."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The uploaded tables that the stages ask for and the election has, by name."""
    progress: Progress = no_progress
    reporting: bool = True
    """False lets a model leave out its report and warnings."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "election", self.election.canonical)
        if runoffs := tuple(poll for poll in self.polls if poll.round == 2):
            object.__setattr__(self, "runoff_polls", runoffs)
            object.__setattr__(self, "polls", tuple(poll for poll in self.polls if poll.round == 1))


class ShareSampler(Protocol):
    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        """Shares of the valid vote, which add up to 1 in each area."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Opinion:
    names: tuple[str, ...]
    """The parties and groups that the model speaks of, and last `OTHERS`, which holds everyone else."""
    areas: tuple[str | None, ...]
    """The whole area covered (None is the nation), then any areas inside it with shares of their own."""
    sampler: ShareSampler
    mean: Float[np.ndarray, "area name"]
    """The expected shares."""
    weights: Num[np.ndarray, "area"] | None = None
    """The expected valid votes, where the model knows them, as a survey frame does."""
    uncovered: tuple[int, ...] = ()
    """Districts of the whole area that its shares leave out."""
    certain: bool = False
    """Whether every draw is the mean."""
    adds_up: bool = False
    """Whether in every draw an area is the sum of its parts, so that what the inner areas leave is meant."""
    moves: Float[np.ndarray, "district name"] | None = None
    """How much more than its area a district is expected to swing, in roots of shares, as like ones poll."""
    races: RaceOpinion | None = None
    """Each race's lead, where the model forecasts two-sided races."""
    blank_ratio: float = 0
    bank: int | None = None
    """How many distinct draws the sampler holds, if it resamples a finite bank."""
    warnings: tuple[Notice, ...] = ()
    report: Mapping[str, Any] = field(default_factory=dict)
    """Fields for the forecast document: dataclasses, or what JSON can hold."""


@dataclass(frozen=True, kw_only=True)
class Stage(Options, ABC):
    """A model's or geography's options. Each subclass has a field `type` with a literal of its own."""

    explanation: ClassVar[str]
    """How it works, as a page tells its readers."""
    reports: ClassVar[dict[str, Any]] = {}
    """The fields that it adds to the forecast, with their types."""
    tables: ClassVar[tuple[str, ...]] = ()
    slow: ClassVar[bool] = False
    """Whether fitting can take more than a few seconds."""

    def check(self, inputs: Inputs) -> None:
        """Refuse at once what `fit` could not use. It runs before a job is accepted, so it must be quick."""


@dataclass(frozen=True, kw_only=True)
class OpinionModel(Stage):
    is_what_if: ClassVar[bool] = False
    """Whether the shares come from the request, so that the forecast can never be an election's latest."""
    expects_undecided: ClassVar[bool] = False
    """Whether it takes whatever a poll leaves of 100 as undecided, so that this is worth no warning."""

    @property
    def uses_polls(self) -> bool:
        return False

    @abstractmethod
    def fit(self, inputs: Inputs) -> Opinion: ...

    def refit(self, history: Sequence[PastElection], general: bool, progress: Progress) -> Refit | None:
        """How a backtest fits `settings`, if any: from the model's own or, if `general`, from nothing."""
        return None

    def review(self, past: PastElection) -> PastPolls | None:
        """What a past election adds to the `record` of later ones, if the model reads that."""
        return None


class Votes(NamedTuple):
    """One block of simulated elections.

    Votes are on the scale of `Contests.votes`, so that they can be added across districts. They are floats,
    or fractions in an exact count.
    """

    shares: Shaped[Array, "party draw"]
    """The shares that the forecast reports, by row of `Ballot.names`."""
    lists: Shaped[Array, "candidacy draw"]
    constituencies: Shaped[Array, "first_vote_candidacy draw"] | None = None
    candidates: Shaped[Array, "candidate draw"] | None = None


class VoteSampler(Protocol):
    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Spread:
    ballot: Ballot
    sampler: VoteSampler
    usual_draws: int | None = None
    """The default number of draws, for a geography that is too slow for the usual one."""
    block: int | None = None
    """Draws in a block, where the ballot's size is no guide to a draw's cost."""
    cost: int = 1
    """How many times more work a candidacy's draw is than under swing."""
    keeps_shares: bool = False
    """Whether the stored draws hold the districts' shares."""
    describe: Callable[[Float[np.ndarray, "candidacy draw"]], Mapping[str, Any]] | None = None
    """Gives further fields for the document, from the simulated votes."""
    warnings: tuple[Notice, ...] = ()
    report: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Geography(Stage):
    @abstractmethod
    def fit(self, inputs: Inputs, opinion: Opinion) -> Spread: ...

    def refit(
        self, history: Sequence[tuple[PastElection, Opinion]], general: bool, progress: Progress
    ) -> Refit | None:
        """As `OpinionModel.refit`, from the elections that have `votes`, each with its true shares."""
        return None


class Deciding(NamedTuple):
    """The round that fills a single seat, under a rule that transfers votes. Of several seats, the first."""

    votes: Float[Array, "candidacy draw"]
    finalists: Bool[Array, "candidacy draw"]
    """Nobody, where there is no runoff."""


class Seats(NamedTuple):
    parties: Int[Array, "party draw"]
    """All tiers together, by row of `Ballot.names`. The house is their sum."""
    lists: Int[Array, "candidacy draw"]
    """The seats placed in each district."""
    passed: Bool[Array, "party draw"] | None = None
    """Whether the party met the rule's threshold (anywhere, if it is a district's); None without one."""
    constituencies: Bool[Array, "first_vote_candidacy draw"] | None = None
    """Who came first in each constituency."""
    candidates: Bool[Array, "candidate draw"] | None = None
    """Who was elected from the open lists."""
    winners: Int[Array, "district draw"] | None = None
    """The party that gets a single seat, or comes first where there are several; -1 if there is none."""
    deciding: Deciding | None = None


class SeatCounter(Protocol):
    @property
    def most_seats(self) -> int:
        """Static: the largest that the house can be."""

    def count(self, key: PRNGKeyArray, votes: Votes) -> Seats:
        """The key draws the lots. The answer names the `winners`."""
