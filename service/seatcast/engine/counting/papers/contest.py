"""One district's candidates, how their ties are settled, and the record of its count."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from seatcast.engine.counting.system import UNRANKED
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import Finder
from seatcast.engine.declared.papers import CountedDistrict
from seatcast.engine.declared.references import refuse_repeats
from seatcast.engine.errors import unknown

Action = Literal["first-preferences", "surplus", "exclusion", "first-round", "second-round"]
Ground = Literal["quota", "majority", "most-votes", "last-standing", "out-of-reach"]


class Surplus(NamedTuple):
    votes: float
    papers: int
    """Those that were examined."""
    transferable: int


@dataclass
class Stage:
    """One round, and the standings after it."""

    action: Action
    votes: dict[str, float]
    sources: list[str] = field(default_factory=list)
    transfers: dict[str, float] = field(default_factory=dict)
    exhausted: float = 0
    lost: float = 0
    elected: dict[str, Ground] = field(default_factory=dict)
    qualified: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    surplus: Surplus | None = None
    waiting: float = 0
    """The surpluses that stayed where they were during an exclusion."""


class BrokenTie(NamedTuple):
    step: str
    between: list[str]
    winners: list[str]
    broken_by: str


@dataclass(frozen=True)
class RoundsCount:
    parties: dict[str, str]
    """By candidate."""
    elected: list[str]
    stages: list[Stage]
    ties: list[BrokenTie]
    valid: float
    invalid: int = 0
    quota: int | None = None
    undecided: int = 0


class Contest:
    """Candidates are numbered in the order of their ids, so that the order of the input sways no lot."""

    def __init__(self, election: Election, district: CountedDistrict, seed: int) -> None:
        refuse_repeats("candidates", (person.id for person in district.candidates))
        self.parties = {person.id: person.party or person.id for person in district.candidates} or {
            name: name for name in district.votes
        }
        self.ids = sorted(self.parties)
        self.random = np.random.default_rng([seed, zlib.crc32(district.id.encode(errors="replace"))])
        self.ties: list[BrokenTie] = []
        self._numbers = {id: number for number, id in enumerate(self.ids)}
        self._finder = Finder(((id, id) for id in self.ids), ((of, id) for id, of in self.parties.items()))
        self._spell = election.roster.spell
        own = {person.id: person.tie_order for person in district.candidates}
        declared = election.roster.parties
        of_party = {id: declared[of].tie_order for id, of in self.parties.items() if of in declared}
        orders = (own[id] if own.get(id) is not None else of_party.get(id) for id in self.ids)
        heeded = "given-order" in election.rule.ties
        self._order = [order if heeded and order is not None else UNRANKED for order in orders]

    def number(self, name: str, path: str) -> int:
        """The candidate who has this id or, failing that, is the only one of this party."""
        if (id := self._finder(name) or self._finder(self._spell(name))) is None:
            raise unknown(path, "candidate", name, self.ids)
        return self._numbers[id]

    def names(self, candidates: Iterable[int]) -> list[str]:
        return [self.ids[candidate] for candidate in candidates]

    def strongest(
        self, step: str, places: int, figures: Mapping[int, Sequence[object]], tests: Sequence[str]
    ) -> list[int]:
        """The candidates for so many places, strongest first. A tie for the last place is recorded.

        A candidate's first figure decides. The others, which `tests` names, settle ties ahead of the rule's chain.
        """
        lots = dict(zip(sorted(figures), self.random.permutation(len(figures)).tolist(), strict=True))
        keys = {who: (*figures[who], -self._order[who], lots[who]) for who in figures}
        ranked = sorted(keys, key=keys.__getitem__, reverse=True)
        if (
            0 < places < len(ranked)
            and (last := keys[ranked[places - 1]])[0] == (first := keys[ranked[places]])[0]
        ):
            chain = zip((*tests, "given-order", "lot"), last[1:], first[1:], strict=True)
            tied = {who for who in keys if keys[who][0] == last[0]}
            self.ties.append(
                BrokenTie(
                    step,
                    self.names(sorted(tied)),
                    self.names(sorted(tied & {*ranked[:places]})),
                    next(test for test, ahead, behind in chain if ahead != behind),
                )
            )
        return ranked[:places]
