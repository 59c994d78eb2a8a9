"""From an exact count's records to its answer: seats, ties, last seats, missed thresholds and clauses."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from seatcast.engine.arrays.arithmetic import ExactArithmetic, Values
from seatcast.engine.arrays.groups import group_by
from seatcast.engine.counting.apportionment import (
    Apportionment,
    ClauseApplied,
    Competitors,
    has_room,
    most_votes,
    run_each,
    tie_keys,
)
from seatcast.engine.counting.biproportional import SeatMatrix, cheapest_chains
from seatcast.engine.counting.compensation import SeatMove
from seatcast.engine.counting.exact import ExactCount, count_exactly
from seatcast.engine.counting.holdovers import as_seated
from seatcast.engine.counting.methods import QuotaTest, Unrounded
from seatcast.engine.counting.system import Pools
from seatcast.engine.counting.thresholds import ThresholdTest
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.rule import Scope
from seatcast.engine.declared.rule_checks import absent_parties, counted_apart, rule_warnings
from seatcast.engine.declared.sizes import area_labels
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import Seats
from seatcast.features.allocations.allocation import (
    Allocation,
    Clause,
    ConstituencyResult,
    DistrictResult,
    Elected,
    Entitlement,
    LastSeat,
    MissedThreshold,
    Tie,
)
from seatcast.features.allocations.request import AllocationRequest
from seatcast.features.allocations.rounds import allocate_in_rounds

Label = tuple[str, str | None]
"""A runner's name and its area."""

NATIONAL_STEPS = ("compensation", "parties", "coalitions", "remainders")
MOST_VOTES = 1e12

EFFECTS = {
    "overhang": "Keeps the seats held, and stays out of the new count.",
    "no-gain": "Gets no more in the new count than in the first.",
    "every-district": "Fails the threshold for not standing in every district.",
    "short-list": "Has too few names, so seats stay empty.",
    "half-the-seats": "Stops at half of the seats, having no more than half of the votes.",
    "individual": "Is one person, and takes no second seat.",
    "minority-seat": "Takes a seat with the preferential quota.",
    "lent-votes": "Fails the threshold, and still adds its votes to its alliance's.",
    "second-votes": "Loses the second votes of those who elected an independent.",
}


def allocate(election: Election, seed: int = 0) -> Allocation:
    """Count the districts' `votes` exactly, and explain the count."""
    if isinstance(request := election.canonical, AllocationRequest) and request.rule.transfers_votes:
        return allocate_in_rounds(request, seed)
    election, count = election.canonical, count_exactly(election, seed)
    ordered, ballot, arith, seats = count.election, count.ballot, count.arith, count.won
    won, by_district = count.seats, list(count.districts.values())
    constituencies = _constituency_results(count)
    explainer = Explainer(count)
    last_seats, elected = explainer.last_seats("district", "top-candidates"), _elected(ballot, seats)
    position = {district.id: at for at, district in enumerate(ordered.districts)}
    placed = count.system.by_party(arith, seats.lists)[:, 0].tolist()
    shown = (*election.party_ids, *(name for table in by_district for name in table))
    house, seated = sum(won.values()), as_seated(election, won)
    return Allocation(
        seats={name: seated[name] for name in shown},
        coalitions=_coalition_seats(election, seated),
        house=sum(seated.values()),
        vacant=max(election.seat_plan.house - house, explainer.unfilled_seats()),
        unplaced={name: won[name] - n for name, n in zip(ballot.names, placed, strict=True) if won[name] > n},
        districts=[
            DistrictResult(d.id, by_district[at], last_seats.get(d.id), constituencies[at], elected[at])
            for d in election.districts
            for at in [position[d.id]]
        ],
        entitlements=[Entitlement(*pair) for pair in explainer.last_seats(*NATIONAL_STEPS).items()],
        missed_thresholds=sorted(
            explainer.missed_thresholds(count.votes.lists),
            key=lambda miss: (miss.step, miss.area or "", -miss.votes),
        ),
        ties=list(explainer.ties()),
        clauses=explainer.clauses(),
        seed=seed,
        warnings=[*rule_warnings(ordered), *_warnings(ordered, ballot, arith, by_district)],
    )


