"""The exact count of the votes that an election's districts hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from operator import attrgetter

import numpy as np

from seatcast.engine.arrays.groups import group_by
from seatcast.engine.counting.allocation import (
    Allocation,
    ConstituencyResult,
    DistrictResult,
    Elected,
    Entitlement,
)
from seatcast.engine.counting.counter import count_seats
from seatcast.engine.counting.exact_checks import check_outcome, check_votes, count_warnings
from seatcast.engine.counting.exact_clerk import ExactClerk, exactly
from seatcast.engine.counting.explain import Explainer
from seatcast.engine.counting.layout import Layout, lay_out_count
from seatcast.engine.counting.races import Field, most_votes, run_each
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.rule_checks import rule_warnings
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.stages import Seats, Votes

BY_ID = attrgetter("id")


def count_exactly(election: Election, seed: int = 0) -> Allocation:
    """Count the districts' `votes` as this election's result. The seed draws any lots."""
    check_votes(election)
    ordered = _in_fixed_order(election)
    ballot = lay_out(ordered, [district.votes for district in ordered.districts])
    whole = all(count % 1 == 0 for district in ordered.districts for count in district.votes.values())
    clerk = ExactClerk(seed, ordered.rule.ties, whole)
    votes = _exact_votes(clerk, ballot)
    layout = _with_exact_blanks(clerk, ordered, lay_out_count(ordered, ballot), votes)
    seats = count_seats(clerk, layout, votes)
    constituencies = _constituency_results(clerk, ballot, layout, votes, seats)
    explainer = Explainer(ordered, ballot, layout, clerk)
    check_outcome(ordered, ballot, layout, explainer, votes.lists)

    by_district = _seats_by_district(ordered, ballot, seats)
    last_seats, elected = explainer.last_seats("district", "top-candidates"), _elected(ballot, seats)
    position = {district.id: at for at, district in enumerate(ordered.districts)}
    placed = layout.by_party(clerk, seats.lists)[:, 0].tolist()
    won = dict(zip(ballot.names, seats.parties[:, 0].tolist(), strict=True))
    shown = (*election.party_ids, *(name for table in by_district for name in table))
    house = sum(won.values())
    return Allocation(
        seats={name: won[name] for name in shown},
        coalitions={
            name: sum(map(won.__getitem__, members)) for name, members in election.coalitions.items()
        },
        house=house,
        vacant=max(election.seat_plan.house - house, explainer.unfilled_seats()),
        unplaced={name: won[name] - n for name, n in zip(ballot.names, placed, strict=True) if won[name] > n},
        districts=[
            DistrictResult(d.id, by_district[at], last_seats.get(d.id), constituencies[at], elected[at])
            for d in election.districts
            for at in [position[d.id]]
        ],
        entitlements=[Entitlement(*pair) for pair in explainer.last_seats("compensation", "parties").items()],
        missed_thresholds=sorted(
            explainer.missed_thresholds(votes.lists),
            key=lambda miss: (miss.step, miss.area or "", -miss.votes),
        ),
        ties=list(explainer.ties()),
        clauses=explainer.clauses(),
        seed=seed,
        warnings=[*rule_warnings(ordered), *count_warnings(ordered, ballot, clerk, by_district)],
    )


def under_party_ids(election: Election, votes: Mapping[str, float]) -> dict[str, float]:
    """The votes, with each declared party's added up under its id, whichever of its names they have."""
    merged: dict[str, Fraction] = defaultdict(Fraction)
    for name, count in votes.items():
        merged[_party_id(election, name)] += exactly(count)
    return {name: float(count) for name, count in merged.items()}


def _party_id(election: Election, name: str) -> str:
    party = election.identify(name)
    return party if party is not None and election.declares(party) else name


def _in_fixed_order(election: Election) -> Election:
    """The same election sorted by name, so that the order of the input cannot sway a lot."""

    def tidy(votes: Mapping[str, float]) -> dict[str, float]:
        return dict(sorted(under_party_ids(election, votes).items()))

    id_of = partial(_party_id, election)

    def in_order(district: District) -> District:
        return replace(
            district,
            votes=tidy(district.votes),
            constituencies=tuple(
                replace(each, votes=tidy(each.votes), counted_percent=100, previous_votes={})
                for each in sorted(district.constituencies, key=BY_ID)
            ),
            constituency_seats=dict(sorted(district.constituency_seats.items())),
            second_votes_of={id_of(name): tidy(each) for name, each in district.second_votes_of.items()},
            precincts_led={id_of(name): led for name, led in district.precincts_led.items()},
            candidates=tuple(sorted(district.candidates, key=attrgetter("party", "id"))),
        )

    return replace(
        election,
        parties=tuple(sorted(election.parties, key=BY_ID)),
        districts=tuple(map(in_order, sorted(election.districts, key=BY_ID))),
    )


def _exact_votes(clerk: ExactClerk, ballot: Ballot) -> Votes:
    personal = np.array([person.votes for _, person in ballot.candidates], float)
    first = ballot.constituencies
    return Votes(
        shares=clerk.number(np.zeros((len(ballot.names), 1))),
        lists=clerk.number(ballot.districts.votes[:, None]),
        constituencies=None if first is None else clerk.number(first.votes[:, None]),
        candidates=clerk.number(personal[:, None]),
    )


def _with_exact_blanks(clerk: ExactClerk, election: Election, layout: Layout, votes: Votes) -> Layout:
    blank = clerk.number(np.array([[district.blank] for district in election.districts], float))
    ratio = clerk.divide(blank, layout.districts.total(clerk, votes.lists))
    return replace(layout, blank=ratio[layout.districts.group])


def _seats_by_district(election: Election, ballot: Ballot, seats: Seats) -> list[dict[str, int]]:
    tables: list[dict[str, int]] = [{} for _ in election.districts]
    for (at, name), slot in ballot.candidacies.items():
        if (won := int(seats.lists[slot, 0])) or name in election.districts[at].votes:
            tables[at][name] = won
    return tables


def _elected(ballot: Ballot, seats: Seats) -> dict[int, list[Elected]]:
    elected = defaultdict(list)
    if seats.candidates is not None:
        winners = (ballot.candidates[row] for row in np.flatnonzero(seats.candidates))
        for at, person in sorted(winners, key=lambda pair: -pair[1].votes):
            elected[at].append(Elected(person.id, person.party, person.votes))
    return elected


def _constituency_results(
    clerk: ExactClerk, ballot: Ballot, layout: Layout, votes: Votes, seats: Seats
) -> dict[int, list[ConstituencyResult]]:
    """A party's leaders take its seats in the district in order of their share of the first votes."""
    results: dict[int, list[ConstituencyResult]] = defaultdict(list)
    first, table = layout.first_votes, ballot.constituencies
    if first is None or table is None:
        return results
    leaders = np.flatnonzero(np.asarray(seats.constituencies))
    cast = np.asarray(votes.constituencies)
    shares = cast[leaders] / first.constituencies.total(clerk, cast)[table.contest[leaders]]
    field = Field(shares, np.zeros(shares.shape, int), leaders[:, None])
    lists = group_by(first.candidacy[leaders], len(layout.party))
    seated = run_each(clerk, lists, partial(most_votes, clerk, "leaders"), field, seats.lists)[:, 0]
    for contest, party, sits in sorted(
        zip(table.contest[leaders], table.party[leaders], seated, strict=True)
    ):
        at, constituency = ballot.constituency_labels[contest]
        results[at].append(ConstituencyResult(constituency.id, ballot.names[party], bool(sits)))
    return results
