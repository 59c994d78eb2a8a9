"""Telling that a district was renamed, so that its results follow it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from seatcast.engine.declared.election import District, Election


def with_former_ids(election: Election, before: Election) -> Election:
    """Each district keeps its aliases, and one that is plainly an old one under a new id gains the old id."""
    old, ids = (
        {district.id: district for district in before.districts},
        {one.id for one in election.districts},
    )
    was = {id: old[id] for id in ids & old.keys()}
    for key in (_name, _previous_votes, _description):
        taken = {district.id for district in was.values()}
        gone = _unique([one for one in before.districts if one.id not in taken], key)
        new = _unique([one for one in election.districts if one.id not in was], key)
        was |= {new[mark].id: gone[mark] for mark in new.keys() & gone.keys()}

    def with_aliases(district: District) -> District:
        former = (*was[district.id].aliases, was[district.id].id) if district.id in was else ()
        kept = (name for name in former if election.district_id(name) is None)
        return replace(district, aliases=tuple(dict.fromkeys((*district.aliases, *kept))))

    return replace(election, districts=tuple(map(with_aliases, election.districts)))


def _name(district: District) -> Hashable:
    return district.name


def _previous_votes(district: District) -> Hashable:
    return frozenset(district.votes.items())


def _description(district: District) -> Hashable:
    return district.seats, district.region, district.electors, _previous_votes(district)


def _unique(districts: Sequence[District], key: Callable[[District], Hashable]) -> dict[Hashable, District]:
    """By key, where it is not empty and no other district has it."""
    found: dict[Hashable, list[District]] = {}
    for district in districts:
        found.setdefault(key(district), []).append(district)
    return {mark: alike[0] for mark, alike in found.items() if mark and len(alike) == 1}
