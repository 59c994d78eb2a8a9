"""The count as a desk keeps it: seats won, called and leading, the swing, and the latest declarations."""

import datetime
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.names import OTHERS
from seatcast.engine.resolved.places import are_shares
from seatcast.pages.places import Place, as_shares
from seatcast.pages.subject import Subject

# Means are rounded in storage, so this near to a whole number is that number.
WHOLE = 1e-6
LONG_AGO = datetime.datetime.min.replace(tzinfo=datetime.UTC)


@dataclass
class Tally:
    id: str
    holdovers: int = 0
    won: int = 0
    called: int = 0
    leading: int = 0
    gains: int = 0
    losses: int = 0

    @property
    def sure(self) -> int:
        return self.holdovers + self.won + self.called


@dataclass(frozen=True)
class Swing:
    id: str
    percent: float
    previous_percent: float

    @property
    def points(self) -> float:
        return self.percent - self.previous_percent


def tallies(subject: Subject) -> list[Tally]:
    """By side, the one with most seats first."""
    found: dict[str, Tally] = {side.id: Tally(side.id) for side in subject.sides}

    def of(party: str) -> Tally:
        id = subject.side_of.get(party, party)
        return found.setdefault(id, Tally(id))

    for party, seats in subject.election.holdover_seats.items():
        of(party).holdovers += seats
    compensation, house = subject.election.rule.compensation, subject.document.house.seats.mean
    # Where the lists' totals cap them, as in Germany, coming first in a constituency is no seat yet.
    capped = compensation is not None and compensation.overhang == "trim"
    # Under some rules a district's seats include its constituencies', which must count once.
    included = sum(place.seats for place in subject.districts) + len(subject.constituencies) / 2 > house
    inside = Counter(
        (place.key[0], place.leader)
        for place in subject.constituencies
        if included and place.status != "waiting"
    )
    for place in subject.places.values():
        if place.status == "waiting":
            continue
        if place.shared:
            for party, (won, leading) in _shared_seats(place).items():
                of(party).won += max(won - inside[place.key[0], party], 0)
                of(party).leading += max(leading - inside[place.key[0], party], 0)
            continue
        tally, seats = of(place.leader), place.odds.seats if place.odds else 1
        if not place.settled or (capped and place.key[1]):
            tally.leading += seats
        elif place.status == "called":
            tally.called += seats
        else:
            tally.won += seats
        if place.settled and place.is_gain and place.holder:
            tally.gains += seats
            of(place.holder).losses += seats
    if subject.final:
        # Seats that the whole country decides belong to no district.
        for side in subject.sides:
            found[side.id].won, found[side.id].leading = side.seats.median - found[side.id].holdovers, 0
    return sorted(found.values(), key=lambda tally: (-headline_seats(subject, tally), -tally.leading))


def headline_seats(subject: Subject, tally: Tally) -> int:
    """Lists' seats are seldom sure before the last vote, so there those that they are on course for count too."""
    return tally.sure + tally.leading * subject.has_lists


def _shared_seats(place: Place) -> dict[str, tuple[int, int]]:
    """By party: the seats that no simulation takes from it, and the further ones that it is on course for."""
    expected = {one.id: one.seats for one in place.contenders}
    seats = {id: int(mean + WHOLE) for id, mean in expected.items()}
    for id in sorted(expected, key=lambda id: seats[id] - expected[id])[
        : round(place.seats) - sum(seats.values())
    ]:
        seats[id] += 1
    sure = {
        id for id, mean in expected.items() if place.status == "declared" and abs(mean - seats[id]) < WHOLE
    }
    return {id: (count, 0) if id in sure else (0, count) for id, count in seats.items() if count}


def decided(subject: Subject) -> int:
    """In the United States a call decides a race, and the count goes on for weeks."""
    return sum(place.settled if subject.office else place.status == "declared" for place in subject.districts)


def swings(subject: Subject) -> tuple[list[Swing], int]:
    """Now against last time in the same places, the largest party first, and how many places those are."""
    parts = {district.id for district in subject.election.districts if district.part_of}
    for places in (
        [place for place in subject.districts if place.key[0] not in parts],
        subject.constituencies,
    ):
        compared = [
            place
            for place in places
            if place.first_round_in and len(place.votes) > 1 and any(place.previous.values())
        ]
        if compared:
            break
    if not compared:
        return [], 0
    now, before = defaultdict[str, float](float), defaultdict[str, float](float)
    sizes = np.array([[sum(place.votes.values()), place.previous_total] for place in compared])
    # Votes that were given in percent say nothing of a place's size, so the other election's stand in.
    sizes = np.where([are_shares(column).any() for column in sizes.T], sizes[:, ::-1], sizes)
    for place, weights in zip(compared, (sizes / sizes.sum(axis=0)).tolist(), strict=True):
        for shares, totals, weight in zip(
            (as_shares(place.votes), place.previous), (now, before), weights, strict=True
        ):
            for id, share in shares.items():
                totals[subject.side_of.get(id, OTHERS)] += weight * share
    found = [Swing(id, now[id], before[id]) for id in now | before if id != OTHERS]
    return sorted(found, key=lambda swing: -swing.percent), len(compared)


def latest_declarations(subject: Subject, most: int) -> list[Place]:
    """With the calls. One that gave no time came after all that the table has before it."""
    settled = sorted(
        (place for place in subject.places.values() if place.settled and place.result),
        key=lambda place: place.result.position if place.result else 0,
    )
    newest, times = LONG_AGO, {}
    for place in settled:
        times[place.key] = place.time or newest
        newest = max(newest, times[place.key])
    return sorted(settled, key=lambda place: times[place.key])[::-1][:most]
