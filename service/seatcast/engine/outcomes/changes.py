"""A party's forecast against what it won last time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from seatcast.engine.arrays.estimates import SeatEstimate
from seatcast.engine.outcomes.districts import DistrictOdds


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


def seat_change(seats: SeatEstimate, previous: int) -> SeatChange:
    return SeatChange(
        mean=seats.mean - previous,
        median=seats.median - previous,
        low=seats.low - previous,
        high=seats.high - previous,
        p_more=min(sum(seats.distribution[previous + 1 :]), 1.0),
        p_fewer=min(sum(seats.distribution[:previous]), 1.0),
    )


def first_places(districts: Sequence[DistrictOdds]) -> dict[str, FirstPlaces]:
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
