"""Levelling seats and mixed-member systems: each party's entitlement, its overhang, and where it sits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from seatcast.engine.arrays.clerk import Clerk, Values
from seatcast.engine.arrays.groups import Groups
from seatcast.engine.counting.districts import list_field
from seatcast.engine.counting.layout import Layout, Pools, Regions
from seatcast.engine.counting.methods import share_with_bonus
from seatcast.engine.counting.races import (
    NO_CAP,
    Applied,
    Field,
    divisor,
    field_of,
    has_room,
    highest_averages,
    run_each,
    strongest,
    tie_keys,
)
from seatcast.engine.declared.presets import DANISH, SAINTE_LAGUE
from seatcast.engine.declared.rule import Compensation, Method

# Lifts any claim above all that are not lifted, and keeps 1e12 votes within single precision.
AHEAD = 1e24


class Pick(NamedTuple):
    """One seat that is placed or given back: of the equal claims, those that won and those that lost."""

    step: str
    field: Field
    held: Values
    chosen: Values
    shut_out: Values


def compensation_field(
    clerk: Clerk, layout: Layout, votes: Values, passed: Values | None, direct: Values
) -> Field:
    """The lists that take part, with the votes that count and the seats of all tiers that they can fill."""
    if (aside := layout.second_votes) is not None:
        part = clerk.divide(clerk.number(aside.votes), clerk.number(aside.of_list))
        lost = aside.lists.total(clerk, part * (direct[aside.independent] > 0))
        clerk.note(Applied("second-votes", lost > 0))
        votes = votes * clerk.xp.maximum(1 - lost, 0)
    field = list_field(clerk, layout, votes if layout.apart is None else votes * ~layout.apart, passed, None)
    if field.most is None:
        return field
    most = field.most + direct
    if layout.individual is not None:
        most = clerk.xp.where(layout.individual & (direct > 0), direct, most)
    return field._replace(most=most)


def compensate(
    clerk: Clerk, layout: Layout, rule: Compensation, field: Field, votes: Values, held: Values
) -> tuple[Values, Values]:
    """Seats of all tiers by party, and those placed by candidacy. `field` holds the lists that qualify."""
    xp, pools = clerk.xp, layout.scopes[rule.scope]
    unseats = rule.overhang == "trim" and layout.rule.method is None
    cast = pools.total(clerk, votes)
    rivals = field_of(clerk, pools.total(clerk, field.votes), layout.rank[pools.party])
    # Where leaders sit only within their party's share, just those with no list at all keep their seats.
    stays = pools.spread(cast == 0 if unseats else ~rivals.runs)
    apart = held * (stays if layout.apart is None else stays | layout.apart)
    held = (held - apart) * pools.spread(rivals.runs)
    firm = _firm_seats(layout, rule, held, unseats)
    listed = field
    if rule.short_lists == "vacant":
        field = field._replace(most=None)
    rivals = rivals._replace(
        least=None if firm is None else pools.total(clerk, firm), most=_pooled_cap(clerk, pools, rule, field)
    )
    kept = pools.total(clerk, apart)
    outside = pools.areas.total(clerk, kept)
    kernel = partial(share_with_bonus, clerk, "compensation", rule.method, layout.rule.bonus)
    seats, valid = xp.maximum(layout.house - outside, 0), pools.areas.total(clerk, cast)
    due = run_each(clerk, pools.areas, kernel, rivals, seats, valid, outside)
    if rule.overhang == "grow":
        due = xp.maximum(due, pools.total(clerk, held))
    if places := pools.lists is not None and rule.placing != "none":
        if unseats:
            held = 0 * held
        elif rule.overhang == "trim" and layout.rule.method is not None:
            held = _give_back(clerk, layout, pools, layout.rule.method, field, held, firm, due)
        held = _place(clerk, layout, pools, rule, field, votes, held, due)
    if listed.most is not None and rule.short_lists == "vacant":
        if places:
            empty = pools.total(clerk, xp.maximum(held - listed.most, 0))
            held = xp.minimum(held, listed.most)
        else:
            empty = xp.maximum(due - pools.total(clerk, xp.maximum(listed.most * listed.runs, held)), 0)
        clerk.note(Applied("short-list", empty, "compensation"))
        due = due - empty
    by_party = clerk.add_up(due + kept, pools.party, len(layout.rank))
    return by_party, due + kept if pools.lists is None else apart + held


def _firm_seats(layout: Layout, rule: Compensation, held: Values, unseats: bool) -> Values | None:
    """The seats that a party keeps at the others' cost."""
    if rule.overhang == "absorb":
        return held
    if rule.overhang == "grow" or unseats:
        return None
    return held * layout.districts.spread(layout.seats < rule.least_to_trim)


def _pooled_cap(clerk: Clerk, pools: Pools, rule: Compensation, field: Field) -> Values | None:
    most = rule.method.most_seats
    if field.most is None:
        return None if most is None else clerk.xp.full((len(pools.party), 1), most)
    return clerk.xp.minimum(pools.total(clerk, field.most * field.runs), most or NO_CAP)


