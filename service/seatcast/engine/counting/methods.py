"""One bucket of contests under a declared method, with the rule's bonus.

    quota = votes / (seats + extra), rounded as the law says: Hare has no extra seat, and Droop has one

Whole quotas come first. The seats left go to the largest remainders, or phase by phase to the highest averages.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.arrays.groups import Groups
from seatcast.engine.counting.apportionment import (
    NO_CAP,
    ClauseApplied,
    Competitors,
    first_place,
    highest_averages,
    largest_remainders,
)
from seatcast.engine.declared.presets import DHONDT
from seatcast.engine.declared.rule import Bonus, Method, Phase, Quota


class Unrounded(NamedTuple):
    contests: Values


class QuotaTest(NamedTuple):
    field: Competitors
    floor: Values
    """By contest: the votes that a list needs to share the first leftovers."""
    stranded: Values
    """By contest: no list has a whole quota."""


def share(
    arith: Arithmetic, step: str, method: Method, field: Competitors, seats: Values, valid: Values
) -> Values:
    """Seats by runner. `valid` also holds the votes of those that take no part."""
    if method.divides:
        return highest_averages(arith, step, method, field, seats)
    if method.type != "quota":
        return first_place(arith, step, field, seats) * seats
    if method.quota.phases:
        return _by_phases(arith, step, method.quota, field, seats, valid)
    if field.least is not None:
        return _remainders_above(arith, step, method.quota, field, seats, valid)
    quota = quota_of(arith, method.quota, field.votes, valid, seats)
    return largest_remainders(arith, step, field, seats, quota)


def share_with_bonus(
    arith: Arithmetic,
    step: str,
    method: Method,
    bonus: Bonus | None,
    field: Competitors,
    seats: Values,
    valid: Values,
    outside: Values = 0,
) -> Values:
    """`outside` are seats of the house that are not shared here, which a majority must outnumber too."""
    if bonus is None:
        return share(arith, step, method, field, seats, valid)
    xp = arith.xp
    if bonus.when == "first":
        winner = first_place(arith, f"{step}: bonus", field, seats)
    else:
        base = valid if bonus.base == "valid" else arith.total(field.votes)
        winner = (~arith.at_least(base, 2 * field.votes) & (seats > 0)).astype(np.int32)
    size: Values = bonus.seats
    if bonus.from_percent or bonus.step_percent:
        winner, size = _sliding(arith, bonus, winner, arith.divide(100 * field.votes, valid))
    kept = 0 * winner if field.least is None else field.least
    cap = xp.maximum(NO_CAP if field.most is None else field.most, kept)
    if bonus.grows_house:
        won = share(arith, step, method, field, seats, valid)
        extra = xp.maximum(seats + outside + 1 - 2 * won, 0) if bonus.seats is None else size
        return xp.minimum(won + winner * extra, cap)
    within_reach = winner * xp.minimum(seats - arith.total(kept * (1 - winner)), cap)
    if bonus.seats is None:
        least = xp.maximum(kept, xp.minimum((seats + outside) // 2 + 1, within_reach))
        return share(arith, step, method, field._replace(least=least), seats, valid)
    extra = xp.minimum(size, within_reach)
    field = field._replace(
        least=None if field.least is None else xp.maximum(kept - extra, 0),
        most=None if field.most is None else cap - extra,
    )
    return share(arith, step, method, field, seats - arith.total(extra), valid) + extra


def _sliding(arith: Arithmetic, bonus: Bonus, winner: Values, percent: Values) -> tuple[Values, Values]:
    """The winner, if its share earns a bonus, and how many seats each runner's share would earn."""
    above = (percent * (1 + arith.slack) if arith.slack else percent) - arith.number(bonus.from_percent)
    winner = winner * (above >= 0)
    if bonus.step_percent is None:
        return winner, bonus.seats
    steps = arith.floor(arith.xp.maximum(above, 0) / arith.number(bonus.step_percent)).astype(np.int32)
    return winner, arith.xp.minimum(bonus.seats + steps, bonus.most_seats)


def quota_of(
    arith: Arithmetic, rule: Quota, votes: Values, valid: Values, seats: Values, groups: Groups | None = None
) -> Values:
    """`votes` are a slab of those that take part, or their votes by item of `groups`."""
    total = arith.total if groups is None else partial(groups.total, arith)
    eligible = total(votes)
    base = valid if rule.base == "valid" else eligible
    quota = arith.divide(base, seats + rule.extra_seats)
    if rule.rounding == "exact" or not arith.whole_votes:
        return quota
    half = arith.number(0.5)
    rounded = {
        "floor": lambda: arith.floor(quota),
        "floor-plus-one": lambda: arith.floor(quota) + 1,
        "half-up": lambda: arith.floor(quota + half),
        "half-down": lambda: -arith.floor(half - quota),
    }[rule.rounding]()
    rounded = arith.keep(arith.number(rounded))
    # A law provides for one seat too many, or for one more to each list. Figures that a rounded quota takes
    # past that are too small to be ballots: they are shares, such as 60, 30 and 10 for 150 seats.
    whole = arith.floor(arith.divide(votes, rounded if groups is None else groups.spread(rounded)))
    left = seats - total(whole) - arith.divide(base - eligible, rounded)
    fits = (rounded > 0) & (left >= -max(rule.extra_seats, 1)) & (left <= total(votes > 0))
    arith.note(Unrounded(~fits & (seats > 0) & (eligible > 0)))
    return arith.keep(arith.xp.where(fits, rounded, quota))


