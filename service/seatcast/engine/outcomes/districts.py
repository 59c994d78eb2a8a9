"""Each district's odds, and the districts on which the election turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seatcast.engine.arrays.estimates import Estimate, estimate_rows
from seatcast.engine.declared.election import Election
from seatcast.engine.outcomes.tally import Events
from seatcast.engine.outcomes.tiers import CandidateOdds, ConstituencyOdds, candidate_odds, constituency_odds
from seatcast.engine.resolved.ballot import Ballot

MOST_LISTED = 20
TIPPING_DRAWS = 2000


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
    seats: int
    """Those filled in the district itself."""
    holder: str | None
    """Who came first last time, or the party that has taken its place."""
    p_hold: float | None
    """Of the holder's coming first again."""
    parties: list[DistrictParty]
    """The declared parties that stand, and every local name with any chance; the likeliest first."""
    constituencies: list[ConstituencyOdds]
    candidates: list[CandidateOdds]


@dataclass(frozen=True)
class CloseRace:
    id: str
    parties: tuple[str, str]
    """The likeliest to come first, and the next."""
    p_win: tuple[float, float]


@dataclass(frozen=True)
class TippingPoint:
    id: str
    probability: float
    """That this district brings the largest party to a majority, taking districts in order of its lead."""
    standard_error: float


def district_odds(
    election: Election,
    ballot: Ballot,
    events: Events,
    total: int,
    shares: np.ndarray,
    holders: Sequence[str | None],
) -> list[DistrictOdds]:
    """`shares` are by candidacy and draw."""
    contests = ballot.districts
    seats, first = events.list_seats / total, events.first / total
    shown = np.flatnonzero(contests.real & ((contests.party < len(election.parties)) | (seats + first > 0)))
    parties: list[list[DistrictParty]] = [[] for _ in election.districts]
    columns = (column[shown].tolist() for column in (contests.contest, contests.party, seats, first))
    for percent, district, row, mean, p_win in zip(estimate_rows(100 * shares[shown]), *columns, strict=True):
        parties[district].append(DistrictParty(ballot.names[row], percent, MeanSeats(mean), p_win))
    constituencies = constituency_odds(ballot, events, total)
    candidates = candidate_odds(ballot, events, total)
    return [
        DistrictOdds(
            id=district.id,
            name=district.name or district.id,
            region=district.region,
            seats=district.seats,
            holder=holder,
            p_hold=None if holder is None else sum((one.p_win for one in standing if one.id == holder), 0.0),
            parties=sorted(standing, key=lambda party: (-party.p_win, -party.percent.mean)),
            constituencies=constituencies[position],
            candidates=candidates[position],
        )
        for position, (district, standing, holder) in enumerate(
            zip(election.districts, parties, holders, strict=True)
        )
    ]


def district_shares(ballot: Ballot, votes: Any) -> np.ndarray:
    contests = ballot.districts
    valid = np.concatenate([slab.sum(axis=0) for slab in contests.split(votes)])[contests.order.argsort()]
    return votes / np.maximum(valid, 1e-30)[contests.contest]


def closest_races(districts: Sequence[DistrictOdds]) -> list[CloseRace]:
    races = [
        CloseRace(district.id, (first.id, second.id), (first.p_win, second.p_win))
        for district in districts
        for first, second in zip(district.parties[:1], district.parties[1:], strict=False)
        if second.p_win > 0
    ]
    return sorted(races, key=lambda race: race.p_win[0] - race.p_win[1])[:MOST_LISTED]


def tipping_points(
    election: Election, ballot: Ballot, shares: np.ndarray, largest: np.ndarray, line: np.ndarray
) -> list[TippingPoint]:
    """`largest` is each draw's party, as a row of the ballot, and `line` its majority line."""
    count = min(shares.shape[1], TIPPING_DRAWS)
    deficit = -_leads(ballot, shares[:, :count], largest[:count]).T.copy()
    positions = ballot.districts.order
    seats = np.array([district.seats for district in election.districts], np.int16)[positions]
    order = deficit.argsort(axis=1)
    reached = seats[order].cumsum(axis=1, dtype=np.int16) >= line[:count, None]
    tipping = order[np.arange(count), reached.argmax(axis=1)]
    # A party cannot reach the line through districts that it does not contest.
    tipping = tipping[reached[:, -1] & np.isfinite(deficit[np.arange(count), tipping])]
    chances = np.bincount(positions[tipping], minlength=len(positions)) / count
    return [
        TippingPoint(election.districts[position].id, chance, (chance * (1 - chance) / count) ** 0.5)
        for position in np.argsort(-chances, kind="stable")[:MOST_LISTED]
        if (chance := float(chances[position]))
    ]


def _leads(ballot: Ballot, shares: np.ndarray, party: np.ndarray) -> np.ndarray:
    """By district, in the ballot's order, and draw: the party's lead over its best rival."""
    contests: Any = ballot.districts
    leads = []
    for slab, standing in zip(contests.split(shares), contests.split(contests.party), strict=True):
        lead = np.empty(slab.shape[1:], np.float32)
        for row in np.unique(party):
            draws, own = np.flatnonzero(party == row), standing == row
            cast = slab.take(draws, axis=2)
            rival = cast.max(axis=0, initial=0, where=(~own & ballot.can_win[standing])[..., None])
            lead[:, draws] = cast.max(axis=0, initial=-np.inf, where=own[..., None]) - rival
        leads.append(lead)
    return np.concatenate(leads)
