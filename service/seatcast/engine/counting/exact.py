"""The exact count of the votes that an election's districts hold, and the results that have no lawful count."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from seatcast.engine.arrays.arithmetic import ExactArithmetic, Values
from seatcast.engine.counting.biproportional import SeatMatrix
from seatcast.engine.counting.counter import count_seats
from seatcast.engine.counting.methods import QuotaTest
from seatcast.engine.counting.system import System, prepare_system
from seatcast.engine.counting.thresholds import ThresholdTest
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.rule_checks import lacks_candidates
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.places import GAP, are_shares
from seatcast.engine.resolved.stages import Seats, Votes

BY_ID = attrgetter("id")
MOST_ENTRIES = 50_000
"""Lists and candidates in one exact count."""
LEAST_VOTES = 1e-12


@dataclass(frozen=True, eq=False)
class ExactCount:
    election: Election
    """In the order in which it was counted."""
    ballot: Ballot
    system: System
    arith: ExactArithmetic
    """It holds a record of every step."""
    votes: Votes
    won: Seats

    @cached_property
    def seats(self) -> dict[str, int]:
        """For every name on the ballot."""
        return dict(zip(self.ballot.names, self.won.parties[:, 0].tolist(), strict=True))

    @cached_property
    def districts(self) -> dict[str, dict[str, int]]:
        """By id: every list, with the seats of all tiers that are placed there."""
        districts = self.election.districts
        tables: dict[str, dict[str, int]] = {district.id: {} for district in districts}
        for (at, name), slot in self.ballot.candidacies.items():
            if (won := int(self.won.lists[slot, 0])) or name in districts[at].votes:
                tables[districts[at].id][name] = won
        return tables


def count_exactly(election: Election, seed: int = 0) -> ExactCount:
    """Count the districts' `votes` as this election's result. The seed draws any lots."""
    election = election.canonical
    if election.rule.transfers_votes:
        raise InvalidInput(
            "rules", "This rule counts in rounds, so the districts' `votes` do not settle the seats."
        )
    _check_votes(election)
    _check_scale(election)
    ordered = _in_fixed_order(election)
    ballot = lay_out(ordered, [district.votes for district in ordered.districts])
    whole = all(count % 1 == 0 for district in ordered.districts for count in district.votes.values())
    arith = ExactArithmetic(seed, ordered.rule.ties, whole)
    votes = _exact_votes(arith, ballot)
    system = _with_exact_blanks(arith, ordered, prepare_system(ordered, ballot), votes)
    if system.first_votes is not None:
        system = replace(system, first_votes=replace(system.first_votes, part=None))
    seats = count_seats(arith, system, votes)
    _check_outcome(ordered, ballot, system, arith, votes.lists)
    return ExactCount(ordered, ballot, system, arith, votes, seats)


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
        turnout_percent=None,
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


def _check_scale(election: Election) -> None:
    """Shares will not do where votes are set against electors, or added to those of another tier."""
    rule, districts = election.rule, election.districts
    totals = np.array([sum(district.votes.values()) for district in districts], float)
    if any(hurdle.of_electors for threshold in rule.thresholds for hurdle in threshold.hurdles):
        electors = np.array([district.electors or 0 for district in districts], float)
        if (are_shares(totals, electors) & (electors > GAP * totals)).any():
            raise InvalidInput(
                "districts", "Their votes look like shares. A threshold on `electors` needs numbers."
            )
    if rule.parallel and rule.parallel.carried_votes != "none":
        first = np.array([sum(seat.votes.values()) for d in districts for seat in d.constituencies], float)
        if len(first) and not totals.sum() / GAP**2 < first.sum() < 2 * totals.sum():
            raise InvalidInput(
                "districts",
                "First votes are added to list votes, so give both as numbers of votes, not as shares.",
            )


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
    election: Election, ballot: Ballot, system: System, arith: ExactArithmetic, votes: Values
) -> None:
    rule = election.rule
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
        district_of = (system.alliances.areas if system.alliances else system.districts).group
        stranded = (quota.field.who[0][quota.stranded] for quota in arith.records(QuotaTest))
        districts = [election.districts[at] for at in sorted({*district_of[np.concatenate([*stranded])]})]
        if bare := [district.id for district in districts if lacks_candidates(election, district)]:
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
