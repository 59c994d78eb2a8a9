"""Districts and constituencies as readers look them up: who contends there, and how far the count has come."""

import datetime
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.geography.swing.night.count import Reported
from seatcast.engine.outcomes.districts import DistrictOdds
from seatcast.engine.outcomes.previous import first_takes_all
from seatcast.engine.resolved.places import are_shares
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Rounds
from seatcast.features.maps.matching import PlaceKey
from seatcast.pages.document import Document
from seatcast.pages.returns import Return

Status = Literal["declared", "called", "counting", "waiting"]
# Less than this chance, or this many expected seats, makes no contender.
LEAST_CHANCE, LEAST_SEATS = 0.01, 0.25


@dataclass(frozen=True)
class Contender:
    id: str
    p_win: float
    seats: float
    percent: Estimate | None = None
    """As forecast, as is `margin`."""
    margin: Estimate | None = None


@dataclass(frozen=True, eq=False)
class Place:
    key: PlaceKey
    name: str
    aliases: tuple[str, ...]
    region: str | None
    contenders: list[Contender]
    """The likeliest first."""
    holder: str | None
    previous: Mapping[str, float]
    """Percent. The vote of a list that is no more stands under its own name and under its heir's."""
    previous_total: float
    """Of last time's votes, as they were given: about 100 if in percent."""
    reported: Reported | None
    result: Return | None
    odds: DistrictOdds | None = None
    shared: bool = False
    """Whether several parties can win seats in it, so that its story is seats and not a chance."""
    transfers: bool = False

    @cached_property
    def seats(self) -> float:
        """As expected. Levelling seats can make it a fraction."""
        return sum(one.seats for one in self.contenders)

    @property
    def favourite(self) -> Contender:
        return self.contenders[0]

    @cached_property
    def status(self) -> Status:
        """A full count that leaves a lot or a second round to come is still `counting`."""
        if self.reported is None:
            return "waiting"
        if self.reported.transfers_to_come:
            return "called" if self.reported.called else "counting"
        if self.reported.counted_percent == 100 and (self.favourite.p_win == 1 or self.shared):
            return "declared"
        return "called" if self.reported.called else "counting"

    @property
    def rounds(self) -> Rounds | None:
        return self.result.report.rounds if self.result else None

    @property
    def first_round_in(self) -> bool:
        reported = self.reported
        return reported is not None and (reported.round > 1 or reported.counted_percent == 100)

    @property
    def settled(self) -> bool:
        return self.status in ("declared", "called")

    @property
    def counted_percent(self) -> float:
        return self.reported.counted_percent if self.reported else 0

    @property
    def votes(self) -> Mapping[str, float]:
        return self.result.report.votes if self.result else {}

    @property
    def time(self) -> datetime.datetime | None:
        return self.result.time if self.result else None

    @cached_property
    def leader(self) -> str:
        """In the count while it goes on. Otherwise the winner or the favourite."""
        counted = {id: votes for id, votes in self.votes.items() if id != OTHERS}
        if self.rounds and len(self.rounds.counts) > 1:
            latest = self.rounds.counts[max(self.rounds.counts)].votes
            counted = {id: votes for (id, _person), votes in sorted(latest.items(), key=lambda one: one[1])}
        return max(counted, key=counted.__getitem__) if counted and not self.settled else self.favourite.id

    @cached_property
    def majority(self) -> int | None:
        """The winner's votes over the runner-up's, where a declared count of first preferences decides."""
        counts = sorted(votes for id, votes in self.votes.items() if id != OTHERS)
        decides = self.status == "declared" and not (self.shared or self.rounds or self.transfers)
        if not decides or len(counts) < 2 or are_shares(np.array([sum(self.votes.values())])).any():
            return None
        return (
            round(self.votes.get(self.leader, 0) - counts[-2])
            if self.votes.get(self.leader) == counts[-1]
            else None
        )

    @property
    def is_gain(self) -> bool:
        return self.holder not in (None, self.leader)

    @cached_property
    def by_seats(self) -> list[Contender]:
        return sorted(
            (one for one in self.contenders if one.seats >= LEAST_SEATS), key=lambda one: -one.seats
        )

    @property
    def by_chance(self) -> list[Contender]:
        return self.contenders[:2] + [one for one in self.contenders[2:] if one.p_win >= LEAST_CHANCE]


def as_shares(votes: Mapping[str, float]) -> dict[str, float]:
    """In percent."""
    total = sum(votes.values())
    return {id: 100 * count / total for id, count in votes.items()} if total else {}


def _last_time(
    election: Election, given: Mapping[str, float], inherited: Mapping[str, float]
) -> dict[str, float]:
    """Of all the votes that were cast. The model's own table drops or hands on those of whoever no longer stands."""
    heirs = {party.id for party in election.parties if party.previous_parties}
    votes = {id: count for id, count in inherited.items() if id in heirs or id not in given} | {
        id: count for id, count in given.items() if id not in heirs or id not in inherited
    }
    total = sum(given.values())
    return {id: 100 * count / total for id, count in votes.items()} if total else {}


def list_places(
    document: Document, election: Election, returns: Mapping[PlaceKey, Return]
) -> Iterator[Place]:
    """Each district that anyone contests, and after it its constituencies."""
    past, takes_all = resolve(election).past, first_takes_all(election)
    reported = (
        {(one.district, one.constituency): one for one in document.count.reported} if document.count else {}
    )
    for at, (district, odds) in enumerate(zip(election.districts, document.districts, strict=True)):
        if odds.parties:
            key: PlaceKey = (odds.id, None)
            yield Place(
                key=key,
                name=odds.name,
                aliases=(odds.id,) * (odds.id != odds.name) + district.aliases,
                region=odds.region,
                contenders=[
                    Contender(one.id, one.p_win, one.seats.mean, one.percent, one.margin)
                    for one in odds.parties
                ],
                holder=odds.holder,
                previous=_last_time(election, past.given[at], past.votes[at]),
                previous_total=sum(past.given[at].values()),
                reported=reported.get(key),
                result=returns.get(key),
                odds=odds,
                shared=not takes_all
                and (odds.seats != 1 or sum(one.seats.mean for one in odds.parties) > 1.001),
                transfers=election.rule.transfers_votes,
            )
        before = {
            seat.id: _last_time(election, seat.previous, votes)
            for seat, votes in zip(district.constituencies, past.first_votes[at], strict=True)
        }
        totals = {seat.id: sum(seat.previous.values()) for seat in district.constituencies}
        for seat in odds.constituencies:
            if seat.parties:
                key, previous = (odds.id, seat.id), before.get(seat.id, {})
                yield Place(
                    key=key,
                    name=seat.id,
                    aliases=(),
                    region=odds.name,
                    contenders=[Contender(one.id, one.p_win, one.p_win) for one in seat.parties],
                    holder=max(previous, key=previous.__getitem__, default=None),
                    previous=previous,
                    previous_total=totals.get(seat.id, 0),
                    reported=reported.get(key),
                    result=returns.get(key),
                )
