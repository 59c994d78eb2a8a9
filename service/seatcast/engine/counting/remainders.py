"""Districts that fill only whole quotas, and a national count of what those leave.

    remainder = votes − seats × quota

The parties share the seats left by the sums of their remainders, and each places its own where it has the largest.
"""

from functools import partial

import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.counting.apportionment import NO_CAP, Competitors, field_of, largest_remainders, run_each
from seatcast.engine.counting.methods import quota_of, share
from seatcast.engine.counting.system import System
from seatcast.engine.declared.rule import Method, Quota


def whole_quotas(
    arith: Arithmetic, system: System, rule: Quota, field: Competitors, seats: Values, votes: Values
) -> tuple[Values, Values]:
    """Each list's seats, and the votes that they did not use."""
    xp, regions = arith.xp, system.quota_regions
    areas, seats = (system.districts, seats) if regions is None else (regions.areas, regions.seats)
    quota = quota_of(arith, rule, field.votes, areas.total(arith, votes), seats, areas)
    quotas = arith.divide(field.votes, areas.spread(quota))
    whole = arith.floor(quotas * (1 + arith.slack) if arith.slack else quotas).astype(np.int32)
    won = whole if field.most is None else xp.minimum(whole, field.most)
    if rule.extra_seats or rule.rounding != "floor-plus-one":
        # A small quota can give too many seats, and then the smallest remainders give them back.
        kernel = partial(largest_remainders, arith, "whole-quotas")
        won = run_each(arith, areas, kernel, field, xp.minimum(areas.total(arith, won), seats), quota)
    won = won * (areas.spread(seats) > 0)
    return won, xp.maximum(field.votes - won * areas.spread(quota), 0)


def share_remainders(
    arith: Arithmetic,
    system: System,
    method: Method,
    field: Competitors,
    won: Values,
    unused: Values,
    seats: Values,
) -> Values:
    """The further seats of each list. `seats` are the districts' own."""
    xp, parties = arith.xp, system.scopes["nation"]
    room = None if field.most is None else (field.most - won) * field.runs
    most = None if room is None else xp.minimum(parties.total(arith, room), NO_CAP)
    rivals = field_of(arith, parties.total(arith, unused), system.rank[parties.party], most)
    left = (arith.total(seats) - arith.total(won))[None]
    kernel = partial(share, arith, "remainders", method)
    due = run_each(arith, parties.areas, kernel, rivals, left, parties.areas.total(arith, rivals.votes))
    if parties.lists is None:
        return due

    def place(lists: Competitors, due: Values) -> Values:
        # With a quota above every remainder, each district has a turn before any has two.
        return largest_remainders(arith, "placing", lists, due, 2 * arith.highest(lists.votes))

    return run_each(arith, parties.lists, place, field._replace(votes=unused, most=room), due)
