"""A mixed system's constituencies, seen as an election of single seats, so that the districts' readers serve them."""

from collections import Counter
from dataclasses import replace

from seatcast.engine.declared.election import Constituency, District, Election
from seatcast.engine.errors import InvalidInput

OWN_TABLES = ("standing", "incumbent")


def as_single_seats(election: Election) -> Election:
    """An id that several districts use gets its district's in front, as two columns of a table would be joined."""
    inside = [(district, seat) for district in election.districts for seat in district.constituencies]
    if not inside:
        raise InvalidInput(
            "districts", "They have no `constituencies`. Upload the first votes to `districts` first."
        )
    times = Counter(seat.id for _, seat in inside)
    seats = tuple(
        District(
            id=seat.id if times[seat.id] == 1 else f"{district.id}-{seat.id}",
            seats=1,
            votes=seat.previous,
            standing=seat.standing,
            incumbent=seat.incumbent,
        )
        for district, seat in inside
    )
    parties = tuple(
        replace(party, stands_in=None, like=None, threshold_percent=None) for party in election.parties
    )
    return Election(rules="plurality", parties=parties, districts=seats, groups=election.groups)


def from_single_seats(election: Election, single: Election) -> Election:
    seats = iter(single.districts)

    def filled(constituency: Constituency, seat: District) -> Constituency:
        return replace(constituency, standing=seat.standing, incumbent=seat.incumbent)

    inside = (
        tuple(filled(one, next(seats)) for one in district.constituencies) for district in election.districts
    )
    return replace(
        election,
        districts=tuple(
            replace(d, constituencies=c) for d, c in zip(election.districts, inside, strict=True)
        ),
    )


def with_kept_fields(districts: tuple[District, ...], election: Election) -> tuple[District, ...]:
    """New first votes leave the constituencies' other fields as they are, unless they come with them."""
    new = [seat for district in districts for seat in district.constituencies]
    kept = [field for field in (*OWN_TABLES, "region") if not any(getattr(seat, field) for seat in new)]
    before = {
        (district.id, seat.id): {field: getattr(seat, field) for field in kept}
        for district in election.districts
        for seat in district.constituencies
    }

    def filled(district: District) -> District:
        id = election.district_id(district.id) or ""
        seats = (replace(seat, **before.get((id, seat.id), {})) for seat in district.constituencies)
        return replace(district, constituencies=tuple(seats))

    return tuple(map(filled, districts)) if before else districts
