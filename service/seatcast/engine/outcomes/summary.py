"""From the tally and the stored draws to the figures that a forecast publishes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from seatcast.engine.arrays.estimates import Estimate, SeatEstimate, estimate_rows, estimate_seats
from seatcast.engine.counting.transfers.expected import Preferred
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.outcomes.districts import (
    CloseRace,
    DistrictOdds,
    TippingPoint,
    closest_races,
    district_odds,
    tipping_points,
    to_district_shares,
)
from seatcast.engine.outcomes.draws import SHARE_PARTS, Draws
from seatcast.engine.outcomes.majorities import Majority, likeliest_majorities
from seatcast.engine.outcomes.previous import first_takes_all, holders, previous_seats
from seatcast.engine.outcomes.runoffs import with_runoffs
from seatcast.engine.outcomes.tally import Events, Record, Tally
from seatcast.engine.resolved.ballot import Ballot


@dataclass(frozen=True)
class SeatChange:
    mean: float
    median: int
    low: int
    high: int
    p_more: float
    """Of more seats than last time."""
    p_fewer: float


@dataclass
class FirstPlaces:
    """Expected numbers of districts, among those whose previous winner is known."""

    holds: float = 0.0
    gains: float = 0.0
    losses: float = 0.0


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
    """Of more than half of the seats that are taken, or of half where a tie goes to the party."""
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
    """Of no party's having a majority by itself. Where votes transfer, a group counts as one party."""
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
    """The districts where the two likeliest winners have the most even odds."""
    tipping_points: list[TippingPoint]
    """Empty unless whoever comes first in a district takes all of its seats."""
    two_party_preferred: list[Preferred] | None = None
    """Under instant runoff: every district counted down to the two largest parties or groups."""


def summarise(
    election: Election,
    ballot: Ballot,
    tally: Tally,
    record: Record,
    stored: int,
    keep_shares: bool = False,
) -> tuple[Odds, Draws]:
    """The record's votes become shares, in place."""
    kept: Any = jax.tree.map(lambda part: part[:, :stored], record)
    chances: Events = jax.tree.map(lambda count: count / tally.draws, tally.events)
    wins = np.bincount(ballot.districts.party, chances.first_places, len(ballot.names))
    declared = np.arange(len(ballot.names)) < len(election.parties)
    rows = np.flatnonzero(declared | (tally.histogram[: len(ballot.names), 0] < tally.draws) | (wins > 0))
    draws = _stored_draws(election, ballot, rows, kept)
    sizes = tally.histogram[-1].nonzero()[0].max() + 1
    tally = tally._replace(histogram=tally.histogram[:, :sizes], coalitions=tally.coalitions[:, :sizes])
    shares = to_district_shares(ballot, kept.votes)
    last = kept.deciding
    deciding = shares if last is None else to_district_shares(ballot, last.votes)
    districts = district_odds(election, ballot, chances, shares, holders(election), deciding)
    if last is not None:
        districts = with_runoffs(election, ballot, districts, chances, deciding, last.finalists)
    odds = Odds(
        parties=_parties(election, tally, chances, rows, draws, districts),
        coalitions=[
            CoalitionOdds(
                name,
                members,
                estimate_seats(counts.sum(axis=(1, 2))),
                int(counts[:, 1].sum()) / tally.draws,
                int(counts[..., 1].sum()) / tally.draws,
            )
            for (name, members), counts in zip(election.coalitions.items(), tally.coalitions, strict=False)
        ],
        house=_house(tally, rows, _majorities(election, ballot, tally), draws.majority_line()),
        majorities=likeliest_majorities(draws),
        districts=districts,
        closest=closest_races(districts),
        tipping_points=tipping_points(election, ballot, deciding, draws, rows)
        if first_takes_all(election)
        else [],
    )
    return odds, _with_shares(draws, ballot, rows, shares) if keep_shares else draws


def _with_shares(draws: Draws, ballot: Ballot, rows: np.ndarray, shares: np.ndarray) -> Draws:
    table = ballot.districts
    kept = np.flatnonzero(table.real & np.isin(table.party, rows))
    kept = kept[np.lexsort((table.party[kept], table.contest[kept]))]
    return replace(
        draws,
        candidacies=np.column_stack([table.contest[kept], np.searchsorted(rows, table.party[kept])]),
        district_shares=np.rint(SHARE_PARTS * shares[kept]).astype(np.uint16),
    )


