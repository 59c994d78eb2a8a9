"""From the tally and the stored draws to the figures that a forecast publishes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.ballot import Ballot
from seatcast.engine.election import Election
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.estimates import Estimate, SeatEstimate, estimate_rows, estimate_seats
from seatcast.engine.outcomes.tally import Record, Tally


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


@dataclass(frozen=True)
class CoalitionOdds:
    id: str
    parties: tuple[str, ...]
    seats: SeatEstimate
    p_majority: float
    p_half: float


@dataclass(frozen=True)
class MeanSeats:
    mean: float


@dataclass(frozen=True)
class DistrictParty:
    id: str
    percent: Estimate
    seats: MeanSeats
    p_win: float
    """Of coming first in the district."""


@dataclass(frozen=True)
class DistrictOdds:
    id: str
    name: str
    region: str | None
    parties: list[DistrictParty]
    """The declared parties that stand, and every local name with any chance; the likeliest first."""


@dataclass(frozen=True)
class House:
    seats: SeatEstimate


@dataclass(frozen=True)
class Odds:
    parties: list[PartyOdds]
    coalitions: list[CoalitionOdds]
    house: House
    districts: list[DistrictOdds]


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
    votes = np.concatenate([record.votes for record in records if record.votes is not None], axis=1)
    odds = Odds(
        parties=_parties(election, tally, rows, draws, total),
        coalitions=_coalitions(election, tally, len(ballot.names), total),
        house=House(estimate_seats(tally.histogram[-1])),
        districts=_districts(election, ballot, tally, votes[:, :stored], total),
    )
    return odds, draws


def _stored_draws(
    election: Election, ballot: Ballot, rows: np.ndarray, records: Sequence[Record], stored: int
) -> Draws:
    def joined(blocks: list[np.ndarray], dtype: type) -> np.ndarray:
        return np.concatenate(blocks, axis=1, dtype=dtype)[:, :stored]

    # The spare last entry keeps -1, which stands for no winner.
    position = np.full(len(ballot.names) + 1, -1, np.int16)
    position[rows] = np.arange(len(rows))
    absent = {party.id for party in election.parties if not party.takes_seats}
    parties = tuple(ballot.names[row] for row in rows)
    return Draws(
        parties=parties,
        districts=tuple(district.id for district in election.districts),
        takes_seats=np.array([party not in absent for party in parties]),
        percent=100 * joined([record.shares[rows] for record in records], np.float32),
        seats=joined([record.seats[rows] for record in records], np.int16),
        winners=joined([position[record.winners] for record in records], np.int16),
    )


def _parties(election: Election, tally: Tally, rows: np.ndarray, draws: Draws, total: int) -> list[PartyOdds]:
    events, declared = tally.events, {party.id: party for party in election.parties}
    return [
        PartyOdds(
            id=name,
            name=((party := declared.get(name)) and party.name) or name,
            color=party.color if party else None,
            local=party is None,
            percent=percent,
            seats=estimate_seats(tally.histogram[row]),
            p_any_seat=int(tally.histogram[row, 1:].sum()) / total,
            p_largest=int(events.largest[row]) / total,
            p_joint_largest=int(events.joint_largest[row]) / total,
            p_majority=int(events.majority[row]) / total,
            p_half=int(events.half[row]) / total,
            p_threshold=None if events.passed is None else int(events.passed[row]) / total,
        )
        for name, row, percent in zip(draws.parties, rows, estimate_rows(draws.percent), strict=True)
    ]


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


def _districts(
    election: Election, ballot: Ballot, tally: Tally, votes: np.ndarray, total: int
) -> list[DistrictOdds]:
    contests = ballot.districts
    seats, first = tally.events.list_seats / total, tally.events.first / total
    shown = np.flatnonzero(contests.real & ((contests.party < len(election.parties)) | (seats + first > 0)))
    valid = np.concatenate([slab.sum(axis=0) for slab in contests.split(votes)])[contests.order.argsort()]
    percent = estimate_rows(100 * votes[shown] / np.maximum(valid, 1e-30)[contests.contest[shown]])
    parties: list[list[DistrictParty]] = [[] for _ in election.districts]
    for candidacy, estimate in zip(shown.tolist(), percent, strict=True):
        parties[contests.contest[candidacy]].append(
            DistrictParty(
                ballot.names[contests.party[candidacy]],
                estimate,
                MeanSeats(float(seats[candidacy])),
                float(first[candidacy]),
            )
        )
    return [
        DistrictOdds(
            district.id,
            district.name or district.id,
            district.region,
            sorted(standing, key=lambda party: (-party.p_win, -party.percent.mean)),
        )
        for district, standing in zip(election.districts, parties, strict=True)
    ]
