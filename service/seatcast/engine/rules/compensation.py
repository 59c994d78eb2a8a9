"""Levelling seats and mixed-member systems: each party's entitlement, its overhang, and where it sits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from seatcast.engine.rules.clerk import Clerk, Values
from seatcast.engine.rules.layout import Layout, Pools
from seatcast.engine.rules.methods import share_with_bonus
from seatcast.engine.rules.presets import SAINTE_LAGUE
from seatcast.engine.rules.races import (
    NO_CAP,
    Field,
    divisor,
    field_of,
    has_room,
    highest_averages,
    run_each,
    strongest,
    tie_keys,
)
from seatcast.engine.rules.rule import Compensation, Method


class Pick(NamedTuple):
    """One seat that is placed or given back: of the equal claims, those that won and those that lost."""

    step: str
    field: Field
    held: Values
    chosen: Values
    shut_out: Values


def compensate(
    clerk: Clerk, layout: Layout, rule: Compensation, field: Field, votes: Values, held: Values
) -> tuple[Values, Values]:
    """Seats of all tiers by party, and those placed by candidacy. `field` holds the lists that qualify."""
    xp, pools = clerk.xp, layout.scopes[rule.scope]
    unseats = rule.overhang == "trim" and layout.rule.method is None
    cast = pools.total(clerk, votes)
    rivals = field_of(clerk, pools.total(clerk, field.votes), layout.rank[pools.party])
    # Where leaders sit only within their party's share, just those with no list at all keep their seats.
    apart = held * pools.spread(cast == 0 if unseats else ~rivals.runs)
    held = held * pools.spread(rivals.runs)
    firm = _firm_seats(layout, rule, held, unseats)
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
    by_party = clerk.add_up(due + kept, pools.party, len(layout.rank))
    if pools.lists is None:
        return by_party, due + kept
    if unseats:
        held = 0 * held
    elif rule.overhang == "trim" and layout.rule.method is not None:
        held = _give_back(clerk, layout, pools, layout.rule.method, field, held, firm, due)
    return by_party, apart + _place(clerk, layout, pools, rule, field, votes, held, due)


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
    return _match(clerk, "re-awarding", layout, pools, field, claim, kept, room, due)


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
    if rule.placing == "none":
        return held
    # The first divisor guards a district's seats against small parties; a party's own lists need no guard.
    method = replace(rule.method, first_divisor=1) if rule.method.divides else SAINTE_LAGUE
    if rule.placing == "by-party":
        kernel = partial(highest_averages, clerk, "placing", method)
        return run_each(clerk, pools.lists, kernel, field._replace(least=held), due)
    seats_per_vote = clerk.divide(layout.seats, layout.districts.total(clerk, votes))
    claims = field.votes / divisor(clerk, method, held) * layout.districts.spread(seats_per_vote)
    room = layout.districts.total(clerk, held) + 1
    return _match(clerk, "placing", layout, pools, field, lambda _: claims, held, room, due)


def _match(
    clerk: Clerk,
    step: str,
    layout: Layout,
    pools: Pools,
    field: Field,
    claim: Callable[[Values], Values],
    held: Values,
    room: Values,
    due: Values,
) -> Values:
    """Go down the claims, until each district holds `room` seats or no party is short of its `due`."""

    def still_open(held: Values) -> Values:
        vacant = layout.districts.spread(layout.districts.total(clerk, held) < room)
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