def _coalition_seats(election: Election, won: dict[str, int]) -> dict[str, int]:
    """With the constituencies that are given under the coalition's own name, or under that of a part of it."""
    given = {name for district in election.districts for name in district.constituency_seats}
    joint = {name: {*holders} for name in given & won.keys() if (holders := election.joint_holders(name))}
    return {
        coalition: sum(
            won[name] for name in (*members, *(name for name in joint if joint[name] <= {*members}))
        )
        for coalition, members in election.coalitions.items()
    }


class Explainer:
    def __init__(self, count: ExactCount) -> None:
        self.election, self.ballot = count.election, count.ballot
        self.system, self.arith = count.system, count.arith

    def last_seats(self, *steps: str) -> dict[str | None, LastSeat]:
        """By area. Of a quota's phases, the last that filled a seat has the word."""
        found = {}
        for count, last, next_ in self._margins:
            if count.step.partition(": phase")[0] not in steps:
                continue
            cost = np.broadcast_to(count.cost(count.seats), last.shape)
            keys = [
                np.broadcast_to(key, last.shape) for key in tie_keys(self.arith, count.field, count.seats)
            ]
            for contest in np.flatnonzero((last < np.inf).any(axis=0)):
                holder, rival = _closest_pair(last[:, contest, 0], next_[:, contest, 0], keys, contest)
                name, area = self._label(count.step, count.field.who[holder, contest, 0])
                if rival is None:
                    found[area] = LastSeat(name, None, None)
                    continue
                gap = max((last[holder, contest, 0] - next_[rival, contest, 0]) * cost[rival, contest, 0], 0)
                needed = math.floor(gap) + 1 if self.arith.whole_votes else float(gap)
                # Where the first divisor is 0, no number of votes takes a list's only seat.
                rival_name = self._label(count.step, count.field.who[rival, contest, 0])[0]
                found[area] = LastSeat(name, rival_name, needed if gap < MOST_VOTES else None)
        return found

    def ties(self) -> Iterator[Tie]:
        for count, last, next_ in self._margins:
            cut = last.min(axis=0)
            won, lost = (last == cut) & (last < np.inf), next_ == cut
            for contest in np.flatnonzero(lost.any(axis=0)):
                rows = won[:, contest, 0], lost[:, contest, 0]
                if not self._is_overruled(count.step, count.field.who[rows[0] | rows[1], contest, 0]):
                    yield self._tie(count.step, count.field, count.seats - won, *rows, (contest, 0))
        for move in self.arith.records(SeatMove):
            if move.chosen.any() and move.shut_out.any():
                yield self._tie(
                    move.step, move.field, move.held, move.chosen[:, 0], move.shut_out[:, 0], (0,)
                )
        for table in self.arith.records(SeatMatrix):
            yield from self._ties_in(table)

    def missed_thresholds(self, votes: Values) -> Iterator[MissedThreshold]:
        for test in self.arith.records(ThresholdTest):
            pools, labels = test.pools, self._pool_labels(test.pools, test.scope)
            tried = pools.total(self.arith, self.system.can_win & (votes > 0))
            valid = np.broadcast_to(test.valid, test.votes.shape)
            needed = np.broadcast_to(np.asarray(test.needed), test.votes.shape)
            for pool in np.flatnonzero((tried > 0) & (pools.total(self.arith, test.passed) == 0)):
                yield _missed(test.step, labels[pool], test.votes[pool, 0], needed[pool, 0], valid[pool, 0])
        for quota in self.arith.records(QuotaTest):
            field = quota.field
            for row, contest, _ in np.argwhere(field.runs & (field.votes < quota.floor)):
                label = self._label("district", field.who[row, contest, 0])
                yield _missed("quota", label, field.votes[row, contest, 0], quota.floor[contest, 0], None)

    def clauses(self) -> list[Clause]:
        names: dict[str, set[str]] = {}
        for clause, times, step, who in self.arith.records(ClauseApplied):
            for item in np.flatnonzero(times) if who is None else who[times]:
                names.setdefault(clause, set()).add(self._label(step, int(item))[0])
        return [Clause(clause, sorted(parties), EFFECTS[clause]) for clause, parties in names.items()]

    def unfilled_seats(self) -> int:
        return sum(
            int(each.times.sum()) for each in self.arith.records(ClauseApplied) if each.clause == "short-list"
        )

    def _is_overruled(self, step: str, tied: Values) -> bool:
        """Whether personal votes went on to decide what a tie between lists seemed to."""
        lists = self.system.open_lists
        if lists is None:
            return False
        if step == "alliance":
            return bool(lists.known[tied].all()) and len(set(lists.rivalry[tied])) == 1
        return step.startswith("district") and self._label(step, tied[0])[1] in self._top_candidates

    @cached_property
    def _top_candidates(self) -> dict[str | None, LastSeat]:
        return self.last_seats("top-candidates")

    @cached_property
    def _margins(self) -> list[tuple[Apportionment, Values, Values]]:
        """Each apportionment, with every runner's claim to its last seat and to one more."""
        # A count that is repeated without an over-represented party replaces the one before.
        counts = {(r.step, r.field.who.tobytes()): r for r in self.arith.records(Apportionment) if r.step}
        margins = []
        for count in counts.values():
            won = count.seats > (0 if count.field.least is None else count.field.least)
            last = np.where(won, count.claim(np.maximum(count.seats - 1, 0)), np.inf)
            margins.append(
                (
                    count,
                    last,
                    np.where(has_room(count.field, count.seats), count.claim(count.seats), -np.inf),
                )
            )
        return margins

    def _tie(self, step: str, field: Competitors, held: Values, won: Values, lost: Values, at: Values) -> Tie:
        keys = [np.broadcast_to(key, held.shape)[:, *at] for key in tie_keys(self.arith, field, held)]
        weakest = min([key[row] for key in keys] for row in np.flatnonzero(won))
        closest = max([key[row] for key in keys] for row in np.flatnonzero(lost))
        decisive = (tie for tie, a, b in zip(self.arith.ties, weakest, closest, strict=True) if a != b)
        winners, losers = (
            [self._label(step, who) for who in field.who[:, *at][rows]] for rows in (won, lost)
        )
        return _tie_of(step, winners, losers, next(decisive, "lot"))

    def _ties_in(self, table: SeatMatrix) -> Iterator[Tie]:
        """Rings of cells round which a seat could move at no loss."""
        from scipy.sparse.csgraph import connected_components

        parties, districts, _ = table.seats.shape
        everyone = np.ones((parties, 1, 1), bool)
        chains = cheapest_chains(self.arith, table, everyone, self.arith.lots(table.seats.shape, 0))
        gives = ((chains.party_cost * table.loss == chains.district_cost) & (table.loss < np.inf))[..., 0]
        takes = (chains.district_cost * table.price == chains.party_cost)[..., 0]
        links = np.block([[np.zeros((parties, parties)), gives], [takes.T, np.zeros((districts, districts))]])
        _, ring = connected_components(links, connection="strong")
        for number in np.flatnonzero(np.bincount(ring) > 1):
            inside = (ring[:parties, None] == number) & (ring[parties:] == number)
            won, lost = (
                [
                    (self.ballot.names[p], self.election.districts[d].id)
                    for p, d in np.argwhere(cells & inside)
                ]
                for cells in (gives, takes)
            )
            yield _tie_of("biproportional", won, lost, "lot")

    def _label(self, step: str, who: int) -> Label:
        kind, ballot = step.partition(":")[0], self.ballot
        if kind in ("candidate", "top-candidates"):
            district, person = ballot.candidates[who]
            return f"{person.id} ({person.party})", self.election.districts[district].id
        if kind in ("constituency", "leaders"):
            assert ballot.constituencies is not None
            constituency = ballot.constituency_labels[ballot.constituencies.contest[who]][1]
            return ballot.names[ballot.constituencies.party[who]], constituency.id
        if kind == "parties":
            return ballot.names[who], None
        if kind == "district-seats":
            return self.election.districts[who].id, None
        if kind == "remainders":
            return self._pool_labels(self.system.scopes["nation"], "nation")[who]
        if kind == "coalitions":
            return self._coalitions[who]
        if kind == "regions":
            return self._pool_labels(self.system.scopes["region"], "region")[who]
        if kind == "compensation":
            return self._rivals[who]
        return self._units[who] if kind == "district" else self._lists[who]

    @cached_property
    def _lists(self) -> list[Label]:
        table, districts = self.ballot.districts, self.election.districts
        return [
            (self.ballot.names[p], districts[d].id) for p, d in zip(table.party, table.contest, strict=True)
        ]

    @cached_property
    def _units(self) -> list[Label]:
        alliances = self.system.alliances
        if alliances is None or alliances.lists is None:
            return self._lists
        members: list[list[Label]] = [[] for _ in alliances.party]
        for label, pool in zip(self._lists, alliances.lists.group, strict=True):
            members[pool].append(label)
        return [(" + ".join(name for name, _ in labels), labels[0][1]) for labels in members]

    @cached_property
    def _rivals(self) -> list[Label]:
        assert self.system.rule.compensation is not None
        scope = self.system.rule.compensation.scope
        return self._pool_labels(self.system.scopes[scope], scope)

    @cached_property
    def _coalitions(self) -> list[Label]:
        assert self.system.coalitions is not None
        members: list[list[str]] = [[] for _ in self.system.coalitions.first]
        for (name, _), alliance in zip(self._rivals, self.system.coalitions.members.group, strict=True):
            members[alliance].append(name)
        return [*self._rivals, *((" + ".join(names), None) for names in members)]

    def _pool_labels(self, pools: Pools, scope: Scope) -> list[Label]:
        district = self.ballot.districts.contest
        if pools.lists is not None:
            district = district[np.unique(pools.lists.group, return_index=True)[1]]
        areas = area_labels(self.election.districts, scope)
        return [(self.ballot.names[p], areas[d]) for p, d in zip(pools.party, district, strict=True)]