def _stored_draws(election: Election, ballot: Ballot, rows: np.ndarray, kept: Any) -> Draws:
    # The spare last entry keeps -1, which stands for no winner.
    position = np.full(len(ballot.names) + 1, -1, np.int8 if len(rows) < 128 else np.int16)
    position[rows] = np.arange(len(rows))
    parties = tuple(ballot.names[row] for row in rows)
    return Draws(
        parties=parties,
        districts=tuple(district.id for district in election.districts),
        takes_seats=np.array(election.take_seats(parties)),
        percent=100 * kept.shares[rows].astype(np.float32),
        seats=kept.seats[rows].astype(np.int16),
        winners=_looked_up(position, kept.winners).astype(position.dtype, copy=False),
        tie_goes_to=np.array([parties.index(election.seated_as(election.tie_goes_to))])
        if election.tie_goes_to
        else None,
    )


def _looked_up(table: np.ndarray, rows: Any) -> np.ndarray:
    if rows.dtype != np.int8:
        return table[rows]
    # Five times as fast as NumPy, which first widens each index to eight bytes.
    by_byte = table.take(np.arange(256).astype(np.int8), mode="wrap").astype(np.int8).tobytes()
    return np.frombuffer(rows.tobytes().translate(by_byte), np.int8).reshape(rows.shape)


def _parties(
    election: Election,
    tally: Tally,
    chances: Events,
    rows: np.ndarray,
    draws: Draws,
    districts: list[DistrictOdds],
) -> list[PartyOdds]:
    declared, places = {party.id: party for party in election.parties}, _first_places(districts)
    before = previous_seats(election, [district.holder for district in districts], draws.parties)
    return [
        PartyOdds(
            id=name,
            name=((party := declared.get(name)) and party.name)
            or {UNLISTED: "Candidates not listed"}.get(name, name),
            color=party.color if party else None,
            local=party is None,
            percent=percent,
            seats=(seats := estimate_seats(tally.histogram[row])),
            p_any_seat=int(tally.histogram[row, 1:].sum()) / tally.draws,
            p_largest=float(chances.largest[row]),
            p_joint_largest=float(chances.joint_largest[row]),
            p_majority=float(chances.majority[row]),
            p_half=float(chances.half[row]),
            p_threshold=None if chances.passed is None else float(chances.passed[row]),
            previous_seats=before.get(name),
            seat_change=_seat_change(seats, before[name]) if name in before else None,
            first_places=places.get(name, FirstPlaces()) if places else None,
        )
        for name, row, percent in zip(draws.parties, rows, estimate_rows(draws.percent), strict=True)
    ]


def _seat_change(seats: SeatEstimate, previous: int) -> SeatChange:
    return SeatChange(
        mean=seats.mean - previous,
        median=seats.median - previous,
        low=seats.low - previous,
        high=seats.high - previous,
        p_more=min(sum(seats.distribution[previous + 1 :]), 1.0),
        p_fewer=min(sum(seats.distribution[:previous]), 1.0),
    )


def _first_places(districts: Sequence[DistrictOdds]) -> dict[str, FirstPlaces]:
    places: dict[str, FirstPlaces] = defaultdict(FirstPlaces)
    for district in districts:
        if district.holder is None or district.p_hold is None:
            continue
        places[district.holder].holds += district.p_hold
        places[district.holder].losses += 1 - district.p_hold
        for party in district.parties:
            if party.id != district.holder:
                places[party.id].gains += party.p_win
    return dict(places)


def _majorities(election: Election, ballot: Ballot, tally: Tally) -> int:
    """The draws in which a party has one, or a group that counts as a party."""
    groups = election.groups if election.rule.transfers_votes else {}
    together = [name for name, members in groups.items() if election.coalitions.get(name) == members]
    grouped = {party for name in together for party in groups[name]}
    parties = [row for row, name in enumerate(ballot.names) if name not in grouped]
    coalitions = [row for row, name in enumerate(election.coalitions) if name in together]
    return int(tally.events.majority[np.array(parties)].sum() + tally.coalitions[coalitions, :, 1].sum())


def _house(tally: Tally, rows: np.ndarray, majorities: int, line: np.ndarray) -> House:
    sizes, total = tally.histogram[-1], tally.draws
    return House(
        seats=estimate_seats(sizes),
        majority=int(np.sort(line)[len(line) // 2]),
        p_hung=(total - majorities) / total,
        p_tied=(total - int(sizes[0] + tally.events.largest[rows].sum())) / total,
    )
