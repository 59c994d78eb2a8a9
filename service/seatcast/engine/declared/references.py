"""Whether the names in an election refer to things that it has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput, unknown

if TYPE_CHECKING:
    from seatcast.engine.declared.election import District, Election, Party

MAX_ENTRIES = 200_000
"""Entries of votes in districts and constituencies, and candidates, all together."""


def refuse_repeats(path: str, names: Iterable[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise InvalidInput(path, f"{name!r} appears {times} times. Give it once.")


def check_references(election: Election) -> None:
    _check_size(election)
    _check_labels(election)
    election.areas  # noqa: B018  (listing them refuses a region of unknown members)
    declared = set(election.party_ids)
    allied = [name for alliance in election.alliances for name in alliance]
    _check_known("alliances", allied, declared | election.voted_names)
    refuse_repeats("alliances", allied)
    for position, party in enumerate(election.parties):
        _check_party(f"parties[{position}]", election, party)
    for position, district in enumerate(election.districts):
        _check_district(f"districts[{position}]", election, district, declared, allied)


def _check_size(election: Election) -> None:
    entries = sum(
        len(d.votes or election.parties) + len(d.candidates) + sum(len(c.votes) for c in d.constituencies)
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


def _check_party(path: str, election: Election, party: Party) -> None:
    for area in party.stands_in or ():
        election.districts_in(area, f"{path}.stands_in")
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
    if district.candidates or district.list_lengths or district.alliances:
        known = declared | set(district.votes)
        local = [name for alliance in district.alliances for name in alliance]
        _check_known(f"{path}.candidates", (candidate.party for candidate in district.candidates), known)
        _check_known(f"{path}.list_lengths", district.list_lengths, known)
        _check_known(f"{path}.alliances", local, known)
        refuse_repeats(f"{path}.alliances", (*allied, *local))
    for name in district.constituency_seats:
        if name not in declared and name not in district.votes and (meant := election.identify(name)):
            raise unknown(f"{path}.constituency_seats", "party", name, [meant])
    for position, constituency in enumerate(district.constituencies):
        if constituency.called is not None and not election.can_win(constituency.called):
            raise InvalidInput(
                f"{path}.constituencies[{position}].called", "Call it for a name that can win."
            )
        votes = (*constituency.votes.items(), *constituency.previous_votes.items())
        if not constituency.called and not any(count and election.can_win(name) for name, count in votes):
            raise InvalidInput(
                f"{path}.constituencies[{position}].votes",
                "Nobody who can win has a vote. Give the first votes.",
            )
