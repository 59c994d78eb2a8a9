"""What a count in rounds needs of a district: its ranked papers, or the votes of a second round."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from seatcast.engine.declared.election import Candidate, District
from seatcast.engine.declared.options import Limits, Name, Options, VoteCount, before

MAX_CANDIDATES = 500
MAX_PAPERS = 999_999_999
"""In one district. A paper's value has up to nine decimals, and their total must fit in 64 bits."""

Rank = str | tuple[str, ...] | None
"""A candidate's id, the ids that share the rank, or nothing."""


class _EmptyIsUnset:
    def __get_pydantic_core_schema__(self, source: object, handler: Any) -> object:
        return before(lambda value: None if value == "" else value, handler(source))


@dataclass(frozen=True, kw_only=True)
class RankedBallot(Options):
    ranking: Annotated[tuple[Rank, ...], Limits(max_length=MAX_CANDIDATES)]
    """Candidates' ids, the first preference first. A list of ids shares one rank, and null leaves one empty."""
    papers: Annotated[int, Limits(ge=0, le=MAX_PAPERS)] = 1
    """How many papers are marked so."""


@dataclass(frozen=True, kw_only=True)
class CountedCandidate(Candidate):
    party: Annotated[Name | None, _EmptyIsUnset()] = None  # type: ignore[assignment]
    """The list or party. In a count in rounds, one who has none is counted under their own id."""
    votes: VoteCount | None = None  # type: ignore[assignment]
    """Personal votes, which the list's votes include, or first-round votes. Ranked papers need none."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "party", self.party or self.id)


@dataclass(frozen=True, kw_only=True)
class CountedDistrict(District):
    candidates: tuple[CountedCandidate, ...] = ()
    """Open lists, of which each has all its candidates or none; or those who stand in a count in rounds."""
    ballots: tuple[RankedBallot, ...] = ()
    """The papers of a ranked count. Their order does not matter, and a ranking may come several times."""
    runoff_votes: dict[Name, VoteCount] = field(default_factory=dict)
    """The second round, by candidate. Without it, a seat that the first round leaves open is `undecided`."""
    withdrawn: tuple[Name, ...] = ()
    """Candidates who stood down: ranked papers pass over them, and they leave a second round."""

    is_counted: ClassVar[bool] = True