def _closest_pair(
    last: Values, next_: Values, keys: Sequence[Values], contest: Values
) -> tuple[int, int | None]:
    """The row that holds the weakest seat, and the strongest other row that wants one."""
    holder = min(range(len(last)), key=lambda row: (last[row], *(key[row, contest, 0] for key in keys)))
    rivals = (row for row in np.flatnonzero(next_ > -np.inf).tolist() if row != holder)
    return holder, max(
        rivals, key=lambda row: (next_[row], *(key[row, contest, 0] for key in keys)), default=None
    )


def _tie_of(step: str, won: Sequence[Label], lost: Sequence[Label], broken_by: str) -> Tie:
    areas = {area for _, area in (*won, *lost)}
    winners, losers = (
        sorted(name if len(areas) == 1 else f"{name} in {area}" for name, area in labels)
        for labels in (won, lost)
    )
    return Tie(step, areas.pop() if len(areas) == 1 else None, sorted(winners + losers), winners, broken_by)


def _missed(
    step: str, label: Label, votes: Values, needed: Values | None, valid: Values | None
) -> MissedThreshold:
    return MissedThreshold(
        party=label[0],
        step=step,
        area=label[1],
        votes=float(votes),
        threshold_votes=None if needed is None else float(needed),
        percent=float(100 * votes / valid) if valid else None,
        threshold_percent=float(100 * needed / valid) if valid and needed is not None else None,
    )


def _elected(ballot: Ballot, seats: Seats) -> dict[int, list[Elected]]:
    elected = defaultdict(list)
    if seats.candidates is not None:
        winners = (ballot.candidates[row] for row in np.flatnonzero(seats.candidates))
        for at, person in sorted(winners, key=lambda pair: -pair[1].votes):
            elected[at].append(Elected(person.id, person.party, person.votes))
    return elected


def _constituency_results(count: ExactCount) -> dict[int, list[ConstituencyResult]]:
    """A party's leaders take its seats in the district in order of their share of the first votes."""
    arith, ballot, system, votes, seats = count.arith, count.ballot, count.system, count.votes, count.won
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
    yield from counted_apart(ballot.names)
