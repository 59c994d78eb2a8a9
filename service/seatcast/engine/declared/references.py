"""The names in an election: each put as the id that it means, and refused if it means nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from seatcast.engine.declared.names import fold
from seatcast.engine.declared.sizes import MAX_SEATS
from seatcast.engine.errors import InvalidInput, unknown

if TYPE_CHECKING:
    from seatcast.engine.declared.election import District, Election, Party

MAX_ENTRIES = 200_000
"""Entries of votes in districts and constituencies, and candidates, all together."""


def refuse_repeats(path: str, names: Iterable[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise InvalidInput(path, f"{name!r} appears {times} times. Give it once.")


def respelled(election: Election) -> dict[str, Any]:
    """The election's fields that change when every name is put as its id."""
    speller, coalitions = _Speller(election), election.coalitions
    if election.rule.transfers_votes:
        # Parties that poll as one also govern as one.
        coalitions = election.roster.groups | coalitions
    return _changes(
        election,
        parties=tuple(map(speller.party, election.parties)),
        districts=tuple(map(speller.district, range(len(election.districts)), election.districts)),
        alliances=tuple(map(speller.allies, election.alliances)),
        coalitions={name: speller.parties(members) for name, members in coalitions.items()},
        groups=election.roster.groups,
        regions={name: speller.areas(members) for name, members in election.regions.items()},
        national_lean=speller.table(election.national_lean),
        president_party=election.president_party and speller.name(election.president_party),
        holdover_seats=speller.table(election.holdover_seats),
        tie_goes_to=election.tie_goes_to and speller.name(election.tie_goes_to),
        poll_area=election.poll_area and speller.areas([election.poll_area])[0],
    )


def _changes(original: Any, **fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value != getattr(original, name)}


def _with(original: Any, **fields: Any) -> Any:
    return replace(original, **changes) if (changes := _changes(original, **fields)) else original


class _Speller:
    """A name that means nothing stays as it is, for the checks to refuse."""

    def __init__(self, election: Election) -> None:
        self.election, self.roster, self.name = election, election.roster, cache(election.roster.spell)

    def party(self, party: Party) -> Party:
        return _with(
            party,
            stands_in=party.stands_in and self.areas(party.stands_in),
            previous_parties=_each_once(party.previous_parties, lambda name: [self.name(name)]),
            like=party.like and self.name(party.like),
            sits_with=party.sits_with and self.name(party.sits_with),
        )

    def district(self, position: int, district: District) -> District:
        tables = ("votes", "earlier_votes", "lean", "constituency_seats", "list_lengths", "precincts_led")
        try:
            return _with(
                district,
                **{field: self.table(getattr(district, field)) for field in tables},
                region=district.region and self.election.region_spellings[district.region],
                standing=district.standing and self.parties(district.standing),
                incumbent=district.incumbent and self.name(district.incumbent),
                withdrawn=self.parties(district.withdrawn),
                part_of=district.part_of
                and (self.election.district_id(district.part_of) or district.part_of),
                counties=tuple(_with(each, votes=self.table(each.votes)) for each in district.counties),
                constituencies=tuple(
                    _with(
                        each,
                        votes=self.table(each.votes),
                        previous_votes=self.table(each.previous_votes),
                        called=each.called and self.name(each.called),
                        standing=each.standing and self.parties(each.standing),
                        incumbent=each.incumbent and self.name(each.incumbent),
                    )
                    for each in district.constituencies
                ),
                candidates=tuple(_with(each, party=self.name(each.party)) for each in district.candidates),
                alliances=tuple(map(self.allies, district.alliances)),
                second_votes_of={self.name(n): self.table(t) for n, t in district.second_votes_of.items()},
            )
        except InvalidInput as error:
            raise error.inside(f"districts[{position}]") from None

    def table(self, figures: Mapping[str, Any]) -> dict[str, Any]:
        """A party's figures under several names are added up, as the decimals that were written."""
        summed: dict[str, Any] = {}
        for label, figure in figures.items():
            if (name := self.name(label)) in summed:
                total = Decimal(str(summed[name])) + Decimal(str(figure))
                figure = float(total) if float in (type(figure), type(summed[name])) else int(total)
            summed[name] = figure
        return summed

    def areas(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.election.area_id(name) or name for name in names)

    def parties(self, names: Sequence[str]) -> tuple[str, ...]:
        return _each_once(names, self._members)

    def allies(self, names: Sequence[str]) -> tuple[str, ...]:
        """A group that has votes under its own name is a list too."""
        return _each_once(names, lambda name: (*self._members(name), *self._lists & {self.name(name)}))

    @cached_property
    def _lists(self) -> set[str]:
        return set(map(self.name, self.election.voted_names))

    def _members(self, label: str) -> tuple[str, ...]:
        name = self.name(label)
        return (name,) if name in self.roster.parties else self.roster.members(name)


def _each_once(labels: Sequence[str], meaning: Callable[[str], Iterable[str]]) -> tuple[str, ...]:
    """Labels may overlap in meaning, as a group and its member do. One that is typed twice is a slip."""
    if len(set(labels)) < len(labels):
        return tuple(labels)
    return tuple(dict.fromkeys(name for label in labels for name in meaning(label)))


