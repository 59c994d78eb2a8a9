"""Which lists take part in a step.

passes = exempt or (stands where it must and ((main test and all_of) or any_of))
"""

import math
from typing import NamedTuple

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.counting.apportionment import ClauseApplied
from seatcast.engine.counting.system import Pools, System
from seatcast.engine.declared.rule import Fallback, Hurdle, Scope, Threshold


class ThresholdTest(NamedTuple):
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


def qualify(
    arith: Arithmetic, step: str, system: System, threshold: Threshold | None, votes: Values, held: Values
) -> Values | None:
    """Whether each candidacy takes part; None where nothing can keep one out."""
    if threshold is None or (threshold.admits_all and system.own_percent is None):
        return None
    xp, pools = arith.xp, system.scopes[threshold.scope]
    own = None if system.own_percent is None else arith.number(system.own_percent)[pools.party]
    pooled, valid = _figures(arith, system, threshold, votes)
    needed = _votes_needed(arith, pools, threshold, valid)
    main = _meets(arith, system, threshold, votes, held)
    if own is not None:
        main = xp.where(own >= 0, arith.at_least(pooled, own * valid / 100), main)
        needed = needed if needed is None else xp.where(own >= 0, own * valid / 100, needed)
    if fallback := threshold.fallback:
        rivals = (pools.total(arith, system.can_win) > 0) & (pooled > 0) & (True if own is None else own != 0)
        for lowered in _lowered(arith, threshold, fallback, own):
            few = pools.areas.spread(pools.areas.total(arith, main & rivals) < fallback.fewer_than)
            floor = lowered * valid / 100
            main = main | (few & arith.at_least(pooled, floor))
            needed = needed if needed is None else xp.where(few, xp.minimum(floor, needed), needed)

    def passes(hurdle: Hurdle) -> Values:
        return _by_candidacy(arith, system, hurdle, _meets(arith, system, hurdle, votes, held))

    passed = _by_candidacy(arith, system, threshold, main)
    for hurdle in threshold.all_of:
        passed = passed & passes(hurdle)
    for hurdle in threshold.any_of:
        passed = passed | passes(hurdle)
    if system.everywhere is not None and threshold.in_every_district:
        arith.note(ClauseApplied("every-district", passed & ~system.everywhere & (votes > 0)))
        passed = passed & system.everywhere
    if own is not None:
        passed = passed | pools.spread(own == 0)
    if threshold.waived_up_to_seats:
        passed = passed | system.districts.spread(system.seats <= threshold.waived_up_to_seats)
    passed = passed & system.can_win
    arith.note(ThresholdTest(step, pools, threshold.scope, pooled, valid, needed, passed))
    return passed


def _lowered(arith: Arithmetic, threshold: Threshold, fallback: Fallback, own: Values | None) -> list[Values]:
    """The percent that each pool needs at each step of the fallback."""
    main = arith.number(threshold.percent or 0)
    if fallback.in_steps_of is not None:
        start = main if own is None else arith.xp.where(own >= 0, own, main)
        steps = range(1, math.ceil((threshold.percent or 0) / fallback.in_steps_of) + 1)
        return [start - step * arith.number(fallback.in_steps_of) for step in steps]
    if own is None or fallback.own_percent is None:
        return [arith.number(fallback.percent)]
    return [arith.xp.where(own > main, arith.number(fallback.own_percent), arith.number(fallback.percent))]


def _figures(arith: Arithmetic, system: System, hurdle: Hurdle, votes: Values) -> tuple[Values, Values]:
    """Each pool's votes, and the valid votes or the electors of its area."""
    pools = system.scopes[hurdle.scope]
    pooled = pools.total(arith, votes)
    if hurdle.of_electors:
        return pooled, pools.areas.spread(arith.number(pools.electors)) + 0 * pooled
    cast = pools.total(arith, votes * (1 + arith.number(system.blank))) if hurdle.with_blank else pooled
    return pooled, pools.areas.spread(pools.areas.total(arith, cast))


def _votes_needed(arith: Arithmetic, pools: Pools, hurdle: Hurdle, valid: Values) -> Values | None:
    if hurdle.percent is not None:
        return valid * arith.number(hurdle.percent) / 100
    if hurdle.quotas is None:
        return None
    seats = pools.areas.spread(pools.seats)
    # An area without seats has no quota that anyone could reach.
    return arith.xp.where(seats > 0, arith.divide(valid * arith.number(hurdle.quotas), seats), 2 * valid + 1)


def _meets(arith: Arithmetic, system: System, hurdle: Hurdle, votes: Values, held: Values) -> Values:
    pools = system.scopes[hurdle.scope]
    if hurdle.seats is not None:
        return pools.total(arith, held) >= hurdle.seats
    pooled, valid = _figures(arith, system, hurdle, votes)
    return arith.at_least(pooled, _votes_needed(arith, pools, hurdle, valid)) & (pooled > 0)


def _by_candidacy(arith: Arithmetic, system: System, hurdle: Hurdle, met: Values) -> Values:
    pools = system.scopes[hurdle.scope]
    if hurdle.in_any is None:
        return pools.spread(met)
    return (arith.add_up(met, pools.party, len(system.rank)) >= hurdle.in_any)[system.party]
