"""The exact count of the votes that an election's districts hold, and the results that have no lawful count."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from seatcast.engine.arrays.arithmetic import ExactArithmetic, Values
from seatcast.engine.arrays.groups import group_by
from seatcast.engine.counting.allocation import (
    Allocation,
    ConstituencyResult,
    DistrictResult,
    Elected,
    Entitlement,
)
from seatcast.engine.counting.apportionment import Competitors, most_votes, run_each
from seatcast.engine.counting.biproportional import SeatMatrix
from seatcast.engine.counting.counter import count_seats
from seatcast.engine.counting.explain import Explainer
from seatcast.engine.counting.methods import Unrounded
from seatcast.engine.counting.system import System, prepare_system
from seatcast.engine.counting.thresholds import ThresholdTest
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import fold, is_remainder
from seatcast.engine.declared.rule_checks import absent_parties, lacks_candidates, rule_warnings
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.stages import Seats, Votes

BY_ID = attrgetter("id")
MOST_ENTRIES = 50_000
"""Lists and candidates in one exact count."""
LEAST_VOTES = 1e-12


def count_exactly(election: Election, seed: int = 0) -> Allocation:
    """Count the districts' `votes` as this election's result. The seed draws any lots."""
    election = election.canonical
    _check_votes(election)
    ordered = _in_fixed_order(election)
    ballot = lay_out(ordered, [district.votes for district in ordered.districts])
    whole = all(count % 1 == 0 for district in ordered.districts for count in district.votes.values())
    arith = ExactArithmetic(seed, ordered.rule.ties, whole)
    votes = _exact_votes(arith, ballot)
    system = _with_exact_blanks(arith, ordered, prepare_system(ordered, ballot), votes)
    seats = count_seats(arith, system, votes)
    constituencies = _constituency_results(arith, ballot, system, votes, seats)
    explainer = Explainer(ordered, ballot, system, arith)
    _check_outcome(ordered, ballot, system, explainer, votes.lists)

    by_district = _seats_by_district(ordered, ballot, seats)
    last_seats, elected = explainer.last_seats("district", "top-candidates"), _elected(ballot, seats)
    position = {district.id: at for at, district in enumerate(ordered.districts)}
    placed = system.by_party(arith, seats.lists)[:, 0].tolist()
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
        warnings=[*rule_warnings(ordered), *_warnings(ordered, ballot, arith, by_district)],
    )


def _in_fixed_order(election: Election) -> Election:
    """The same election sorted by name, so that the order of the input cannot sway a lot."""

    def tidy(votes: Mapping[str, float]) -> dict[str, float]:
        return {name: float(votes[name]) for name in sorted(votes)}

    def in_order(district: District) -> District:
        return replace(
            district,
            votes=tidy(district.votes),
            constituencies=tuple(
                replace(each, votes=tidy(each.votes), counted_percent=100, previous_votes={})
                for each in sorted(district.constituencies, key=BY_ID)
            ),
            constituency_seats=dict(sorted(district.constituency_seats.items())),
            candidates=tuple(sorted(district.candidates, key=attrgetter("party", "id"))),
        )

    return replace(
        election,
        parties=tuple(sorted(election.parties, key=BY_ID)),
        districts=tuple(map(in_order, sorted(election.districts, key=BY_ID))),
    )


def _exact_votes(arith: ExactArithmetic, ballot: Ballot) -> Votes:
    personal = np.array([person.votes for _, person in ballot.candidates], float)
    first = ballot.constituencies
    return Votes(
        shares=arith.number(np.zeros((len(ballot.names), 1))),
        lists=arith.number(ballot.districts.votes[:, None]),
        constituencies=None if first is None else arith.number(first.votes[:, None]),
        candidates=arith.number(personal[:, None]),
    )


def _with_exact_blanks(arith: ExactArithmetic, election: Election, system: System, votes: Votes) -> System:
    blank = arith.number(np.array([[district.blank] for district in election.districts], float))
    ratio = arith.divide(blank, system.districts.total(arith, votes.lists))
    return replace(system, blank=ratio[system.districts.group])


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
    arith: ExactArithmetic, ballot: Ballot, system: System, votes: Votes, seats: Seats
) -> dict[int, list[ConstituencyResult]]:
    """A party's leaders take its seats in the district in order of their share of the first votes."""
    results: dict[int, list[ConstituencyResult]] = defaultdict(list)
    first, table = system.first_votes, ballot.constituencies
    if first is None or table is None:
        return results
    leaders = np.flatnonzero(np.asarray(seats.constituencies))
    cast = np.asarray(votes.constituencies)
    shares = cast[leaders] / first.constituencies.total(arith, cast)[table.contest[leaders]]
    field = Competitors(shares, np.zeros(shares.shape, int), leaders[:, None])
    lists = group_by(first.candidacy[leaders], len(system.party))
    seated = run_each(arith, lists, partial(most_votes, arith, "leaders"), field, seats.lists)[:, 0]
    for contest, party, sits in sorted(
        zip(table.contest[leaders], table.party[leaders], seated, strict=True)
    ):
        at, constituency = ballot.constituency_labels[contest]
        results[at].append(ConstituencyResult(constituency.id, ballot.names[party], bool(sits)))
    return results


