"""The options of the methods that count in rounds: ranked papers, and a second ballot."""

from dataclasses import dataclass
from typing import Annotated, Literal

from seatcast.engine.declared.options import Limits, Options, Percent


@dataclass(frozen=True, kw_only=True)
class Ranking(Options):
    """How ranked papers are read and moved."""

    full: bool = False
    """Whether a paper must rank every candidate, or all but the last. No paper then exhausts."""
    shared_rank: Literal["ends-paper", "skipped", "while-both-continue"] = "ends-paper"
    """A rank that marks several names ends the paper, is passed over, or ends it only if two of them continue."""
    empty_rank: Literal["skipped", "ends-paper"] = "skipped"
    """A rank that marks no name is passed over, or ends the paper."""
    exclusion: Literal["one-by-one", "together"] = "one-by-one"
    """`together` drops at once all the last candidates whose joint votes cannot overtake the next."""
    look_back: Literal["latest", "earliest", "never"] = "latest"
    """The round, of those in which tied candidates differed, that parts them. The rule's `ties` come after it."""
    to_last_two: bool = False
    """Instant runoff: whether the count goes on to two candidates when one already has a majority."""
    surplus: Literal["all-papers", "last-parcel"] = "all-papers"
    """STV: all of a winner's papers move at a fraction of their value, or whole papers of the last parcel move."""
    decimals: Annotated[int, Limits(ge=1, le=9)] = 5
    """STV, `all-papers`: the places to which a paper's value is cut."""
    surplus_waits: bool = False
    """STV: whether a surplus stays where it is while it can neither elect anyone nor change who is excluded."""
    stops_when_certain: bool = False
    """STV: whether the last seats are filled as soon as no transfer could change who takes them."""
    expenses_percent: Percent = 0
    """STV: the share of the quota that earns a candidate's expenses. No shortcut of the count may deny it."""


@dataclass(frozen=True, kw_only=True)
class Runoff(Options):
    """Who wins in the first round, and who goes on to the second, where most votes win."""

    outright_percent: Annotated[float, Limits(ge=10, lt=100)] = 50
    """The leader wins in the first round with more than this share of the valid votes."""
    outright_electors_percent: Percent = 0
    """The share of the district's `electors` that such a win needs too."""
    qualifiers: Annotated[int, Limits(ge=2, le=10)] = 2
    """The first so many go on."""
    qualifying_electors_percent: Percent | None = None
    """Anyone else with this share of the district's `electors` goes on too."""
    next_steps_in: bool = True
    """Whether the place of a qualifier who withdraws goes to the next candidate."""

    @property
    def needs_electors(self) -> bool:
        return bool(self.outright_electors_percent or self.qualifying_electors_percent)
