"""A national list tier beside the constituencies.

    a list's votes = its own + those carried from constituencies

Minority lists first take their preferential seats. The rest go to lone lists and alliances, then within each.
"""

from functools import partial

import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.counting.apportionment import NO_CAP, ClauseApplied, Competitors, field_of, run_each
from seatcast.engine.counting.districts import list_field
from seatcast.engine.counting.methods import share
from seatcast.engine.counting.system import Coalitions, FirstVotes, System
from seatcast.engine.declared.rule import Compensation, Parallel
from seatcast.engine.resolved.stages import Votes


def share_in_parallel(
    arith: Arithmetic,
    system: System,
    rule: Compensation,
    votes: Votes,
    passed: Values | None,
    leaders: Values | None,
    held: Values,
) -> tuple[Values, Values]:
    """Seats of both tiers by party, and those placed by candidacy."""
    xp, pools, parallel = arith.xp, system.scopes["nation"], rule.parallel
    assert parallel is not None
    field = list_field(arith, system, votes.lists, passed, None)
    own = pools.total(arith, field.votes)
    most = None if field.most is None else xp.minimum(pools.total(arith, field.most * field.runs), NO_CAP)
    if rule.method.most_seats is not None:
        most = xp.minimum(xp.full((len(own), 1), NO_CAP) if most is None else most, rule.method.most_seats)
    rivals = field_of(arith, own, system.rank[pools.party], most)
    if system.first_votes is not None and system.first_votes.lists is not None:
        carried = pools.total(arith, _carried(arith, system, system.first_votes, parallel, votes, leaders))
        rivals = rivals._replace(votes=own + carried * (own > 0))
    direct, valid = pools.total(arith, held), arith.total(votes.lists)[None]
    seats, reserved = system.house - arith.total(direct)[None], 0
    if parallel.minority_quota is not None and system.own_percent is not None:
        reserved, rivals = _minority_seats(arith, system, rule, parallel.minority_quota, rivals, seats, valid)
        seats = xp.maximum(seats - arith.total(reserved)[None], 0)
    if system.coalitions is None:
        due = run_each(
            arith, pools.areas, partial(share, arith, "compensation", rule.method), rivals, seats, valid
        )
    else:
        cast = pools.total(arith, votes.lists * system.can_win)
        due = _by_alliance(arith, system.coalitions, rule, parallel, rivals, cast, seats, valid)
    won = direct + reserved + due
    return arith.add_up(won, pools.party, len(system.rank)), won if pools.lists is None else held


def _carried(
    arith: Arithmetic, system: System, first: FirstVotes, rule: Parallel, votes: Votes, leaders: Values
) -> Values:
    """By candidacy."""
    assert first.lists is not None
    seats, cast = first.constituencies, votes.constituencies
    if first.part is not None:
        voters = (
            system.districts.total(arith, votes.lists)[system.districts.group[first.candidacy]] * first.part
        )
        cast = voters * arith.divide(cast, seats.spread(seats.total(arith, cast)))
    cast = cast * first.can_win
    carried = arith.keep(cast * ~leaders)
    if rule.carried_votes == "losers-and-leads":
        second = arith.xp.concatenate([arith.highest(slab) for slab in seats.split(carried)])[seats.place]
        carried = carried + leaders * arith.xp.maximum(
            cast - seats.spread(second) - int(arith.whole_votes), 0
        )
    return first.lists.total(arith, carried)


def _minority_seats(
    arith: Arithmetic,
    system: System,
    rule: Compensation,
    part: float,
    rivals: Competitors,
    seats: Values,
    valid: Values,
) -> tuple[Values, Competitors]:
    """The preferential seats, and the lists that share the rest."""
    assert system.own_percent is not None
    minority = (system.own_percent == 0)[system.scopes["nation"].party]
    quota = arith.divide(arith.total(rivals.votes)[None] * arith.number(part), seats)
    quota = arith.floor(quota) if arith.whole_votes else quota
    reserved = minority & rivals.runs & arith.at_least(rivals.votes, quota) & (seats > 0)
    arith.note(ClauseApplied("minority-seat", reserved, "compensation"))
    percent = arith.number((rule.threshold and rule.threshold.percent) or 0)
    goes_on = ~minority | arith.at_least(rivals.votes, valid * percent / 100)
    most = None if rivals.most is None else arith.xp.maximum(rivals.most - reserved, 0)
    left = arith.xp.maximum(rivals.votes - reserved * quota, 0) * goes_on
    return reserved.astype(np.int32), rivals._replace(votes=left, most=most)


def _by_alliance(
    arith: Arithmetic,
    coalitions: Coalitions,
    rule: Compensation,
    parallel: Parallel,
    rivals: Competitors,
    cast: Values,
    seats: Values,
    valid: Values,
) -> Values:
    xp, members = arith.xp, coalitions.members
    lends = ~rivals.runs & arith.at_least(cast, valid * arith.number(parallel.ally_percent) / 100)
    joint, passing = members.total(arith, rivals.votes + cast * lends), members.total(arith, rivals.votes)
    stands = (passing > 0) & arith.at_least(joint, valid * arith.number(parallel.alliance_percent) / 100)
    allied = stands[members.group]
    arith.note(ClauseApplied("lent-votes", lends & allied & (cast > 0), "compensation"))
    most = rivals.most
    if most is not None:
        most = xp.concatenate(
            [most * rivals.runs, xp.minimum(members.total(arith, most * rivals.runs), NO_CAP)]
        )
    votes = xp.concatenate([rivals.votes * ~allied, joint * stands])
    units = field_of(arith, votes, xp.concatenate([rivals.rank, rivals.rank[coalitions.first]]), most)
    won = run_each(
        arith, coalitions.rivals, partial(share, arith, "coalitions", rule.method), units, seats, valid
    )
    kernel = partial(share, arith, "compensation: alliance", rule.method)
    return won[: len(cast)] + run_each(arith, members, kernel, rivals, won[len(cast) :], passing)
