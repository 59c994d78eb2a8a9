"""Lays the runners out for the kernel, with what results beyond first preferences say of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from seatcast.engine.arrays.contests import bucket_widths
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.counting.transfers.counter import Bucket, Known, Slates, TransferCounter
from seatcast.engine.counting.transfers.habits import Habits
from seatcast.engine.counting.transfers.kinds import Kinds, label_of
from seatcast.engine.counting.transfers.qualifying import (
    Qualifying,
    expected_electors,
    pact_sides,
    withdrawals,
)
from seatcast.engine.counting.transfers.slates import Runner, find_person
from seatcast.engine.counting.transfers.table import Transfers
from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.results import Person, Results, Round, Rounds

MOST_RUNNERS = 256
# A further bucket lengthens compiling, so it must spare this share of the work, and so many steps besides.
BUCKET_COST, LEAST_SPARED = 0.08, 500
# Room on the night for running mates who were not expected, so that they leave the kernel's shape as it is.
WIDTH_STEP = 4


@dataclass(frozen=True)
class Settled:
    """In one district, by runner."""

    called: set[int] = field(default_factory=set)
    finalists: dict[int, float] = field(default_factory=dict)
    """With their shares so far."""
    counted: float = 0
    resumed: dict[int, float] = field(default_factory=dict)
    unmatched: bool = False


class _Unmatched(Exception):
    """A later round or a call does not follow from the first round."""


@dataclass(frozen=True, eq=False)
class Lineup:
    election: Election
    ballot: Ballot
    results: Results
    kinds: Kinds
    runners: list[list[Runner]]
    pacts_lapsed: bool = False
    one_bucket: bool = False
    """Slower to count and quicker to compile, for the few counts outside the simulation."""

    @cached_property
    def valid(self) -> Float[np.ndarray, "district"]:
        """The votes expected."""
        return np.bincount(self.ballot.districts.contest, self.ballot.districts.votes)

    @property
    def work(self) -> int:
        """What a draw's count costs, in candidacies of the swing."""
        return sum(len(field) ** 2 for field in self.runners) // 8

    @cached_property
    def shapes(self) -> list[tuple[int, list[int]]]:
        """Each bucket's width and districts."""
        widths = np.array([max(len(field), 2) for field in self.runners])
        if widths.max() > MOST_RUNNERS:
            raise InvalidInput(
                f"districts[{widths.argmax()}]",
                f"It has {widths.max():,} candidates, and a forecast of transfers takes {MOST_RUNNERS}. "
                "Put the smallest under `others`.",
            )
        if self.results:
            room = np.bincount(self.ballot.districts.contest) - 1
            widths = room + -(-(widths - room).max().clip(0) // WIDTH_STEP) * WIDTH_STEP
        if self.one_bucket:
            return [(int(widths.max()), list(range(len(widths))))]
        # A count takes as many steps as it has runners, so its cost is the square of its width.
        limits = bucket_widths(widths**2, BUCKET_COST + LEAST_SPARED / (widths @ widths))
        bucket = np.searchsorted(limits, widths**2)
        return [(math.isqrt(limit), np.flatnonzero(bucket == at).tolist()) for at, limit in enumerate(limits)]

    @property
    def size(self) -> int:
        """How many slots there are."""
        return sum(width * len(districts) for width, districts in self.shapes)

    @cached_property
    def slots(self) -> list[Int[np.ndarray, "runner"]]:
        """By district and runner: its place in the buckets' slabs, flat and end to end."""
        found, start = [np.zeros(0, int)] * len(self.runners), 0
        for width, districts in self.shapes:
            for column, at in enumerate(districts):
                found[at] = start + column + len(districts) * np.arange(len(self.runners[at]))
            start += width * len(districts)
        return found

    @cached_property
    def slots_by_candidacy(self) -> Int[np.ndarray, "mate candidacy"]:
        slates = defaultdict(list)
        for runners, slots in zip(self.runners, self.slots, strict=True):
            for runner, slot in zip(runners, slots.tolist(), strict=True):
                slates[runner.candidacy].append(slot)
        longest = max(map(len, slates.values()), default=1)
        # On the night a slate may turn out to be as long as its district has seats.
        longest = max(longest, *(district.seats * bool(self.results) for district in self.election.districts))
        table = np.full((longest, len(self.ballot.districts.party)), self.size, np.int32)
        for candidacy, own in slates.items():
            table[: len(own), candidacy] = own
        return table

    @cached_property
    def settled(self) -> list[Settled]:
        return [self._settled(at) for at in range(len(self.runners))]

    def _settled(self, at: int) -> Settled:
        """One district's slip must not stop the forecast of the rest."""
        report = self.results.districts.get(at)
        if not (report and report.rounds):
            return Settled()
        try:
            return _settle(self.election, at, self.runners[at], report.rounds)
        except _Unmatched:
            return Settled(unmatched=True)

    def counter(self, transfers: Transfers, habits: Habits) -> TransferCounter:
        election, noise = self.election, self.election.transfer_noise
        assert election.rule.method is not None
        return TransferCounter(
            method=election.rule.method,
            most_seats=election.seat_plan.most,
            names=len(self.ballot.names),
            whole_votes=self.ballot.counted,
            single_seats=any(district.seats == 1 for district in election.districts),
            transfers=transfers,
            buckets=self._buckets(),
            power=np.asarray(habits.power, np.float32),
            national=np.asarray(noise, np.float32),
            # A lone district is the nation, and has that error alone.
            local=np.asarray(noise * habits.local * (len(election.districts) > 1), np.float32),
            chance=np.ones((), np.float32),
            place=np.argsort([at for _, districts in self.shapes for at in districts]).astype(np.int32),
            party=self.ballot.districts.party,
            slots=self.slots_by_candidacy,
            candidates=None,
        )

    def _buckets(self) -> tuple[Bucket, ...]:
        table, loose = self.ballot.districts, defaultdict(list)
        for candidacy in np.flatnonzero(table.real & ~self.ballot.can_win[table.party]).tolist():
            loose[int(table.contest[candidacy])].append(candidacy)
        kinds = np.array([self.kinds.of_name(name) for name in self.ballot.names], np.int32)
        piles, found = max(map(len, loose.values()), default=1), []
        knowns = self.knowns(self.settled) if self.results else [None] * len(self.shapes)
        for shape, known, qualifying in zip(self.shapes, knowns, self._qualifying(), strict=True):
            districts = shape[1]
            candidacy = self._slab(shape, lambda at, one: self.runners[at][one].candidacy + 1, np.int32) - 1
            others = np.array([[*loose[at], *[-1] * piles][:piles] for at in districts], np.int32).T
            found.append(
                Bucket(
                    candidacy=candidacy[..., 0].clip(0),
                    real=candidacy >= 0,
                    kind=kinds[table.party[candidacy[..., 0]]],
                    party=table.party[candidacy],
                    loose=others.clip(0),
                    is_loose=others[..., None] >= 0,
                    seats=np.array([[self.election.districts[at].seats] for at in districts], np.int32),
                    slates=self._slates(shape) if len(self.slots_by_candidacy) > 1 else None,
                    qualifying=qualifying,
                    known=known,
                )
            )
        return tuple(found)

    def knowns(self, settled: Sequence[Settled]) -> list[Known]:
        return [
            Known(
                called=self._slab(shape, lambda at, one: one in settled[at].called, bool),
                finalists=self._slab(shape, lambda at, one: one in settled[at].finalists, bool),
                share=self._slab(shape, lambda at, one: settled[at].finalists.get(one, 0), np.float32),
                counted=np.array([[settled[at].counted] for at in shape[1]], np.float32),
                resumed=self._slab(shape, lambda at, one: settled[at].resumed.get(one, 0), np.float32),
            )
            for shape in self.shapes
        ]

    def _slab(self, shape: tuple[int, list[int]], value: Callable[[int, int], Any], dtype: Any) -> np.ndarray:
        """`value` is of a district's position and a runner's. Padding is zero."""
        slab = np.zeros((shape[0], len(shape[1]), 1), dtype)
        for column, at in enumerate(shape[1]):
            slab[: len(self.runners[at]), column, 0] = [
                value(at, one) for one in range(len(self.runners[at]))
            ]
        return slab

    def _slates(self, shape: tuple[int, list[int]]) -> Slates:
        width, districts = shape
        start, size = (
            sum(w * len(d) for w, d in self.shapes[: self.shapes.index(shape)]),
            width * len(districts),
        )
        candidacy = self._slab(shape, lambda at, one: self.runners[at][one].candidacy, int)[..., 0]
        mates = self.slots_by_candidacy[:, candidacy] - start
        counted: Counter[int] = Counter()
        for runner in (runner for at in districts for runner in self.runners[at]):
            counted[runner.candidacy] += runner.counted  # type: ignore[assignment]

        def column(value: Callable[[Runner], float]) -> np.ndarray:
            return self._slab(shape, lambda at, one: value(self.runners[at][one]), np.float32)

        return Slates(
            mates=np.where((mates >= 0) & (mates < size), mates, size).astype(np.int32),
            weight=column(lambda runner: runner.weight),
            scatter=column(lambda runner: runner.scatter),
            counted=column(lambda runner: runner.counted),
            of_slate=column(lambda runner: counted[runner.candidacy]),
        )

    def _qualifying(self) -> Sequence[Qualifying | None]:
        election, method = self.election, self.election.rule.method
        if method is None or method.type != "two-round":
            return [None] * len(self.shapes)
        electors, doubt = expected_electors(election, self.results, self.valid)
        withdrawn, sides = withdrawals(election, self.results, self.runners), pact_sides(election)
        labels = {name: label_of(election, name) for name in self.ballot.names}

        def among(shape: tuple[int, list[int]], side: int) -> np.ndarray:
            def holds(names: set[str]) -> Callable[[int, int], bool]:
                return lambda at, one: (
                    not withdrawn[at] and (not names or labels[self.runners[at][one].name] in names)
                )

            slabs = [self._slab(shape, holds(pact[side]), bool) for pact in sides]
            return np.array(slabs, bool).reshape(len(sides), shape[0], len(shape[1]), 1)

        return [
            Qualifying(
                rule=method.runoff,
                electors=electors[shape[1], None].astype(np.float32),
                turnout_sd=doubt[shape[1], None].astype(np.float32),
                withdrawn=self._slab(shape, lambda at, one: one in withdrawn[at], bool),
                yields=among(shape, 0),
                feared=among(shape, 1),
                kept=np.array(
                    [pact.kept_percent / 100 * (not self.pacts_lapsed) for pact in election.pacts], np.float32
                ),
            )
            for shape in self.shapes
        ]


def _settle(election: Election, at: int, runners: list[Runner], rounds: Rounds) -> Settled:
    district, method = election.districts[at], election.rule.method
    assert method is not None

    def find(person: Person) -> int:
        if (found := find_person(election, runners, person)) is None:
            raise _Unmatched
        return found

    def by_runner(count: Round, strict: bool = True) -> dict[int, float]:
        votes: dict[int, float] = defaultdict(float)
        for person, cast in count.votes.items():
            # The geography may have pooled a name that is small in this count too.
            small = not strict or cast < sum(count.votes.values()) / (10 * district.seats)
            if election.can_win(person[0]) and not (small and find_person(election, runners, person) is None):
                votes[find(person)] += cast
        return votes

    called = set(map(find, rounds.called))
    standing = set() if district.seats == 1 and rounds.decide(election, district) else called
    later = [count for number, count in rounds.counts.items() if number > 1]
    if not later:
        return Settled(standing)
    last = by_runner(later[-1])
    if district.seats == 1 and last and (method.type == "two-round" or len(last) <= 2):
        shares = {one: votes / sum(last.values()) for one, votes in last.items()}
        if later[-1].counted == 1:
            # The count itself has the last word, but for a tie.
            level = {one for one in last if last[one] == max(last.values())}
            called = level if len(level) == 1 else level & called
        return Settled(called & last.keys(), shares, later[-1].counted)
    complete = [count for count in later if count.counted == 1]
    if not complete:
        return Settled(standing)
    resumed, first = by_runner(complete[-1]), rounds.counts.get(1)
    if district.seats > 1:
        if first is None or first.counted < 1:
            raise _Unmatched
        # A sheet may leave out those who are elected already.
        quota = sum(first.votes.values()) // (district.seats + 1) + 1
        reached = {
            one for count in (first, *complete) for one, v in by_runner(count, False).items() if v >= quota
        }
        resumed |= dict.fromkeys((reached | called) - resumed.keys(), quota)
    return Settled(standing, resumed=resumed)
