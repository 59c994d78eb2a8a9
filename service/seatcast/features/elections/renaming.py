"""Telling that a district or a party was renamed, so that its results follow it."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from seatcast.engine.declared.election import District, Election, Party

Named = TypeVar("Named", bound=District | Party)
Marks = Mapping[str, Sequence[Hashable]]
"""By id: what it may be known by, the surest first."""


def with_former_ids(election: Election, before: Election) -> Election:
    """Each keeps its aliases, and one that is plainly an old one under a new id gains the old id."""
    return replace(
        election,
        districts=_follow(
            election.districts,
            before.districts,
            _district_marks(election),
            _district_marks(before),
            election.district_id,
        ),
        parties=_follow(
            election.parties, before.parties, _party_marks(election), _party_marks(before), election.identify
        ),
    )


def _follow(
    now: Sequence[Named],
    before: Sequence[Named],
    marks: Marks,
    old_marks: Marks,
    find: Callable[[str], str | None],
) -> tuple[Named, ...]:
    was: dict[str, str] = {id: id for id in marks.keys() & old_marks.keys()}
    aliases: dict[str, tuple[str, ...]] = {one.id: (*one.aliases, one.id) for one in before}
    for kind in range(len(marks[now[0].id])):
        gone = _unique({id: old_marks[id][kind] for id in old_marks.keys() - was.values()})
        new = _unique({id: marks[id][kind] for id in marks.keys() - was.keys()})
        was |= {new[mark]: gone[mark] for mark in new.keys() & gone.keys()}

    def with_aliases(one: Named) -> Named:
        former: tuple[str, ...] = aliases[was[one.id]] if one.id in was else ()
        return replace(
            one, aliases=tuple(dict.fromkeys((*one.aliases, *(name for name in former if not find(name)))))
        )

    return tuple(map(with_aliases, now))


def _district_marks(election: Election) -> Marks:
    """One of the two largest previous votes is enough, so that the other may be corrected meanwhile."""

    def marks(district: District) -> Sequence[Hashable]:
        votes, place = tuple(sorted(district.votes.values(), reverse=True)), (district.seats, district.region)
        first, second = (votes[rank : rank + 1] and (*place, votes[rank]) for rank in (0, 1))
        cells = frozenset(district.votes.items())
        return district.name, cells, (*place, district.electors, cells), first, second

    return {district.id: marks(district) for district in election.districts}


def _party_marks(election: Election) -> Marks:
    totals: Counter = Counter()
    for district in election.districts:
        totals.update(district.votes)
    inherited: Counter = Counter()
    for name, votes in totals.items():
        inherited.update(dict.fromkeys(election.roster.heirs(name), votes))
    return {party.id: (party.name, inherited[party.id], party.previous_percent) for party in election.parties}


def _unique(marks: Mapping[str, Hashable]) -> dict[Hashable, str]:
    """The id by its mark, where that is not empty and no other has it."""
    found: dict[Hashable, list[str]] = {}
    for id, mark in marks.items():
        found.setdefault(mark, []).append(id)
    return {mark: alike[0] for mark, alike in found.items() if mark and len(alike) == 1}
