"""From the tally and the stored draws to the figures that a forecast publishes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seatcast.engine.arrays.estimates import Estimate, SeatEstimate, estimate_rows, estimate_seats
from seatcast.engine.declared.election import Election
from seatcast.engine.outcomes.changes import FirstPlaces, SeatChange, first_places, seat_change
from seatcast.engine.outcomes.districts import (
    CloseRace,
    DistrictOdds,
    TippingPoint,
    closest_races,
    district_odds,
    district_shares,
    tipping_points,
)
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.majorities import Majority, likeliest_majorities
from seatcast.engine.outcomes.previous import first_takes_all, holders, previous_seats
from seatcast.engine.outcomes.tally import Record, Tally, kept_votes
from seatcast.engine.resolved.ballot import Ballot


@dataclass(frozen=True)
class PartyOdds:
    id: str
    name: str
    color: str | None
    local: bool
    """True for a candidate or list that is known only from a district's votes."""
    percent: Estimate
    seats: SeatEstimate
    p_any_seat: float
    p_largest: float
    """Of more seats than any other party."""
    p_joint_largest: float
    p_majority: float
    """Of more than half of the seats that are taken."""
    p_half: float
    """Of exactly half of them."""
    p_threshold: float | None
    """Of passing the rule's threshold, if it has one."""
    previous_seats: int | None
    """As declared, or else counted from the districts' previous votes under today's rule."""
    seat_change: SeatChange | None
    first_places: FirstPlaces | None


@dataclass(frozen=True)
class CoalitionOdds:
    id: str
    parties: tuple[str, ...]
    seats: SeatEstimate
    p_majority: float
    p_half: float


@dataclass(frozen=True)
class House:
    seats: SeatEstimate
    majority: int
    """The seats that a majority takes in the median draw."""
    p_hung: float
    """Of no party's having a majority by itself."""
    p_tied: float
    """Of two or more parties' sharing first place in seats."""


@dataclass(frozen=True)
class Odds:
    parties: list[PartyOdds]
    coalitions: list[CoalitionOdds]
    house: House
    majorities: list[Majority]
    """The likeliest minimal majorities in the stored draws, by arithmetic alone."""
    districts: list[DistrictOdds]
    closest: list[CloseRace]
    """The districts where the two likeliest to come first have the most even odds."""
    tipping_points: list[TippingPoint]
    """Empty unless whoever comes first in a district takes all of its seats."""


def summarise(
    election: Election, ballot: Ballot, tally: Tally, records: Sequence[Record], stored: int
) -> tuple[Odds, Draws]:
    total = int(tally.histogram[0].sum())
    firsts = np.bincount(ballot.districts.party, tally.events.first, len(ballot.names))
    declared = np.arange(len(ballot.names)) < len(election.parties)
    rows = np.flatnonzero(declared | (tally.histogram[: len(ballot.names), 0] < total) | (firsts > 0))
    draws = _stored_draws(election, ballot, rows, records, stored)
    house = tally.histogram[-1]
    tally = tally._replace(histogram=tally.histogram[:, : house.nonzero()[0].max() + 1])
    votes = kept_votes(records)
    shares, line, held = district_shares(ballot, votes[:, :stored]), draws.majority_line(), holders(election)
    districts = district_odds(election, ballot, tally.events, total, shares, held)
    tipping = []
    if first_takes_all(election):
        largest = rows[draws.seats[:, : shares.shape[1]].argmax(axis=0)]
        tipping = tipping_points(election, ballot, shares, largest, line)
    odds = Odds(
        parties=_parties(election, tally, rows, draws, districts),
        coalitions=_coalitions(election, tally, len(ballot.names), total),
        house=_house(tally, rows, line),
        majorities=likeliest_majorities(draws),
        districts=districts,
        closest=closest_races(districts),
        tipping_points=tipping,
    )
    return odds, draws


def _stored_draws(
    election: Election, ballot: Ballot, rows: np.ndarray, records: Sequence[Record], stored: int
) -> Draws:
    def joined(blocks: list[Any], dtype: Any) -> np.ndarray:
        return np.concatenate(blocks, axis=1, dtype=dtype)[:, :stored]

    # The spare last entry keeps -1, which stands for no winner.
    position = np.full(len(ballot.names) + 1, -1, np.int8 if len(rows) < 128 else np.int16)
    position[rows] = np.arange(len(rows))
    parties = tuple(ballot.names[row] for row in rows)
    return Draws(
        parties=parties,
        districts=tuple(district.id for district in election.districts),
        takes_seats=np.array(election.take_seats(parties)),
        percent=100 * joined([record.shares[rows] for record in records], np.float32),
        seats=joined([record.seats[rows] for record in records], np.int16),
        winners=joined([position[record.winners] for record in records], position.dtype),
    )


def _parties(
    election: Election, tally: Tally, rows: np.ndarray, draws: Draws, districts: list[DistrictOdds]
) -> list[PartyOdds]:
    events, declared = tally.events, {party.id: party for party in election.parties}
    total, places = int(tally.histogram[0].sum()), first_places(districts)
    before = previous_seats(election, [district.holder for district in districts], draws.parties)
    return [
        PartyOdds(
            id=name,
            name=((party := declared.get(name)) and party.name) or name,
            color=party.color if party else None,
            local=party is None,
            percent=percent,
            seats=(seats := estimate_seats(tally.histogram[row])),
            p_any_seat=int(tally.histogram[row, 1:].sum()) / total,
            p_largest=int(events.largest[row]) / total,
            p_joint_largest=int(events.joint_largest[row]) / total,
            p_majority=int(events.majority[row]) / total,
            p_half=int(events.half[row]) / total,
            p_threshold=None if events.passed is None else int(events.passed[row]) / total,
            previous_seats=before.get(name),
            seat_change=seat_change(seats, before[name]) if name in before else None,
            first_places=places.get(name, FirstPlaces()) if places else None,
        )
        for name, row, percent in zip(draws.parties, rows, estimate_rows(draws.percent), strict=True)
    ]


def _house(tally: Tally, rows: np.ndarray, line: np.ndarray) -> House:
    sizes = tally.histogram[-1]
    total = int(sizes.sum())
    return House(
        seats=estimate_seats(sizes),
        majority=int(np.sort(line)[len(line) // 2]),
        p_hung=(total - int(tally.events.majority[rows].sum())) / total,
        p_tied=(total - int(sizes[0] + tally.events.largest[rows].sum())) / total,
    )


def _coalitions(election: Election, tally: Tally, first_row: int, total: int) -> list[CoalitionOdds]:
    return [
        CoalitionOdds(
            id=name,
            parties=members,
            seats=estimate_seats(tally.histogram[row]),
            p_majority=int(tally.events.majority[row]) / total,
            p_half=int(tally.events.half[row]) / total,
        )
        for row, (name, members) in enumerate(election.coalitions.items(), first_row)
    ]
