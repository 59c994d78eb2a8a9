"""Which lists take part in a step."""

from __future__ import annotations

from typing import NamedTuple

from seatcast.engine.arrays.clerk import Clerk, Values
from seatcast.engine.counting.layout import Layout, Pools
from seatcast.engine.counting.races import Applied
from seatcast.engine.declared.rule import Hurdle, Scope, Threshold


class Screening(NamedTuple):
    step: str
    pools: Pools
    scope: Scope
    votes: Values
    """By pool."""
    valid: Values
    needed: Values | None
    """The votes that the main test asked of each pool; None for a test of seats."""
    passed: Values
    """By candidacy."""


def screen(
    clerk: Clerk, step: str, layout: Layout, threshold: Threshold | None, votes: Values, held: Values
) -> Values | None:
    """Whether each candidacy takes part; None where nothing can keep one out."""
    if threshold is None or (threshold.admits_all and layout.own_percent is None):
        return None
    xp, pools = clerk.xp, layout.scopes[threshold.scope]
    own = None if layout.own_percent is None else clerk.number(layout.own_percent)[pools.party]
    pooled, valid = _figures(clerk, layout, threshold, votes)
    needed = _votes_needed(clerk, pools, threshold, valid)
    main = _meets(clerk, layout, threshold, votes, held)
    if own is not None:
        main = xp.where(own >= 0, clerk.at_least(pooled, own * valid / 100), main)
        needed = needed if needed is None else xp.where(own >= 0, own * valid / 100, needed)
    if fallback := threshold.fallback:
        rivals = (pools.total(clerk, layout.can_win) > 0) & (pooled > 0) & (True if own is None else own != 0)
        few = pools.areas.spread(pools.areas.total(clerk, main & rivals) < fallback.fewer_than)
        percent = clerk.number(fallback.percent)
        if own is not None and fallback.own_percent is not None:
            higher = own > clerk.number(threshold.percent or 0)
            percent = xp.where(higher, clerk.number(fallback.own_percent), percent)
        lowered = percent * valid / 100
        main = main | (few & clerk.at_least(pooled, lowered))
        needed = needed if needed is None else xp.where(few, xp.minimum(lowered, needed), needed)

    def passes(hurdle: Hurdle) -> Values:
        return _by_candidacy(clerk, layout, hurdle, _meets(clerk, layout, hurdle, votes, held))

    passed = _by_candidacy(clerk, layout, threshold, main)
    for hurdle in threshold.all_of:
        passed = passed & passes(hurdle)
    for hurdle in threshold.any_of:
        passed = passed | passes(hurdle)
    if layout.everywhere is not None and threshold.in_every_district:
        clerk.note(Applied("every-district", passed & ~layout.everywhere & (votes > 0)))
        passed = passed & layout.everywhere
    if own is not None:
        passed = passed | pools.spread(own == 0)
    passed = passed & layout.can_win
    clerk.note(Screening(step, pools, threshold.scope, pooled, valid, needed, passed))
    return passed


def _figures(clerk: Clerk, layout: Layout, hurdle: Hurdle, votes: Values) -> tuple[Values, Values]:
    """Each pool's votes, and the valid votes of its area."""
    pools = layout.scopes[hurdle.scope]
    pooled = pools.total(clerk, votes)
    cast = pools.total(clerk, votes * (1 + clerk.number(layout.blank))) if hurdle.with_blank else pooled
    return pooled, pools.areas.spread(pools.areas.total(clerk, cast))


def _votes_needed(clerk: Clerk, pools: Pools, hurdle: Hurdle, valid: Values) -> Values | None:
    if hurdle.percent is not None:
        return valid * clerk.number(hurdle.percent) / 100
    if hurdle.quotas is None:
        return None
    seats = pools.areas.spread(pools.seats)
    # An area without seats has no quota that anyone could reach.
    return clerk.xp.where(seats > 0, clerk.divide(valid * clerk.number(hurdle.quotas), seats), 2 * valid + 1)


def _meets(clerk: Clerk, layout: Layout, hurdle: Hurdle, votes: Values, held: Values) -> Values:
    pools = layout.scopes[hurdle.scope]
    if hurdle.seats is not None:
        return pools.total(clerk, held) >= hurdle.seats
    pooled, valid = _figures(clerk, layout, hurdle, votes)
    return clerk.at_least(pooled, _votes_needed(clerk, pools, hurdle, valid)) & (pooled > 0)


def _by_candidacy(clerk: Clerk, layout: Layout, hurdle: Hurdle, met: Values) -> Values:
    pools = layout.scopes[hurdle.scope]
    if hurdle.in_any is None:
        return pools.spread(met)
    return (clerk.add_up(met, pools.party, len(layout.rank)) >= hurdle.in_any)[layout.party]
