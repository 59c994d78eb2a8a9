"""From the clerk's records to ties, last seats, missed thresholds and the clauses that acted."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.clerk import Values
from seatcast.engine.counting.allocation import Clause, LastSeat, MissedThreshold, Tie
from seatcast.engine.counting.biproportional import Table, cheapest_chains
from seatcast.engine.counting.compensation import Pick
from seatcast.engine.counting.exact_clerk import ExactClerk
from seatcast.engine.counting.layout import Layout, Pools
from seatcast.engine.counting.methods import QuotaTest
from seatcast.engine.counting.races import Applied, Field, Race, has_room, tie_keys
from seatcast.engine.counting.thresholds import Screening
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.rule import Scope
from seatcast.engine.declared.sizes import area_labels
from seatcast.engine.resolved.ballot import Ballot

Label = tuple[str, str | None]
"""A runner's name and its area."""

EFFECTS = {
    "overhang": "Keeps the seats held, and stays out of the new count.",
    "no-gain": "Gets no more in the new count than in the first.",
    "every-district": "Fails the threshold for not standing in every district.",
    "short-list": "Has too few names, so seats stay empty.",
    "half-the-seats": "Stops at half of the seats, having no more than half of the votes.",
    "individual": "Is one person, and takes no second seat.",
    "second-votes": "Loses the second votes of those who elected an independent.",
}


