"""Ranked papers as arrays, and their sorting by next preference.

All rankings lie end to end in one array of marks. A paper is a pointer to its current mark, and only moves forward,
so a whole count reads each mark about once.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Int
from seatcast.engine.counting.papers.contest import Contest
from seatcast.engine.declared.papers import MAX_PAPERS, Rank, RankedBallot
from seatcast.engine.declared.rounds import Ranking
from seatcast.engine.errors import InvalidInput

NOBODY, PASSED_OVER = -1, -2
"""Where a mark sends a paper, if not to a candidate."""
MAX_KINDS_OF_RANK = 10_000


class Parcel(NamedTuple):
    at: Int[np.ndarray, "ranking"]
    """Its current mark."""
    papers: Int[np.ndarray, "ranking"]
    value: Int[np.ndarray, "ranking"]
    """Of each paper, in the count's smallest unit."""

    @property
    def size(self) -> int:
        return int(self.papers.sum())

    @property
    def votes(self) -> int:
        return int(self.papers @ self.value)


def together(parcels: Sequence[Parcel]) -> Parcel:
    empty = Parcel(*np.zeros((3, 0), np.int64))
    return Parcel(*map(np.concatenate, zip(empty, *parcels, strict=True)))


class Papers:
    """A mark is a candidate's number, then the paper's end, then an empty rank, and then each shared rank."""

    def __init__(self, contest: Contest, ballots: Sequence[RankedBallot], rule: Ranking, unit: int) -> None:
        self._rule, self._random, self._end = rule, contest.random, len(contest.ids)
        rankings = [ballot.ranking for ballot in ballots]
        papers = np.fromiter((ballot.papers for ballot in ballots), np.int64, len(ballots))
        self.total = int(papers.sum())
        if self.total > MAX_PAPERS:
            raise InvalidInput("ballots", f"They hold {self.total:,} papers, and the most is {MAX_PAPERS:,}.")
        named = _candidates_by_rank(contest, rankings)
        self._shared = sorted({names for names in named.values() if len(names) > 1})
        codes = {names: code for code, names in enumerate([(), *self._shared], self._end + 1)}
        code = {rank: names[0] if len(names) == 1 else codes[names] for rank, names in named.items()}
        lengths = np.fromiter(map(len, rankings), np.int64, len(rankings))
        marks = np.fromiter(map(code.__getitem__, chain.from_iterable(rankings)), np.int32, lengths.sum())
        self._marks = np.insert(marks, lengths.cumsum(), self._end)
        self._ends = (lengths + 1).cumsum() - 1
        counted = (papers > 0) & (self._are_full(lengths) if rule.full else True)
        self.cast = Parcel((self._ends - lengths)[counted], papers[counted], np.full(counted.sum(), unit))

    def sort(self, parcel: Parcel, continuing: Bool[np.ndarray, "candidate"]) -> dict[int, Parcel]:
        """By next available preference, which is `NOBODY` for papers that have none."""
        destination, at = self._destinations(continuing), parcel.at.copy()
        moving = np.arange(len(at))
        while len(moving := moving[destination[self._marks[at[moving]]] == PASSED_OVER]):
            at[moving] += 1
        to = destination[self._marks[at]]
        order = np.argsort(to, kind="stable")
        at, papers, value = at[order], parcel.papers[order], parcel.value[order]
        takers, starts, sizes = np.unique(to[order], return_index=True, return_counts=True)
        return {
            taker: Parcel(at[rows], papers[rows], value[rows])
            for taker, rows in zip(takers.tolist(), map(slice, starts, starts + sizes), strict=True)
        }

    def draw(self, parcel: Parcel, papers: int) -> Parcel:
        """So many of its whole papers, at random."""
        ends = self._ends[np.searchsorted(self._ends, parcel.at)]
        # Pooled by their further preferences, so that the order and grouping of the input sway no draw.
        further = [self._marks[start:end].tobytes() for start, end in zip(parcel.at, ends, strict=True)]
        _, first, kind = np.unique(np.array(further, object), return_index=True, return_inverse=True)
        pooled = np.bincount(kind, parcel.papers).astype(np.int64)
        drawn = self._random.multivariate_hypergeometric(pooled, papers)
        kept = first[drawn > 0]
        return Parcel(parcel.at[kept], drawn[drawn > 0], parcel.value[kept])

    def _destinations(self, continuing: np.ndarray) -> np.ndarray:
        """By mark."""

        def of_shared(names: tuple[int, ...]) -> int:
            if self._rule.shared_rank != "while-both-continue":
                return PASSED_OVER if self._rule.shared_rank == "skipped" else NOBODY
            left = [name for name in names if continuing[name]]
            return NOBODY if len(left) > 1 else left[0] if left else PASSED_OVER

        empty = PASSED_OVER if self._rule.empty_rank == "skipped" else NOBODY
        own = np.where(continuing, np.arange(len(continuing)), PASSED_OVER)
        return np.concatenate([own, [NOBODY, empty, *map(of_shared, self._shared)]]).astype(np.int16)

    def _are_full(self, lengths: np.ndarray) -> np.ndarray:
        """Whether each ranking opens with all the candidates but one, each once, and repeats none after that."""
        ranking = np.repeat(np.arange(len(lengths)), lengths + 1)
        named = self._marks < self._end
        place = np.arange(len(ranking)) - (self._ends - lengths)[ranking]
        faulty = (self._marks > self._end + 1) | (~named & (place < self._end - 1))
        pairs = np.sort(ranking[named] * self._end + self._marks[named])
        repeats = pairs[1:][pairs[1:] == pairs[:-1]] // self._end
        return np.bincount(np.concatenate([ranking[faulty], repeats]), minlength=len(lengths)) == 0


def _candidates_by_rank(contest: Contest, rankings: Sequence[Sequence[Rank]]) -> dict[Rank, tuple[int, ...]]:
    named, ranks = {}, dict.fromkeys(chain.from_iterable(rankings))
    if len(ranks) > MAX_KINDS_OF_RANK:
        raise InvalidInput("ballots", f"They mark a rank in over {MAX_KINDS_OF_RANK:,} different ways.")
    for rank in ranks:
        try:
            names = (rank,) if isinstance(rank, str) else rank or ()
            named[rank] = tuple(sorted({contest.number(name, "ranking") for name in names}))
        except InvalidInput as error:
            position = next(at for at, ranking in enumerate(rankings) if rank in ranking)
            raise error.inside(f"ballots[{position}]") from None
    return named