def _check_votes(election: Election) -> None:
    districts = election.districts
    entries = sum(
        len(d.votes) + len(d.candidates) + sum(len(c.votes) for c in d.constituencies) for d in districts
    )
    if entries > MOST_ENTRIES:
        raise InvalidInput(
            "districts",
            f"They hold {entries:,} lists and candidates, and an exact count takes {MOST_ENTRIES:,}. Put the "
            "smallest lists under `others`.",
        )
    if not any(any(district.votes.values()) for district in districts):
        raise InvalidInput("districts[0].votes", "There are no votes at all. Give each list's votes.")
    for position, district in enumerate(districts):
        if district.seats and not any(n and election.can_win(name) for name, n in district.votes.items()):
            raise InvalidInput(
                f"districts[{position}].votes",
                "No list that can win has a vote here. Give each list's votes.",
            )
        tables = (district.votes, *(constituency.votes for constituency in district.constituencies))
        counts = (*(n for table in tables for n in table.values()), *(c.votes for c in district.candidates))
        if any(0 < count < LEAST_VOTES for count in counts):
            raise InvalidInput(
                f"districts[{position}]", f"A figure is below {LEAST_VOTES:g} votes. Make it 0."
            )
        _check_personal_votes(f"districts[{position}].candidates", district)


def _check_personal_votes(path: str, district: District) -> None:
    personal: dict[str, float] = defaultdict(float)
    for candidate in district.candidates:
        personal[candidate.party] += candidate.votes
    for party, votes in personal.items():
        # The margin is for decimals, whose floats need not add up exactly.
        if votes > district.votes.get(party, 0) * (1 + 1e-12):
            raise InvalidInput(
                path,
                f"Those of {party!r} have {votes:,.10g} votes, more than the list. A list's `votes` are its "
                "candidates' plus those for the list alone.",
            )


def _check_outcome(
    election: Election, ballot: Ballot, system: System, explainer: Explainer, votes: Values
) -> None:
    arith, rule = explainer.arith, election.rule
    for test in arith.records(ThresholdTest):
        qualifies = test.passed & (votes > 0)
        if test.step == "district":
            empty = (system.districts.total(arith, qualifies) == 0) & (system.seats > 0)
            place = " in " + listed(election.districts[at].id for at in np.flatnonzero(empty))
        else:
            assert rule.compensation is not None
            pools = system.scopes[rule.compensation.scope]
            empty, place = pools.areas.total(arith, pools.total(arith, qualifies)) == 0, " for compensation"
        if empty.any():
            raise InvalidInput(
                "rules", f"No list passes the threshold{place}. Lower it, or give the threshold a `fallback`."
            )
    if rule.method and rule.method.quota.if_none_reach == "top-candidates":
        stranded = set(explainer.stranded_districts())
        if bare := [d.id for d in election.districts if d.id in stranded and lacks_candidates(election, d)]:
            raise InvalidInput(
                "districts",
                f"No list reaches the quota in {listed(bare)}, so the seats go to the candidates with most votes. "
                "Give every list's `candidates`, or set the quota's `if_none_reach`.",
            )
    for table in arith.records(SeatMatrix):
        if len(short := np.flatnonzero(table.seats.sum(axis=1) < table.due[:, 0])):
            raise InvalidInput(
                "districts",
                f"No table of seats exists: {listed(ballot.names[row] for row in short)} cannot get the seats "
                "due from the districts in which they stand. Check the votes and `votes_per_seat`.",
            )


def _warnings(
    election: Election, ballot: Ballot, arith: ExactArithmetic, seats: list[dict[str, int]]
) -> Iterator[Notice]:
    if any(record.contests.any() for record in arith.records(Unrounded)):
        yield notice("quota_unrounded")
    if election.rule.compensation and election.rule.compensation.sets_aside_second_votes:
        lists = {name for district in election.districts for name, votes in district.votes.items() if votes}
        if unknown := [
            name
            for district, won in zip(election.districts, seats, strict=True)
            for name in won
            if won[name] and name not in lists and name not in district.second_votes_of
        ]:
            yield notice("second_votes_not_set_aside", names=unknown)
    if absent := absent_parties(election):
        yield notice("parties_without_votes", parties=[party.id for party in absent])
    spellings = defaultdict(list)
    for name in sorted(ballot.names):
        spellings[fold(name)].append(name)
    for same in spellings.values():
        if len(same) > 1 and not is_remainder(same[0]):
            yield notice("spellings_counted_apart", names=same)
