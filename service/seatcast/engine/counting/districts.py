"""The seats that are filled inside each district: constituencies, lists and alliances, and who sits."""

from __future__ import annotations

from functools import partial

import numpy as np

from seatcast.engine.arrays.clerk import Clerk, Values
from seatcast.engine.counting.layout import FirstVotes, Layout, OpenLists, Pools
from seatcast.engine.counting.methods import quota_of, share, share_with_bonus
from seatcast.engine.counting.races import NO_CAP, Applied, Field, field_of, first_place, most_votes, run_each
from seatcast.engine.declared.presets import DHONDT
from seatcast.engine.declared.rule import Method


def lead_constituencies(clerk: Clerk, layout: Layout, first: FirstVotes, votes: Values) -> Values:
    """1 for the first-vote candidacy that leads each constituency."""
    field = field_of(clerk, votes * first.can_win, layout.rank[first.party])
    return run_each(clerk, first.constituencies, partial(first_place, clerk, "constituency", seats=1), field)


def list_field(clerk: Clerk, layout: Layout, votes: Values, passed: Values | None, most: int | None) -> Field:
    """The districts' lists, each held to `most` seats and to its length."""
    cap = layout.lengths
    if most is not None:
        cap = clerk.xp.full(layout.can_win.shape, most) if cap is None else clerk.xp.minimum(cap, most)
    runs = layout.can_win if passed is None else passed
    return field_of(clerk, votes * runs, layout.list_rank, most=cap)


def fill_districts(
    clerk: Clerk, layout: Layout, method: Method, field: Field, votes: Values, personal: Values | None
) -> Values:
    rule, lists = layout.rule, layout.open_lists
    valid = layout.districts.total(clerk, votes)
    quota = quota_of(clerk, method.quota, field.votes, valid, layout.seats, layout.districts)
    if lists is not None and method.quota.phases:
        field = field._replace(
            most_by_phase=_above_floors(clerk, layout, lists, method, field, personal, quota)
        )
    kernel = partial(share_with_bonus, clerk, "district", method, None if rule.compensation else rule.bonus)
    alliances = layout.alliances
    areas = layout.districts if alliances is None else alliances.areas
    joint = field if alliances is None else _joined(clerk, layout, alliances, field)

    won = run_each(clerk, areas, kernel, joint, layout.seats, valid)
    if rule.majority_needs_votes and method.is_proportional and not rule.bonus:
        minority = clerk.at_least(areas.spread(areas.total(clerk, joint.votes)), 2 * joint.votes)
        cap = clerk.xp.where(minority, areas.spread((layout.seats + 1) // 2), NO_CAP)
        capped = joint._replace(most=cap if joint.most is None else clerk.xp.minimum(cap, joint.most))
        clerk.note(Applied("half-the-seats", won > cap, "district"))
        # A count with caps is slower, and few draws need it.
        recount = partial(run_each, clerk, areas, kernel, capped, layout.seats, valid)
        won = clerk.loop(lambda won: won > cap, lambda *_: recount(), won, 1)
    if alliances is not None and alliances.lists is not None:
        inside = partial(share, clerk, "alliance", DHONDT if method.quota.phases else method)
        won = run_each(clerk, alliances.lists, inside, field, won, joint.votes)
    if lists is None or lists.districts is None:
        return won
    reached = areas.total(clerk, clerk.at_least(joint.votes, areas.spread(quota))) > 0
    unknown = layout.districts.total(clerk, field.runs & ~lists.known) > 0
    return _top_candidates(clerk, layout, lists, field, personal, won, ~reached & ~unknown)


def elect(
    clerk: Clerk, lists: OpenLists, won: Values, runs: Values, personal: Values
) -> tuple[Values, Values]:
    """Who is elected, and the seats by candidacy, which follow the candidates inside an alliance."""
    seats = clerk.add_up(won * lists.known, lists.rivalry, len(lists.rivals.order))
    field = _candidates(clerk, lists, runs, personal)
    elected = run_each(clerk, lists.rivals, partial(most_votes, clerk, "candidate"), field, seats)
    return elected > 0, clerk.xp.where(lists.known, clerk.add_up(elected, lists.candidacy, len(won)), won)


def _candidates(clerk: Clerk, lists: OpenLists, runs: Values, personal: Values) -> Field:
    # Unlike a list, a candidate can be elected without a vote of their own.
    runs = runs[lists.candidacy]
    return field_of(clerk, personal * runs, lists.rank)._replace(stands=runs)


def _joined(clerk: Clerk, layout: Layout, alliances: Pools, field: Field) -> Field:
    def cap(most: Values) -> Values:
        return clerk.xp.minimum(alliances.total(clerk, most * field.runs), NO_CAP)

    joint = field_of(clerk, alliances.total(clerk, field.votes), layout.rank[alliances.party])
    if field.most is None:
        return joint
    return joint._replace(most=cap(field.most), most_by_phase=tuple(map(cap, field.most_by_phase)))


def _above_floors(
    clerk: Clerk,
    layout: Layout,
    lists: OpenLists,
    method: Method,
    field: Field,
    personal: Values,
    quota: Values,
) -> tuple[Values, ...]:
    """For the whole quotas and for each phase, how many of each list's candidates are above the floor."""
    quota = quota[layout.districts.group[lists.candidacy]]

    def above(percent: float) -> Values:
        if percent == 0:
            return field.most
        strong = clerk.at_least(personal, quota * clerk.number(percent) / 100)
        count = clerk.add_up(strong, lists.candidacy, len(layout.party))
        return clerk.xp.where(lists.known, clerk.xp.minimum(count, field.most), field.most)

    return tuple(map(above, method.quota.candidate_floors))


def _top_candidates(
    clerk: Clerk,
    layout: Layout,
    lists: OpenLists,
    field: Field,
    personal: Values,
    won: Values,
    stranded: Values,
) -> Values:
    """In the `stranded` districts, the seats go to the candidates with most votes, whatever their list."""
    stranded = stranded & (layout.seats > 0)

    def reseat(_: object, won: Values) -> Values:
        assert lists.districts is not None
        people = _candidates(clerk, lists, field.runs, personal)
        kernel = partial(most_votes, clerk, "top-candidates")
        elected = run_each(clerk, lists.districts, kernel, people, layout.seats * stranded)
        by_list = clerk.add_up(elected, lists.candidacy, len(won))
        return clerk.xp.where(layout.districts.spread(stranded), by_list, won).astype(np.int32)

    return clerk.loop(lambda _: stranded, reseat, won, 1)