class Explainer:
    def __init__(self, election: Election, ballot: Ballot, layout: Layout, clerk: ExactClerk) -> None:
        self.election, self.ballot, self.layout, self.clerk = election, ballot, layout, clerk

    def last_seats(self, *steps: str) -> dict[str | None, LastSeat]:
        """By area. Of a quota's phases, the last that filled a seat has the word."""
        found = {}
        for race, last, next_ in self._margins:
            if race.step.partition(": phase")[0] not in steps:
                continue
            cost = np.broadcast_to(race.cost(race.seats), last.shape)
            keys = [np.broadcast_to(key, last.shape) for key in tie_keys(self.clerk, race.field, race.seats)]
            for contest in np.flatnonzero((last < np.inf).any(axis=0)):
                holder, rival = _closest_pair(last[:, contest, 0], next_[:, contest, 0], keys, contest)
                name, area = self._label(race.step, race.field.who[holder, contest, 0])
                if rival is None:
                    found[area] = LastSeat(name, None, None)
                    continue
                gap = max((last[holder, contest, 0] - next_[rival, contest, 0]) * cost[rival, contest, 0], 0)
                needed = math.floor(gap) + 1 if self.clerk.whole_votes else float(gap)
                found[area] = LastSeat(
                    name, self._label(race.step, race.field.who[rival, contest, 0])[0], needed
                )
        return found

    def ties(self) -> Iterator[Tie]:
        for race, last, next_ in self._margins:
            cut = last.min(axis=0)
            won, lost = (last == cut) & (last < np.inf), next_ == cut
            for contest in np.flatnonzero(lost.any(axis=0)):
                rows = won[:, contest, 0], lost[:, contest, 0]
                if not self._is_overruled(race.step, race.field.who[rows[0] | rows[1], contest, 0]):
                    yield self._tie(race.step, race.field, race.seats - won, *rows, (contest, 0))
        for pick in self.clerk.records(Pick):
            if pick.chosen.any() and pick.shut_out.any():
                yield self._tie(
                    pick.step, pick.field, pick.held, pick.chosen[:, 0], pick.shut_out[:, 0], (0,)
                )
        for table in self.clerk.records(Table):
            yield from self._ties_in(table)

    def missed_thresholds(self, votes: Values) -> Iterator[MissedThreshold]:
        for test in self.clerk.records(Screening):
            pools, labels = test.pools, self._pool_labels(test.pools, test.scope)
            tried = pools.total(self.clerk, self.layout.can_win & (votes > 0))
            valid = np.broadcast_to(test.valid, test.votes.shape)
            needed = np.broadcast_to(np.asarray(test.needed), test.votes.shape)
            for pool in np.flatnonzero((tried > 0) & (pools.total(self.clerk, test.passed) == 0)):
                yield _missed(test.step, labels[pool], test.votes[pool, 0], needed[pool, 0], valid[pool, 0])
        for quota in self.clerk.records(QuotaTest):
            field = quota.field
            for row, contest, _ in np.argwhere(field.runs & (field.votes < quota.floor)):
                label = self._label("district", field.who[row, contest, 0])
                yield _missed("quota", label, field.votes[row, contest, 0], quota.floor[contest, 0], None)

    def clauses(self) -> list[Clause]:
        names: dict[str, set[str]] = {}
        for clause, times, step, who in self.clerk.records(Applied):
            for item in np.flatnonzero(times) if who is None else who[times]:
                names.setdefault(clause, set()).add(self._label(step, int(item))[0])
        return [Clause(clause, sorted(parties), EFFECTS[clause]) for clause, parties in names.items()]

    def unfilled_seats(self) -> int:
        return sum(
            int(each.times.sum()) for each in self.clerk.records(Applied) if each.clause == "short-list"
        )

    def stranded_districts(self) -> list[str | None]:
        """Those in which no list has a whole quota."""
        return [
            self._label("district", quota.field.who[0, contest, 0])[1]
            for quota in self.clerk.records(QuotaTest)
            for contest in np.flatnonzero(quota.stranded)
        ]

    def _is_overruled(self, step: str, tied: Values) -> bool:
        """Whether personal votes went on to decide what a tie between lists seemed to."""
        lists = self.layout.open_lists
        if lists is None:
            return False
        if step == "alliance":
            return bool(lists.known[tied].all()) and len(set(lists.rivalry[tied])) == 1
        return step.startswith("district") and self._label(step, tied[0])[1] in self._top_candidates

    @cached_property
    def _top_candidates(self) -> dict[str | None, LastSeat]:
        return self.last_seats("top-candidates")

    @cached_property
    def _margins(self) -> list[tuple[Race, Values, Values]]:
        """Each race, with every runner's claim to its last seat and to one more."""
        # A count that is repeated without an over-represented party replaces the one before.
        races = {(r.step, r.field.who.tobytes()): r for r in self.clerk.records(Race) if r.step}
        margins = []
        for race in races.values():
            won = race.seats > (0 if race.field.least is None else race.field.least)
            last = np.where(won, race.claim(np.maximum(race.seats - 1, 0)), np.inf)
            margins.append(
                (race, last, np.where(has_room(race.field, race.seats), race.claim(race.seats), -np.inf))
            )
        return margins

    def _tie(self, step: str, field: Field, held: Values, won: Values, lost: Values, at: Values) -> Tie:
        keys = [np.broadcast_to(key, held.shape)[:, *at] for key in tie_keys(self.clerk, field, held)]
        weakest = min([key[row] for key in keys] for row in np.flatnonzero(won))
        closest = max([key[row] for key in keys] for row in np.flatnonzero(lost))
        decisive = (tie for tie, a, b in zip(self.clerk.ties, weakest, closest, strict=True) if a != b)
        winners, losers = (
            [self._label(step, who) for who in field.who[:, *at][rows]] for rows in (won, lost)
        )
        return _tie_of(step, winners, losers, next(decisive, "lot"))

    def _ties_in(self, table: Table) -> Iterator[Tie]:
        """Rings of cells round which a seat could move at no loss."""
        from scipy.sparse.csgraph import connected_components

        parties, districts, _ = table.seats.shape
        everyone = np.ones((parties, 1, 1), bool)
        chains = cheapest_chains(self.clerk, table, everyone, self.clerk.lots(table.seats.shape, 0))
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
        if kind == "regions":
            return self._pool_labels(self.layout.scopes["region"], "region")[who]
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
        alliances = self.layout.alliances
        if alliances is None or alliances.lists is None:
            return self._lists
        members: list[list[Label]] = [[] for _ in alliances.party]
        for label, pool in zip(self._lists, alliances.lists.group, strict=True):
            members[pool].append(label)
        return [(" + ".join(name for name, _ in labels), labels[0][1]) for labels in members]

    @cached_property
    def _rivals(self) -> list[Label]:
        assert self.layout.rule.compensation is not None
        scope = self.layout.rule.compensation.scope
        return self._pool_labels(self.layout.scopes[scope], scope)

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