def _give_back(
    clerk: Clerk,
    layout: Layout,
    pools: Pools,
    method: Method,
    field: Field,
    held: Values,
    firm: Values,
    due: Values,
) -> Values:
    """A party over its share returns the seats of its lowest averages, and each goes to the next in line."""
    room = layout.districts.total(clerk, held)

    def has_spare(held: Values) -> Values:
        return (held > firm) & pools.spread(pools.total(clerk, held) > due)

    def weakness(held: Values) -> Values:
        return clerk.divide(divisor(clerk, method, clerk.xp.maximum(held - 1, 0)), field.votes)

    def claim(held: Values) -> Values:
        return field.votes / divisor(clerk, method, held)

    kept = _one_by_one(clerk, "giving-back", field, weakness, has_spare, held, change=-1)
    return _match(clerk, "re-awarding", layout.districts, pools, field, claim, kept, room, due)


def _place(
    clerk: Clerk,
    layout: Layout,
    pools: Pools,
    rule: Compensation,
    field: Field,
    votes: Values,
    held: Values,
    due: Values,
) -> Values:
    assert pools.lists is not None
    # The first divisor guards a district's seats against small parties; a party's own lists need no guard.
    method = replace(rule.method, first_divisor=1) if rule.method.divides else SAINTE_LAGUE
    if layout.regions is not None:
        return _place_by_region(clerk, layout, layout.regions, field, held, due)
    if rule.placing != "one-per-district":
        kernel = partial(highest_averages, clerk, "placing", method)
        return run_each(clerk, pools.lists, kernel, field._replace(least=held), due)
    seats_per_vote = clerk.divide(layout.seats, layout.districts.total(clerk, votes))
    claims = field.votes / divisor(clerk, method, held) * layout.districts.spread(seats_per_vote)
    room = layout.districts.total(clerk, held) + 1
    return _match(clerk, "placing", layout.districts, pools, field, lambda _: claims, held, room, due)


def _place_by_region(
    clerk: Clerk, layout: Layout, regions: Regions, field: Field, held: Values, due: Values
) -> Values:
    """Seats go to a party in a region by Sainte-Laguë, and then to its districts there by 1, 4, 7."""
    xp, cells, parties = clerk.xp, layout.scopes["region"], regions.parties
    most = None if field.most is None else cells.total(clerk, field.most * field.runs)
    rivals = field_of(clerk, cells.total(clerk, field.votes), layout.rank[cells.party], most)
    start = cells.total(clerk, held)
    room = cells.areas.total(clerk, start) + regions.seats

    def attempt(_: Any, state: tuple[Values, Values, Values]) -> tuple[Values, Values, Values]:
        """A party that finds the regions in which it stands full is served ahead of the others next time."""
        early = state[1]
        votes = rivals.votes * xp.where(parties.spread(early), clerk.number(AHEAD), 1)

        def claim(held: Values) -> Values:
            return votes / divisor(clerk, SAINTE_LAGUE, held)

        placed = _match(clerk, "regions", cells.areas, parties, rivals, claim, start, room, due)
        short = parties.total(clerk, placed) < due
        return placed, early | short, short & ~early

    nobody = xp.zeros(due.shape, bool)
    placed = clerk.loop(lambda state: state[2], attempt, (start, nobody, ~nobody), len(due) + 1)[0]
    if cells.lists is None:
        return placed
    kernel = partial(highest_averages, clerk, "placing", DANISH)
    return run_each(clerk, cells.lists, kernel, field._replace(least=held), placed)


def _match(
    clerk: Clerk,
    step: str,
    areas: Groups,
    pools: Pools,
    field: Field,
    claim: Callable[[Values], Values],
    held: Values,
    room: Values,
    due: Values,
) -> Values:
    """Go down the claims, until each area holds `room` seats or no party is short of its `due`."""

    def still_open(held: Values) -> Values:
        vacant = areas.spread(areas.total(clerk, held) < room)
        return has_room(field, held) & vacant & pools.spread(pools.total(clerk, held) < due)

    return _one_by_one(clerk, step, field, claim, still_open, held, change=1)


def _one_by_one(
    clerk: Clerk,
    step: str,
    field: Field,
    claim: Callable[[Values], Values],
    still_open: Callable[[Values], Values],
    held: Values,
    change: int,
) -> Values:
    """The highest open claim of all districts gains a seat, or loses one, until none is open."""

    def move(turn: Any, state: tuple[Values, Values]) -> tuple[Values, Values]:
        held, open_ = state
        tied = strongest(clerk, claim(held), open_)

        def settle(_: Any, tied: Values) -> Values:
            return clerk.choose(tied, [change * key for key in tie_keys(clerk, field, held)], 1, turn)

        chosen = clerk.loop(lambda tied: clerk.total(tied) > 1, settle, tied, 1)
        after = held + change * chosen
        open_ = still_open(after)
        rest = tied & ~chosen & ~open_
        clerk.note(Pick(step, field, held, *((chosen, rest) if change > 0 else (rest, chosen))))
        return after, open_

    return clerk.loop(lambda state: state[1], move, (held, still_open(held)), NO_CAP)[0]
