"""Whether an election's table suits its rule, and what the count must leave out for want of data."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.rules.rule import Rule
from seatcast.engine.rules.sizes import direct_seats

if TYPE_CHECKING:
    from seatcast.engine.election import District, Election, Party

MAX_TABLE_CELLS = 2500
MOST_HINTS = 10


def check_against_rule(election: Election) -> None:
    rule = election.rule
    if election.alliances:
        _check_alliances("alliances", rule)
    for position, district in enumerate(election.districts):
        try:
            _check_district(rule, district)
        except InvalidInput as error:
            raise error.inside(f"districts[{position}]") from None
    if rule.biproportional:
        names = {*election.party_ids, *election.voted_names}
        if (cells := len(names) * len(election.districts)) > MAX_TABLE_CELLS:
            raise InvalidInput(
                "districts",
                f"A biproportional table takes {MAX_TABLE_CELLS:,} parties × districts, and this has {cells:,}. "
                "Put the smallest lists under `others`.",
            )
    election.seat_plan  # noqa: B018  (planning refuses sizes that do not add up)


def _check_alliances(path: str, rule: Rule) -> None:
    if rule.method is None or not rule.method.is_proportional or rule.biproportional:
        raise InvalidInput(
            path, "This rule pools no votes. To add up parties' seats, name them under `coalitions`."
        )


def _check_district(rule: Rule, district: District) -> None:
    method, compensation = rule.method, rule.compensation
    if method and method.type == "plurality" and district.seats - direct_seats(rule, district) > 1:
        raise InvalidInput(
            "seats",
            f"`plurality` fills one seat, not {district.seats}. Use `winner-takes-all` to give all to the winner, "
            'or {"method": {"type": "dhondt", "most_seats": 1}} to seat the names with most votes.',
        )
    if district.constituencies and not rule.constituencies:
        raise InvalidInput(
            "constituencies",
            "This rule has no constituencies. Use a mixed one, such as `germany`, `new-zealand` or `scotland`.",
        )
    if district.alliances:
        _check_alliances("alliances", rule)
    if compensation and compensation.scope == "region" and district.region is None:
        raise InvalidInput("region", "The rule compensates by region. Give every district one.")
    if district.lengths and method and not method.is_proportional:
        path = "candidates" if district.candidates else "list_lengths"
        raise InvalidInput(path, "This rule has no lists. Give the candidates' votes in `votes`.")
    if district.candidates and rule.constituencies:
        raise InvalidInput("candidates", "This rule elects nobody by personal votes on a list. Leave it out.")
    if (
        district.candidates
        and compensation
        and compensation.placing == "none"
        and compensation.scope != "district"
    ):
        raise InvalidInput(
            "candidates", "This rule does not place its levelling seats. Set `rules.compensation.placing`."
        )


def rule_warnings(election: Election) -> tuple[str, ...]:
    return tuple(_warnings(election))


def _warnings(election: Election) -> Iterator[str]:
    rule, districts, house = election.rule, election.districts, election.seat_plan.house
    if rule.method and any(rule.method.quota.candidate_floors):
        bare = [d.id for d in districts if not d.candidates or lacks_candidates(election, d)]
        if bare:
            yield (
                "The floors on candidates' personal votes are ignored for lists without `candidates`, in: "
                f"{listed(bare)}."
            )
    if rule.constituencies and not any(district.constituency_count for district in districts):
        yield "No `constituencies` or `constituency_seats` are given, so the list vote alone decides the seats."
    lists = {*election.party_ids, *election.voted_names}
    if not rule.constituencies and any(district.constituency_seats for district in districts):
        yield "The rule has no constituencies, so `constituency_seats` are not used."
    elif alone := sorted({name for district in districts for name in district.constituency_seats} - lists):
        yield f"Counted as independents, as they hold constituencies and have no list: {listed(alone)}."
    if rule.compensation and rule.compensation.usual_seats not in (None, house):
        yield f"The house has {house} seats here, and {rule.compensation.usual_seats} in law."
    hurdles = [hurdle for t in rule.thresholds for hurdle in (t, *t.all_of, *t.any_of)]
    if any(hurdle.scope == "region" for hurdle in hurdles) and any(d.region is None for d in districts):
        yield "The rule's threshold looks at regions. Districts without a `region` count as one."
    yield from _misspelt_parties(election)
    allied = election.alliances or any(district.alliances for district in districts)
    if allied and rule.alliance_split == "candidates" and not any(d.candidates for d in districts):
        yield "Without `candidates`, an alliance's seats are shared by its members' votes and not by personal ones."


def lacks_candidates(election: Election, district: District) -> bool:
    known = {candidate.party for candidate in district.candidates}
    return any(
        votes and name not in known and election.can_win(name) for name, votes in district.votes.items()
    )


def absent_parties(election: Election) -> list[Party]:
    """The declared parties that no district's tables name."""
    names: set[str] = set()
    for district in election.districts:
        names.update(district.votes, district.constituency_seats, *(c.votes for c in district.constituencies))
    meant = {election.identify(name) for name in names}
    meant |= {member for group, members in election.groups.items() if group in meant for member in members}
    return [party for party in election.parties if party.id not in meant]


def _misspelt_parties(election: Election) -> Iterator[str]:
    inherited = {name for party in election.parties for name in party.previous_parties}
    names = election.voted_names - inherited
    undeclared = sorted(n for n in names if election.identify(n) is None and election.can_win(n))
    unexplained = [party for party in absent_parties(election) if not (party.like or party.previous_parties)]
    for party in unexplained[:MOST_HINTS]:
        for name in get_close_matches(party.id, undeclared, n=1):
            yield f"{party.id!r} has no votes, and {name!r} is not declared. If they are one, spell them alike."
