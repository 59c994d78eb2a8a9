"""Apportionment. Seats go one at a time to the strongest claim, which for a list that holds s is:

    highest averages     votes / (1 + stride × s), where stride 1 is D'Hondt and 2 is Sainte-Laguë
                         votes / s for Adams, and votes / √(s × (s + 1)) for Huntington-Hill
    largest remainders   votes − s × quota

Handing them out so would cost a pass over the lists for every seat. Instead a bisection finds the level at
which the claims fill the seats, and only what that leaves open, which is mostly ties, goes seat by seat.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.arrays.groups import Groups
from seatcast.engine.declared.rule import STRIDES, Method

NO_CAP = 20_000
"""More seats than any house has."""
# Leaves a seat open in about one contest in ten thousand. More rounds would cost more than that seat does.
SEARCH_ROUNDS = 18
# Keeps a level found in floats on the safe side of the true one.
SEARCH_MARGIN = 3e-7
# Stands in for a divisor of zero, so that more votes still come first. It keeps 1e12 votes within single precision.
NEARLY_ZERO = 1e-25


class Competitors(NamedTuple):
    """The runners of some contests: by item, or as `[width, contest, draw]` slabs."""

    votes: Values
    """Zero for those that take no part."""
    rank: Values
    """The given order; the lowest wins a tie."""
    who: Values
    """Each runner's item, by which an exact count names it."""
    least: Values | None = None
    most: Values | None = None
    most_by_phase: tuple[Values, ...] = ()
    """A quota's caps where candidates need a floor: for the whole quotas, and then for each phase."""
    stands: Values | None = None
    """Who takes part, where that does not need a vote."""

    @property
    def runs(self) -> Values:
        return self.votes > 0 if self.stands is None else self.stands


class Apportionment(NamedTuple):
    step: str
    field: Competitors
    seats: Values
    claim: Callable[[Values], Values]
    """Each runner's claim to a further seat, given those it holds."""
    cost: Callable[[Values], Values]
    """The votes that raise that claim by one."""


class ClauseApplied(NamedTuple):
    """A clause that acts in few counts, and on whom."""

    clause: str
    times: Values
    step: str = "lists"
    who: Values | None = None
    """As `Competitors.who`; None where `times` is by item."""


class _Runners(NamedTuple):
    """What a search reads of each runner."""

    figure: Values
    least: Values | None
    most: Values | None


def field_of(arith: Arithmetic, votes: Values, rank: Values, most: Values = None) -> Competitors:
    return Competitors(votes, rank, arith.xp.arange(len(votes))[:, None], most=most)


def run_each(
    arith: Arithmetic, groups: Groups, kernel: Callable[..., Values], field: Competitors, *totals: Values
) -> Values:
    """Run a kernel in every group. It takes one bucket's field, and its part of each of `totals`."""
    leaves, structure = jax.tree.flatten(field)
    fields = [jax.tree.unflatten(structure, slabs) for slabs in zip(*map(groups.split, leaves), strict=True)]
    fields = [each._replace(votes=arith.keep(each.votes)) for each in fields]
    buckets = zip(fields, *map(groups.split_groups, totals), strict=True)
    return arith.keep(groups.join(arith, [kernel(*bucket) for bucket in buckets]))


def divisor(arith: Arithmetic, method: Method, held: Values) -> Values:
    if method.seats_every_list:
        later = held if method.type == "adams" else arith.root(held * (held + 1))
        return arith.xp.where(held == 0, arith.number(NEARLY_ZERO), later)
    plain = held * STRIDES[method.type] + 1
    if method.first_divisor == 1:
        return plain
    return arith.xp.where(held == 0, arith.number(method.first_divisor), plain)


def average(arith: Arithmetic, method: Method, votes: Values, held: Values) -> Values:
    """The claim to one more seat."""
    return votes / divisor(arith, method, held)


def highest_averages(
    arith: Arithmetic, step: str, method: Method, field: Competitors, seats: Values
) -> Values:
    xp, stride = arith.xp, STRIDES[method.type]

    def seats_at(rate: Values, runners: _Runners, number: Callable[[float], Any] = float) -> Values:
        quotas = runners.figure * rate
        held = arith.floor(quotas if stride == 1 else quotas + number(stride - 1) / stride)
        if method.seats_every_list:
            further = True if method.type == "adams" else quotas * quotas >= held * (held + 1)
            held = held + ((runners.figure > 0) & further)
        elif method.first_divisor != 1:
            held = xp.where(held > 1, held, quotas * stride >= number(method.first_divisor))
        return _within(arith, runners, held)

    rough = _Runners(arith.rough(field.votes), field.least, field.most)
    per_vote, width = arith.divide(1, arith.total(rough.figure)), len(field.votes)
    if field.most is None:
        # Rounding moves each list by less than a seat.
        rounds_up = stride > 1 or method.first_divisor < 1 or method.seats_every_list
        lowest = seats - width * rounds_up if field.least is None else 0
        highest = seats + width * max(method.first_divisor, 1) / stride
        rate = _bisect(arith, seats_at, rough, seats, xp.maximum(lowest, 0) * per_vote, highest * per_vote)
    else:
        # Once the strong lists are full, the level may lie many powers of two higher.
        full = arith.highest(field.runs * arith.divide(xp.minimum(field.most, seats) + 3, rough.figure))
        low, high = xp.log2(0.01 * per_vote), xp.log2(xp.clip(full, per_vote, 1e15 * per_vote))
        rate = _bisect(arith, seats_at, rough, seats, low, high, xp.exp2)
    rate = arith.number(rate * (1 - SEARCH_MARGIN))
    held = seats_at(rate, rough._replace(figure=field.votes), arith.number)
    if method.seats_every_list:
        # With more lists than seats no level is low enough.
        held = xp.where(arith.total(held) <= seats, held, _within(arith, rough, 0 * held))
    cost = partial(divisor, arith, method)
    return _finish(
        arith, Apportionment(step, field, held, lambda held: field.votes / cost(held), cost), seats
    )


