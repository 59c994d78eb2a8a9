"""Whether an election's table suits its rule, and what the count must leave out for want of data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from seatcast.engine.declared.names import fold, is_remainder
from seatcast.engine.declared.options import without_effect
from seatcast.engine.declared.rule import Rule
from seatcast.engine.declared.sizes import direct_seats
from seatcast.engine.declared.united_states import FULL_SIZE
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.notices import Notice, notice

if TYPE_CHECKING:
    from seatcast.engine.declared.election import District, Election, Party

MAX_TABLE_CELLS = 2500
MOST_HINTS = 10
# About what a seat takes in a Scottish region.
NOTABLE_SHARE = 0.05
# The label alone or after a name, as results print it. "Independent Green Voice" is a party.
INDIVIDUAL = re.compile(r"(^|\()(individual|independent|ind)\.?\)?$", re.IGNORECASE)


def check_against_rule(election: Election) -> None:
    rule = election.rule
    if election.alliances:
        _check_alliances("alliances", rule)
    for position, district in enumerate(election.districts):
        try:
            _check_district(rule, district)
            _check_tables(election, district)
            if district.alliances and rule.parallel and len(election.districts) > 1:
                raise InvalidInput(
                    "alliances", "They are national under this rule. Give them to the election."
                )
        except InvalidInput as error:
            raise error.inside(f"districts[{position}]") from None
    if not any(district.levelled for district in election.districts):
        raise InvalidInput("districts", "At least one must be `levelled`.")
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
    if rule.parallel and (rule.parallel.alliance_percent is not None or rule.parallel.joint_candidates):
        return
    method = rule.method
    if method is None or not method.is_proportional or method.quota.whole_only or rule.biproportional:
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
    if method and method.fills_one_seat and method.transfers_votes and district.seats > 1:
        raise InvalidInput(
            "seats", f"`{method.type}` fills one seat, not {district.seats}. Use `stv` to fill several."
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
    if not district.levelled and not (method and compensation and compensation.scope == "nation"):
        raise InvalidInput(
            "levelled", "This rule has no national levelling seats to stay out of. Leave it out."
        )
    if district.lengths and method and not (method.is_proportional or method.transfers_votes):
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


def _check_tables(election: Election, district: District) -> None:
    for name in district.precincts_led:
        if name not in district.votes and election.identify(name) is None:
            raise unknown("precincts_led", "party", name, district.votes)
    if election.rule.parallel and not district.is_counted:
        for name in filter(election.joint_holders, district.constituency_seats):
            raise InvalidInput(
                f"constituency_seats.{name}",
                "A forecast gives seats to parties. Share these among the coalition's, or declare a party for its "
                "joint candidates and add that to the coalition.",
            )
    left = dict(district.votes)
    for name, table in district.second_votes_of.items():
        if district.votes.get(name):
            raise InvalidInput("second_votes_of", f"{name!r} has a list, and is no independent. Remove it.")
        for party, votes in table.items():
            if party not in left:
                raise unknown(f"second_votes_of.{name}", "party", party, left)
            left[party] -= votes
            if left[party] < 0:
                raise InvalidInput(
                    f"second_votes_of.{name}",
                    f"They are part of the district's `votes`, where {party!r} has fewer.",
                )


def individuals(election: Election, names: Iterable[str]) -> set[str]:
    """Those declared so and, where the rule has individuals on the list ballot, those labelled so."""
    declared = {party.id: party.individual for party in election.parties if party.individual is not None}
    labelled = _has_individuals(election.rule)
    return {name for name in names if declared.get(name, labelled and INDIVIDUAL.search(name.strip()))}


def _has_individuals(rule: Rule) -> bool:
    return rule.individuals or (rule.compensation is not None and rule.compensation.individuals)


def rule_warnings(election: Election) -> Iterator[Notice]:
    rule, districts = election.rule, election.districts
    if rule.method and any(rule.method.quota.candidate_floors):
        bare = [d.id for d in districts if not d.candidates or lacks_candidates(election, d)]
        if bare:
            yield notice("candidate_floors_ignored", districts=bare)
    if rule.constituencies and not any(district.constituency_count for district in districts):
        yield notice("no_constituencies")
    lists = {*election.party_ids, *election.voted_names, *election.coalitions, *election.groups}
    if not rule.constituencies and any(district.constituency_seats for district in districts):
        yield notice("constituency_seats_unused")
    elif alone := sorted({name for district in districts for name in district.constituency_seats} - lists):
        yield notice("counted_as_independents", names=alone)
    house = election.seat_plan.house - sum(district.seats for district in districts if not district.levelled)
    if election.seat_plan.regions_assumed:
        yield notice("region_seats_assumed")
    yield from _partly_standing(election)
    if rule.compensation and rule.compensation.usual_seats not in (None, house):
        yield notice("house_size_unusual", seats=house, usual=rule.compensation.usual_seats)
    if rule.office and (seats := house + sum(election.holdover_seats.values())) != FULL_SIZE[rule.office]:
        yield notice("office_size_unusual", seats=seats, usual=FULL_SIZE[rule.office])
    yield from _parallel_warnings(election)
    hurdles = [hurdle for threshold in rule.thresholds for hurdle in threshold.hurdles]
    if any(hurdle.scope == "region" for hurdle in hurdles) and any(
        d.region is None and d.levelled for d in districts
    ):
        yield notice("districts_without_region")
    yield from _misspelt_parties(election)
    yield from _idle_options(election)
    # Only the English word is beyond doubt.
    worded = [p.id for p in election.parties if p.can_win is None and is_remainder(p.id)]
    if parties := [name for name in worded if election.can_win(name)]:
        yield notice("taken_for_a_party", names=parties)
    if sums := [name for name in worded if not election.can_win(name) and "other" not in fold(name)]:
        yield notice("taken_for_a_sum", names=sums)
    allied = election.alliances or any(district.alliances for district in districts)
    if allied and rule.alliance_split == "candidates" and not any(d.candidates for d in districts):
        yield notice("alliance_split_by_votes")


def _parallel_warnings(election: Election) -> Iterator[Notice]:
    if (rule := election.rule.parallel) is None:
        return
    if rule.carried_votes != "none" and any(district.constituency_seats for district in election.districts):
        yield notice("no_votes_to_carry")
    alliances = [*election.alliances, *(allies for d in election.districts for allies in d.alliances)]
    seats = (seat for district in election.districts for seat in district.constituencies)
    if rule.joint_candidates and any(
        sum(name in seat.votes for name in allies) > 1 for seat in seats for allies in alliances
    ):
        yield notice("joint_seats_to_largest_ally")


def _idle_options(election: Election) -> Iterator[Notice]:
    rule, districts = election.rule, election.districts
    people = [person for district in districts for person in district.candidates]
    if not any(district.constituencies for district in districts):
        yield from without_effect(election, "`constituencies`", "first_vote_scatter")
    if not (people or rule.transfers_votes):
        yield from without_effect(election, "`candidates`", "candidate_scatter")
    if not rule.transfers_votes:
        yield from without_effect(election, "a rule that transfers votes", "transfer_noise")
    if not (rule.method and rule.method.type == "two-round"):
        yield from without_effect(election, "two rounds", "pacts", "second_date")
        if any(district.withdrawn and not district.is_counted for district in districts):
            yield notice("options_without_effect", options=["withdrawn"], needs="two rounds")
    if not (rule.method and rule.method.runoff.needs_electors):
        yield from without_effect(
            election, "a second round with thresholds on the register", "turnout_percent"
        )
    if not {"given-order", "alternating"} & {*rule.ties}:
        orders = [party.tie_order for party in election.parties] + [person.tie_order for person in people]
        given = ["tie_order"] * any(order is not None for order in orders)
        if given := given + ["precincts_led"] * any(district.precincts_led for district in districts):
            yield notice("options_without_effect", options=given, needs="the tie-break `given-order`")
    aside = rule.compensation and rule.compensation.sets_aside_second_votes
    if not aside and any(district.second_votes_of for district in districts):
        yield notice("options_without_effect", options=["second_votes_of"], needs="`sets_aside_second_votes`")
    # What a changed preset leaves behind was not asked for.
    if rule.compensation and rule.preset is None:
        if rule.compensation.placing != "by-region":
            yield from without_effect(rule.compensation, "the placing `by-region`", "region_seats")
        if rule.compensation.overhang != "trim":
            yield from without_effect(rule.compensation, "the overhang `trim`", "least_to_trim")


def _partly_standing(election: Election) -> Iterator[Notice]:
    """Names whose seats turn on something that their absence from some districts leaves in doubt."""
    rule = election.rule
    asks_all = any(threshold.in_every_district for threshold in rule.thresholds)
    if not asks_all and not _has_individuals(rule):
        return
    stood, districts = districts_contested(election)
    if asks_all:
        if some := [p.id for p in election.parties if 0 < stood[p.id] < districts and p.stands_in is None]:
            yield notice("not_standing_everywhere", parties=some)
    elif districts > 1:
        local = {name for name in stood if stood[name] == 1 and election.can_win(name)}
        local -= {*election.party_ids, *individuals(election, local)}
        tables = ((d.votes, NOTABLE_SHARE * sum(d.votes.values())) for d in election.districts)
        if strong := sorted(n for votes, least in tables for n in local & votes.keys() if votes[n] > least):
            yield notice("counted_as_lists", names=strong)


def districts_contested(election: Election) -> tuple[Counter[str], int]:
    """By name, the levelled districts in whose `votes` it has any; and how many have votes at all."""
    tables = [d.votes for d in election.districts if d.levelled and any(d.votes.values())]
    return Counter(name for table in tables for name in table if table[name]), len(tables)


def lacks_candidates(election: Election, district: District) -> bool:
    known = {candidate.party for candidate in district.candidates}
    return any(
        votes and name not in known and election.can_win(name) for name, votes in district.votes.items()
    )


def counted_apart(names: Iterable[str]) -> Iterator[Notice]:
    spellings: dict[str, list[str]] = {}
    for name in sorted(names):
        spellings.setdefault(fold(name), []).append(name)
    for same in spellings.values():
        if len(same) > 1 and not is_remainder(same[0]):
            yield notice("spellings_counted_apart", names=same)


def absent_parties(election: Election) -> list[Party]:
    """The declared parties that no district's tables name."""
    names: set[str] = set()
    for district in election.districts:
        names.update(district.votes, district.constituency_seats, *(c.votes for c in district.constituencies))
    names |= {member for name in names for member in election.roster.members(name)}
    return [party for party in election.parties if party.id not in names]


def _misspelt_parties(election: Election) -> Iterator[Notice]:
    undeclared = sorted(
        n for n in election.voted_names if not election.roster.heirs(n) and election.can_win(n)
    )
    unexplained = [party for party in absent_parties(election) if not (party.like or party.previous_parties)]
    for party in unexplained[:MOST_HINTS]:
        for name in get_close_matches(party.id, undeclared, n=1):
            yield notice("party_perhaps_misspelt", party=party.id, name=name)