def check_references(election: Election) -> None:
    declared = set(election.party_ids)
    for kind, named in (("coalitions", election.coalitions), ("groups", election.groups)):
        for name, members in named.items():
            _check_known(f"{kind}.{name}", members, declared)
            refuse_repeats(f"{kind}.{name}", members)
    refuse_repeats("groups", (member for members in election.groups.values() for member in members))
    election.districts_in(election.poll_area, "poll_area")
    _check_known("holdover_seats", election.holdover_seats, declared)
    _check_known("tie_goes_to", filter(None, [election.tie_goes_to]), declared)
    _check_known("president_party", filter(None, [election.president_party]), declared)
    _check_parts(election)
    _check_size(election)
    _check_labels(election)
    election.areas  # noqa: B018  (listing them refuses a region of unknown members)
    allied = _check_alliances("alliances", election.alliances, declared | election.voted_names, [])
    for position, pact in enumerate(election.pacts):
        for name in (*pact.parties, *pact.against):
            if not election.members_of(name):
                known = (
                    *declared,
                    *election.groups,
                    *(party.bloc for party in election.parties if party.bloc),
                )
                raise unknown(f"pacts[{position}]", "party, group or bloc", name, sorted({*known}))
    for position, party in enumerate(election.parties):
        _check_party(f"parties[{position}]", election, party)
    for position, district in enumerate(election.districts):
        _check_district(f"districts[{position}]", election, district, declared, allied)


def _check_parts(election: Election) -> None:
    within = {district.id: district.part_of for district in election.districts}
    for position, whole in enumerate(within.values()):
        path = f"districts[{position}].part_of"
        if whole is not None and whole not in within:
            raise unknown(path, "district", whole, within)
        if whole is not None and within[whole] is not None:
            raise InvalidInput(path, f"{whole!r} is itself a part. Name a district that lies in no other.")


def _check_size(election: Election) -> None:
    if (held := sum(election.holdover_seats.values())) > MAX_SEATS:
        raise InvalidInput("holdover_seats", f"They add up to {held:,}. The most is {MAX_SEATS:,}.")
    entries = sum(
        max(len(d.votes or election.parties), len(d.standing or ()))
        + len(d.candidates)
        + sum(max(len(county.votes), 1) for county in d.counties)
        + sum(max(len(c.votes), len(c.standing or ())) for c in d.constituencies)
        for d in election.districts
    )
    if entries > MAX_ENTRIES:
        raise InvalidInput(
            "districts",
            f"They hold {entries:,} lists and candidates, and the most is {MAX_ENTRIES:,}. Put the smallest "
            "under `others`; a district without `votes` counts every party.",
        )


def _check_labels(election: Election) -> None:
    """An alias that two parties answer to would send a poll's figure to whichever came last."""
    owners = {fold(name): name for name in (*election.party_ids, *election.groups)}
    for position, party in enumerate(election.parties):
        for alias in party.aliases:
            if (owner := owners.setdefault(fold(alias), party.id)) != party.id:
                raise InvalidInput(f"parties[{position}].aliases", f"{alias!r} already means {owner!r}.")


def _check_known(path: str, names: Iterable[str], known: set[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(path, "party", name, sorted(known))


def _check_alliances(
    path: str, alliances: Sequence[Sequence[str]], known: set[str], taken: list[str]
) -> list[str]:
    for position, alliance in enumerate(alliances):
        if len(alliance) < 2:
            raise InvalidInput(
                f"{path}[{position}]", "An alliance takes at least 2 lists, or a group of them."
            )
    allied = [name for alliance in alliances for name in alliance]
    _check_known(path, allied, known)
    refuse_repeats(path, (*taken, *allied))
    return allied


def _check_party(path: str, election: Election, party: Party) -> None:
    for area in party.stands_in or ():
        election.districts_in(area, f"{path}.stands_in")
    if party.sits_with is not None:
        _check_known(f"{path}.sits_with", [party.sits_with], set(election.party_ids))
        if election.roster.parties[party.sits_with].sits_with is not None:
            raise InvalidInput(f"{path}.sits_with", "Name a party that sits with no other.")
    if party.like == party.id:
        raise InvalidInput(f"{path}.like", "A party cannot copy its own map. Name another, or leave it out.")
    refuse_repeats(f"{path}.previous_parties", party.previous_parties)
    # The districts' votes may be uploaded later, and until then any name could be among them.
    voted = election.voted_names
    if voted and party.like and party.like not in voted and election.identify(party.like) is None:
        raise unknown(f"{path}.like", "party", party.like, election.party_ids)


def _check_district(
    path: str, election: Election, district: District, declared: set[str], allied: list[str]
) -> None:
    if district.standing and not any(map(election.can_win, district.standing)):
        raise InvalidInput(f"{path}.standing", "Nobody who can win stands. Give the nominations.")
    if district.candidates or district.list_lengths or district.alliances or district.withdrawn:
        known = declared | {*district.votes, *(district.standing or ())}
        if not district.is_counted:
            _check_known(f"{path}.withdrawn", district.withdrawn, known)
        if not election.rule.transfers_votes:
            _check_known(f"{path}.candidates", (candidate.party for candidate in district.candidates), known)
        _check_known(f"{path}.list_lengths", district.list_lengths, known)
        _check_alliances(f"{path}.alliances", district.alliances, known, allied)
    for position, constituency in enumerate(district.constituencies):
        if constituency.called is not None and not election.can_win(constituency.called):
            raise InvalidInput(
                f"{path}.constituencies[{position}].called", "Call it for a name that can win."
            )
        if constituency.standing and not any(map(election.can_win, constituency.standing)):
            raise InvalidInput(
                f"{path}.constituencies[{position}].standing",
                "Nobody who can win stands. Give the nominations.",
            )
        votes = (*constituency.votes.items(), *constituency.previous_votes.items())
        if not constituency.called and not any(count and election.can_win(name) for name, count in votes):
            raise InvalidInput(
                f"{path}.constituencies[{position}].votes",
                "Nobody who can win has a vote. Give the first votes.",
            )