def largest_remainders(
    arith: Arithmetic, step: str, field: Competitors, seats: Values, quota: Values
) -> Values:
    """Whole quotas, then remainders. If the quotas are too many, the smallest remainders give one back."""
    xp = arith.xp

    def seats_at(level: Values, runners: _Runners) -> Values:
        return _within(arith, runners, xp.maximum(arith.floor(runners.figure + level), 0))

    most = field.runs * (NO_CAP if field.most is None else field.most)
    quotas = arith.divide(field.votes, quota)
    rough = arith.keep(_Runners(arith.rough(quotas), field.least, arith.rough(most)))
    largest = arith.highest(rough.figure)
    if field.least is None and field.most is None:
        spare = seats - arith.total(rough.figure)
        low, high = xp.minimum(spare, 0), xp.maximum(spare, 0) + 1
    else:
        low, high = -largest - 1, xp.minimum(seats, arith.highest(most)) + 1
    level = _bisect(arith, seats_at, rough, seats, low, high)
    held = seats_at(arith.number(level - SEARCH_MARGIN * (largest + 1)), _Runners(quotas, field.least, most))
    count = Apportionment(step, field, held, lambda held: field.votes - held * quota, xp.ones_like)
    return _finish(arith, count, seats, scale=largest * arith.rough(quota))


def most_votes(arith: Arithmetic, step: str, field: Competitors, seats: Values) -> Values:
    """One seat each to the runners with most votes."""
    field = field._replace(most=arith.xp.ones_like(field.who))
    return largest_remainders(arith, step, field, seats, arith.highest(field.votes))


def first_place(arith: Arithmetic, step: str, field: Competitors, seats: Values) -> Values:
    """1 for the runner with most votes, in each contest that has a seat."""
    tied = field.runs & (seats > 0) & arith.at_least(field.votes, arith.highest(field.votes))
    held = arith.choose(tied, tie_keys(arith, field, arith.xp.zeros_like(field.rank)), 1, 0).astype(np.int32)
    field = field._replace(least=None, most=arith.xp.ones_like(field.who))
    arith.note(Apportionment(step, field, held, lambda _: field.votes, arith.xp.ones_like))
    return held


def tie_keys(arith: Arithmetic, field: Competitors, held: Values) -> list[Values]:
    """For each of the rule's tie-breaks, the figure of which the highest wins."""
    keys = {
        "more-votes": lambda: field.votes,
        "fewer-votes": lambda: -field.votes,
        "fewer-seats": lambda: -held,
        "given-order": lambda: -field.rank,
        # Lists with equal votes tie for every seat, so the seats held number their ties.
        "alternating": lambda: (2 * (held % 2) - 1) * (field.rank + 1),
    }
    return [keys[tie]() for tie in arith.ties]


def has_room(field: Competitors, held: Values) -> Values:
    return field.runs if field.most is None else field.runs & (held < field.most)


def strongest(arith: Arithmetic, claims: Values, open_: Values, scale: Values = None) -> Values:
    """The open claims that no other beats by more than rounding can explain."""
    best = arith.xp.where(open_, claims, -np.inf).max(axis=0)
    if arith.slack:
        best = best - arith.slack * (best if scale is None else scale)
    return open_ & (claims >= best)


def _within(arith: Arithmetic, runners: _Runners, held: Values) -> Values:
    held = held if runners.most is None else arith.xp.minimum(held, runners.most)
    return held if runners.least is None else arith.xp.maximum(held, runners.least)


def _bisect(
    arith: Arithmetic,
    seats_at: Callable[[Values, _Runners], Values],
    runners: _Runners,
    seats: Values,
    low: Values,
    high: Values,
    scale: Callable[[Values], Values] = lambda level: level,
) -> Values:
    """Nearly the highest level between `low` and `high` that hands out no more than `seats`."""
    span = high - low
    fractions = arith.xp.asarray(0.5 ** np.arange(1, SEARCH_ROUNDS + 1))

    def halve(turn: Any, level: Values) -> Values:
        trial = level + span * fractions[turn]
        handed_out = arith.total_of(partial(seats_at, scale(trial)), runners)
        return arith.xp.where(handed_out <= seats, trial, level)

    return scale(arith.repeat(SEARCH_ROUNDS, halve, low + 0 * span))


def _finish(arith: Arithmetic, count: Apportionment, seats: Values, scale: Values = None) -> Values:
    """Hand out what the search left, until the seats are filled or nobody can take another."""
    field = count.field

    def give(turn: Any, state: tuple[Values, Values]) -> tuple[Values, Values]:
        held, left = state
        tied = strongest(arith, count.claim(held), has_room(field, held) & (left > 0), scale)
        chosen = arith.choose(tied, tie_keys(arith, field, held), left, turn)
        given = arith.total(chosen)
        return held + chosen, (left - given) * (given > 0)

    held = arith.keep(count.seats.astype(np.int32))
    held, _ = arith.loop(lambda state: state[1] > 0, give, (held, seats - arith.total(held)), NO_CAP)
    arith.note(count._replace(seats=held))
    return held
