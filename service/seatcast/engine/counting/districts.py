"""The seats that are filled inside each district: constituencies, lists and alliances, and who sits.

An alliance competes as one list, and its seats are then shared among its members.
"""

from functools import partial

import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.counting.apportionment import (
    NO_CAP,
    ClauseApplied,
    Competitors,
    field_of,
    first_place,
    most_votes,
    run_each,
)
from seatcast.engine.counting.methods import quota_of, share, share_with_bonus
from seatcast.engine.counting.system import FirstVotes, OpenLists, Pools, System
from seatcast.engine.declared.presets import DHONDT
from seatcast.engine.declared.rule import Method, Quota, SeatsByVotes


def lead_constituencies(arith: Arithmetic, system: System, first: FirstVotes, votes: Values) -> Values:
    """1 for the first-vote candidacy that leads each constituency."""
    field = field_of(arith, votes * first.can_win, system.rank[first.party])
    if first.allies is not None:
        strongest = run_each(arith, first.allies, partial(first_place, arith, "", seats=1), field)
        field = field._replace(votes=strongest * first.allies.spread(first.allies.total(arith, field.votes)))
    return run_each(arith, first.constituencies, partial(first_place, arith, "constituency", seats=1), field)


def seats_by_votes(arith: Arithmetic, system: System, rule: SeatsByVotes, votes: Values) -> Values:
    """Each district's seats."""
    assert system.nation is not None
    valid = system.districts.total(arith, votes)
    field = field_of(arith, valid, arith.xp.zeros((len(valid), 1), np.int32))
    kernel, house = (
        partial(share, arith, "district-seats", rule.method),
        arith.xp.full((1, 1), rule.house_seats),
    )
    return run_each(arith, system.nation, kernel, field, house, system.nation.total(arith, valid))


def list_field(
    arith: Arithmetic, system: System, votes: Values, passed: Values | None, most: int | None
) -> Competitors:
    """The districts' lists, each held to `most` seats and to its length."""
    cap = system.lengths
    if most is not None:
        cap = arith.xp.full(system.can_win.shape, most) if cap is None else arith.xp.minimum(cap, most)
    runs = system.can_win if passed is None else passed
    return field_of(arith, votes * runs, system.list_rank, most=cap)


def fill_districts(
    arith: Arithmetic,
    system: System,
    method: Method,
    field: Competitors,
    seats: Values,
    votes: Values,
    personal: Values | None,
) -> Values:
    rule, lists = system.rule, system.open_lists
    valid = system.districts.total(arith, votes)
    quota = quota_of(arith, method.quota, field.votes, valid, seats, system.districts)
    if lists is not None and method.quota.phases:
        by_candidate = quota[system.districts.group[lists.candidacy]]
        caps = _above_floors(arith, lists, method.quota, field.most, personal, by_candidate)
        field = field._replace(most_by_phase=caps)
    kernel = partial(share_with_bonus, arith, "district", method, None if rule.compensation else rule.bonus)
    alliances = system.alliances
    areas = system.districts if alliances is None else alliances.areas
    joint = field if alliances is None else _joined(arith, system, alliances, field)

    won = run_each(arith, areas, kernel, joint, seats, valid)
    if rule.majority_needs_votes and method.is_proportional and not rule.bonus:
        minority = arith.at_least(areas.spread(areas.total(arith, joint.votes)), 2 * joint.votes)
        cap = arith.xp.where(minority, areas.spread((seats + 1) // 2), NO_CAP)
        capped = joint._replace(most=cap if joint.most is None else arith.xp.minimum(cap, joint.most))
        arith.note(ClauseApplied("half-the-seats", won > cap, "district"))
        # A count with caps is slower, and few draws need it.
        recount = partial(run_each, arith, areas, kernel, capped, seats, valid)
        won = arith.loop(lambda won: won > cap, lambda *_: recount(), won, 1)
    if alliances is not None and alliances.lists is not None:
        inside = partial(share, arith, "alliance", DHONDT if method.quota.phases else method)
        won = run_each(arith, alliances.lists, inside, field, won, joint.votes)
    if lists is None or lists.districts is None:
        return won
    reached = areas.total(arith, arith.at_least(joint.votes, areas.spread(quota))) > 0
    unknown = system.districts.total(arith, field.runs & ~lists.known) > 0
    return _top_candidates(arith, system, field, personal, won, seats * (~reached & ~unknown))


def elect(
    arith: Arithmetic, lists: OpenLists, won: Values, runs: Values, personal: Values
) -> tuple[Values, Values]:
    """Who is elected, and the seats by candidacy, which follow the candidates inside an alliance."""
    seats = arith.add_up(won * lists.known, lists.rivalry, len(lists.rivals.order))
    field = _candidates(arith, lists, runs, personal)
    elected = run_each(arith, lists.rivals, partial(most_votes, arith, "candidate"), field, seats)
    return elected > 0, arith.xp.where(lists.known, arith.add_up(elected, lists.candidacy, len(won)), won)


def _candidates(arith: Arithmetic, lists: OpenLists, runs: Values, personal: Values) -> Competitors:
    # Unlike a list, a candidate can be elected without a vote of their own.
    runs = runs[lists.candidacy]
    return field_of(arith, personal * runs, lists.rank)._replace(stands=runs)


def _joined(arith: Arithmetic, system: System, alliances: Pools, field: Competitors) -> Competitors:
    def cap(most: Values) -> Values:
        return arith.xp.minimum(alliances.total(arith, most * field.runs), NO_CAP)

    joint = field_of(arith, alliances.total(arith, field.votes), system.rank[alliances.party])
    if field.most is None:
        return joint
    return joint._replace(most=cap(field.most), most_by_phase=tuple(map(cap, field.most_by_phase)))


def _above_floors(
    arith: Arithmetic, lists: OpenLists, rule: Quota, most: Values, personal: Values, quota: Values
) -> tuple[Values, ...]:
    """For the whole quotas and for each phase, how many of each list's candidates are above the floor."""

    def above(percent: float) -> Values:
        if percent == 0:
            return most
        strong = arith.at_least(personal, quota * arith.number(percent) / 100)
        count = arith.add_up(strong, lists.candidacy, len(lists.known))
        return arith.xp.where(lists.known, arith.xp.minimum(count, most), most)

    return tuple(map(above, rule.candidate_floors))


def _top_candidates(
    arith: Arithmetic, system: System, field: Competitors, personal: Values, won: Values, seats: Values
) -> Values:
    """In the districts that are given `seats`, these go to the candidates with most votes, whatever their list."""
    lists, stranded = system.open_lists, seats > 0

    def reseat(_: object, won: Values) -> Values:
        assert lists is not None
        assert lists.districts is not None
        people = _candidates(arith, lists, field.runs, personal)
        kernel = partial(most_votes, arith, "top-candidates")
        elected = run_each(arith, lists.districts, kernel, people, seats)
        by_list = arith.add_up(elected, lists.candidacy, len(won))
        return arith.xp.where(system.districts.spread(stranded), by_list, won).astype(np.int32)

    return arith.loop(lambda _: stranded, reseat, won, 1)