def _remainders_above(
    arith: Arithmetic, step: str, rule: Quota, field: Competitors, seats: Values, valid: Values
) -> Values:
    """A list that gets less than its least keeps that and leaves; the rest share again, with a new quota."""

    xp, least = arith.xp, field.least
    assert least is not None

    def share_rest(won: Values, gone: Values) -> Values:
        rest = field._replace(votes=field.votes * ~gone, least=None)
        left = xp.maximum(seats - arith.total(won * gone), 0)
        quota = quota_of(arith, rule, rest.votes, valid - arith.total(field.votes * gone), left)
        return xp.where(gone, won, largest_remainders(arith, step, rest, left, quota))

    nobody = xp.zeros(field.votes.shape, bool)
    first = share_rest(least, nobody)
    most = xp.maximum(first, least) if rule.no_gain_in_recount else NO_CAP

    def share_again(_: Any, state: tuple[Values, Values]) -> tuple[Values, Values]:
        won, gone = state
        short, over = arith.total(xp.maximum(least - won, 0)), arith.total(xp.maximum(won - most, 0))
        # Settling the larger fault first leaves seats that the rest can share within their bounds.
        gained = (won > most) & (over >= short)
        full = (won < least + rule.no_gain_in_recount) & (short > over) & ~gone
        arith.note(ClauseApplied("overhang", full & field.runs, step, field.who))
        arith.note(ClauseApplied("no-gain", gained, step, field.who))
        gone = gone | gained | full
        return share_rest(xp.clip(won, least, most), gone), gone

    def unsettled(state: tuple[Values, Values]) -> Values:
        return (state[0] < least) | (state[0] > most)

    return arith.loop(unsettled, share_again, (first, nobody), len(field.votes))[0]


def _by_phases(
    arith: Arithmetic, step: str, rule: Quota, field: Competitors, seats: Values, valid: Values
) -> Values:
    xp = arith.xp
    quota = quota_of(arith, rule, field.votes, valid, seats)
    stranded = ~arith.at_least(arith.highest(field.votes), quota)
    floors = [quota * arith.number(phase.list_floor_percent) / 100 for phase in rule.phases]
    arith.note(QuotaTest(field, floors[0], stranded & (seats > 0)))
    if rule.if_none_reach == "vacant":
        seats = seats * ~stranded
    elif rule.if_none_reach == "top-candidates":
        # The caller seats the candidates where it knows them. Elsewhere the lists' averages stand in.
        floors = [floor * ~stranded for floor in floors]

    def among(floor: Values) -> Competitors:
        reaches = arith.at_least(field.votes, arith.keep(floor))
        return field._replace(votes=arith.keep(field.votes * reaches))

    if field.most is None:
        # Whole quotas are D'Hondt's first seats, and the first phase that admits a list fills every seat.
        floor, top = floors[-1], arith.highest(field.votes)
        for earlier in reversed(floors[:-1]):
            floor = xp.where(arith.at_least(top, earlier), earlier, floor)
        return highest_averages(arith, step, DHONDT, among(floor), seats)

    caps = field.most_by_phase or (field.most,) * (len(rule.phases) + 1)
    quotas = arith.divide(field.votes, quota)
    turns = arith.floor(quotas * (1 + arith.slack) if arith.slack else quotas).astype(np.int32)
    won = highest_averages(arith, step, DHONDT, field._replace(most=xp.minimum(turns, caps[0])), seats)
    for number, (phase, floor, cap) in enumerate(zip(rule.phases, floors, caps[1:], strict=True), start=2):
        won, turns = _run_phase(
            arith, f"{step}: phase {number}", phase, among(floor)._replace(most=cap), seats, won, turns
        )
    return won


def _run_phase(
    arith: Arithmetic, step: str, phase: Phase, field: Competitors, seats: Values, won: Values, turns: Values
) -> tuple[Values, Values]:
    """Seats and turns after the phase. A list's turns are the seats that it has earned, filled or not."""
    xp = arith.xp
    start = turns if phase.counts_unfilled else won
    field = field._replace(least=start, most=start + xp.maximum(field.most - won, 0))
    left = xp.maximum(seats - arith.total(won), 0)
    after = highest_averages(arith, step, DHONDT, field, arith.total(start) + left)
    if not phase.counts_unfilled:
        return after, xp.maximum(turns, after)
    # A full list kept winning empty turns for as long as the phase ran, which was down to its last seat.
    gained = after > start
    averages = arith.divide(field.votes, after)
    last = xp.where(gained, averages, np.inf).min(axis=0)
    ran = gained.any(axis=0)
    last = xp.where(ran, last, 1)
    passed = -arith.floor(-field.votes / last) - 1
    # Of two equal averages, that of the list with more votes came first.
    taker = arith.highest(field.votes * (gained & (averages == last)))
    passed = xp.where(field.votes > taker, arith.floor(field.votes / last), passed)
    passed = xp.minimum(passed, NO_CAP).astype(np.int32)
    full = field.runs & (after == field.most) & ran
    return won + after - start, xp.where(full, xp.maximum(after, passed), after)
