"""The answer of an exact count."""

from dataclasses import dataclass, field
from typing import Literal

from seatcast.engine.notices import Notice


@dataclass(frozen=True)
class LastSeat:
    party: str
    """Who took the seat with the weakest claim. An alliance is named as `A + B`."""
    next: str | None
    """Who, of the others, would take one more."""
    votes_needed: float | None
    """The further votes with which `next` takes the seat, all other figures and any quota staying as they are.
    For shares, the gap that would bring it level."""


@dataclass(frozen=True)
class Tie:
    """Equal claims, of which some won a seat and some did not."""

    step: str
    area: str | None
    """The district, region or constituency; null for the nation."""
    between: list[str]
    winners: list[str]
    broken_by: str


@dataclass(frozen=True)
class Clause:
    """A clause that is idle in most counts, and acted in this one."""

    id: str
    parties: list[str]
    effect: str


@dataclass(frozen=True)
class MissedThreshold:
    party: str
    step: str
    """`district`, `compensation`, or `quota` for a floor that is a share of the quota."""
    area: str | None
    votes: float
    threshold_votes: float | None
    """What the main test asked for; null for a test of seats."""
    percent: float | None
    threshold_percent: float | None


@dataclass(frozen=True)
class ConstituencyResult:
    id: str
    party: str
    """Who came first."""
    seated: bool
    """False where the party's list votes do not cover the seat."""


@dataclass(frozen=True)
class Elected:
    id: str
    party: str
    votes: float


@dataclass(frozen=True)
class Round:
    """One step of a count in rounds, and the standings after it."""

    number: int
    action: Literal["first-preferences", "surplus", "exclusion", "first-round", "second-round"]
    moved_from: list[str]
    """The winner whose surplus moved, or those who were excluded."""
    transfers: dict[str, float]
    """What each continuing candidate received."""
    votes: dict[str, float]
    exhausted: float
    """The votes so far that had no further preference."""
    lost: float
    """The fractions so far that were cut from papers' values."""
    elected: list[str]
    qualified: list[str]
    """For the second round, with those who then withdrew."""
    withdrawn: list[str]
    explanation: str


@dataclass(frozen=True)
class DistrictResult:
    id: str
    seats: dict[str, int]
    """Every list, with the seats of all tiers that are placed in the district."""
    last_seat: LastSeat | None
    """Of the seats that the district fills by itself."""
    constituencies: list[ConstituencyResult]
    elected: list[Elected] | list[str]
    """From open lists, the candidates with most votes first. In a count in rounds, their ids in order of election."""
    rounds: list[Round] = field(default_factory=list)
    valid: float | None = None
    """In a count in rounds: the papers or votes of the first."""
    invalid: int | None = None
    """Ranked papers that were left out of the count."""
    quota: int | None = None
    """Under STV."""


@dataclass(frozen=True)
class Entitlement:
    area: str | None
    last_seat: LastSeat


@dataclass(frozen=True)
class Allocation:
    seats: dict[str, int]
    """Every list, those with no seat too."""
    coalitions: dict[str, int]
    house: int
    """The seats filled, with any overhang, bonus and holdovers."""
    vacant: int
    """Seats that nobody could take."""
    unplaced: dict[str, int]
    """Levelling seats that the rule places in no district."""
    districts: list[DistrictResult]
    entitlements: list[Entitlement]
    """The last seat of each count over several districts or tiers."""
    missed_thresholds: list[MissedThreshold]
    ties: list[Tie]
    clauses: list[Clause]
    seed: int
    warnings: list[Notice]
    undecided: int = 0
    """Seats that wait for a second round."""
