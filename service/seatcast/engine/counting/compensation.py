"""Levelling seats and mixed-member systems: each party's entitlement, its overhang, and where it sits.

    due = the party's share of (house − seats held by those who take no part), by the rule's method

A party that holds more than it is due keeps the overhang at the others' cost (`absorb`), keeps it on top
(`grow`), or gives it back (`trim`). Each party's further seats are then placed among its own lists.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.arrays.groups import Groups
from seatcast.engine.counting.apportionment import (
    NO_CAP,
    ClauseApplied,
    Competitors,
    average,
    divisor,
    field_of,
    has_room,
    highest_averages,
    run_each,
    strongest,
    tie_keys,
)
from seatcast.engine.counting.districts import list_field
from seatcast.engine.counting.methods import share_with_bonus
from seatcast.engine.counting.system import Pools, Regions, System
from seatcast.engine.declared.presets import DANISH, SAINTE_LAGUE
from seatcast.engine.declared.rule import Compensation, Method

# Lifts any claim above all that are not lifted, and keeps 1e12 votes within single precision.
AHEAD = 1e24
GivenSeats = Callable[[Values], Values]


class SeatMove(NamedTuple):
    """One seat that is placed or given back: of the equal claims, those that won and those that lost."""

    step: str
    field: Competitors
    held: Values
    chosen: Values
    shut_out: Values


def compensation_field(
    arith: Arithmetic, system: System, votes: Values, passed: Values | None, direct: Values
) -> Competitors:
    """The lists that take part, with the votes that count and the seats of all tiers that they can fill."""
    if (aside := system.second_votes) is not None:
        part = arith.divide(arith.number(aside.votes), arith.number(aside.of_list))
        lost = aside.lists.total(arith, part * (direct[aside.independent] > 0))
        arith.note(ClauseApplied("second-votes", lost > 0))
        votes = votes * arith.xp.maximum(1 - lost, 0)
    field = list_field(arith, system, votes if system.apart is None else votes * ~system.apart, passed, None)
    if field.most is None:
        return field
    most = field.most + direct
    if system.individual is not None:
        most = arith.xp.where(system.individual & (direct > 0), direct, most)
    return field._replace(most=most)


def compensate(
    arith: Arithmetic, system: System, rule: Compensation, field: Competitors, votes: Values, held: Values
) -> tuple[Values, Values]:
    """Seats of all tiers by party, and those placed by candidacy. `field` holds the lists that qualify."""
    xp, pools = arith.xp, system.scopes[rule.scope]
    unseats = rule.overhang == "trim" and system.rule.method is None
    cast = pools.total(arith, votes)
    rivals = field_of(arith, pools.total(arith, field.votes), system.rank[pools.party])
    # Where leaders sit only within their party's share, just those with no list at all keep their seats.
    stays = pools.spread(cast == 0 if unseats else ~rivals.runs)
    apart = held * (stays if system.apart is None else stays | system.apart)
    held = (held - apart) * pools.spread(rivals.runs)
    firm = _firm_seats(system, rule, held, unseats)
    listed = field
    if rule.short_lists == "vacant":
        field = field._replace(most=None)
    rivals = rivals._replace(
        least=None if firm is None else pools.total(arith, firm), most=_pooled_cap(arith, pools, rule, field)
    )
    kept = pools.total(arith, apart)
    outside = pools.areas.total(arith, kept)
    kernel = partial(share_with_bonus, arith, "compensation", rule.method, system.rule.bonus)
    seats, valid = xp.maximum(system.house - outside, 0), pools.areas.total(arith, cast)
    due = run_each(arith, pools.areas, kernel, rivals, seats, valid, outside)
    if rule.overhang == "grow":
        due = xp.maximum(due, pools.total(arith, held))
    if places := pools.lists is not None and rule.placing != "none":
        placing = _Placing(arith, system, pools, field, due)
        if unseats:
            held = 0 * held
        elif rule.overhang == "trim" and system.rule.method is not None:
            held = placing.give_back(system.rule.method, held, firm)
        held = placing.place(rule, votes, held)
    if listed.most is not None and rule.short_lists == "vacant":
        if places:
            empty = pools.total(arith, xp.maximum(held - listed.most, 0))
            held = xp.minimum(held, listed.most)
        else:
            empty = xp.maximum(due - pools.total(arith, xp.maximum(listed.most * listed.runs, held)), 0)
        arith.note(ClauseApplied("short-list", empty, "compensation"))
        due = due - empty
    by_party = arith.add_up(due + kept, pools.party, len(system.rank))
    return by_party, due + kept if pools.lists is None else apart + held


def _firm_seats(system: System, rule: Compensation, held: Values, unseats: bool) -> Values | None:
    """The seats that a party keeps at the others' cost."""
    if rule.overhang == "absorb":
        return held
    if rule.overhang == "grow" or unseats:
        return None
    return held * system.districts.spread(system.seats < rule.least_to_trim)


def _pooled_cap(arith: Arithmetic, pools: Pools, rule: Compensation, field: Competitors) -> Values | None:
    most = rule.method.most_seats
    if field.most is None:
        return None if most is None else arith.xp.full((len(pools.party), 1), most)
    return arith.xp.minimum(pools.total(arith, field.most * field.runs), most or NO_CAP)


@dataclass(frozen=True)
class _Placing:
    """Moves seats among the lists of `field`, until each pool holds what it is due."""

    arith: Arithmetic
    system: System
    pools: Pools
    field: Competitors
    due: Values

    def give_back(self, method: Method, held: Values, firm: Values) -> Values:
        """A party over its share returns the seats of its lowest averages, and each goes to the next in line."""
        arith, pools, districts = self.arith, self.pools, self.system.districts

        def has_spare(held: Values) -> Values:
            return (held > firm) & pools.spread(pools.total(arith, held) > self.due)

        def weakness(held: Values) -> Values:
            return arith.divide(divisor(arith, method, arith.xp.maximum(held - 1, 0)), self.field.votes)

        kept = self._one_by_one("giving-back", weakness, has_spare, held, change=-1)
        claim = partial(average, arith, method, self.field.votes)
        return self._match("re-awarding", districts, claim, kept, districts.total(arith, held))

    def place(self, rule: Compensation, votes: Values, held: Values) -> Values:
        arith, system, districts = self.arith, self.system, self.system.districts
        assert self.pools.lists is not None
        # The first divisor guards a district's seats against small parties; a party's own lists need no guard.
        method = replace(rule.method, first_divisor=1) if rule.method.divides else SAINTE_LAGUE
        if system.regions is not None:
            return self._place_by_region(system.regions, held)
        if rule.placing != "one-per-district":
            kernel = partial(highest_averages, arith, "placing", method)
            return run_each(arith, self.pools.lists, kernel, self.field._replace(least=held), self.due)
        seats_per_vote = arith.divide(system.seats, districts.total(arith, votes))
        claims = average(arith, method, self.field.votes, held) * districts.spread(seats_per_vote)
        return self._match("placing", districts, lambda _: claims, held, districts.total(arith, held) + 1)

    def _place_by_region(self, regions: Regions, held: Values) -> Values:
        """Seats go to a party in a region by Sainte-Laguë, and then to its districts there by 1, 4, 7."""
        arith, field, cells, parties = self.arith, self.field, self.system.scopes["region"], regions.parties
        most = None if field.most is None else cells.total(arith, field.most * field.runs)
        rivals = field_of(arith, cells.total(arith, field.votes), self.system.rank[cells.party], most)
        start = cells.total(arith, held)
        room = cells.areas.total(arith, start) + regions.seats

        def attempt(_: Any, state: tuple[Values, Values, Values]) -> tuple[Values, Values, Values]:
            """A party that finds the regions in which it stands full is served ahead of the others next time."""
            early = state[1]
            votes = rivals.votes * arith.xp.where(parties.spread(early), arith.number(AHEAD), 1)
            claim = partial(average, arith, SAINTE_LAGUE, votes)
            placed = replace(self, pools=parties, field=rivals)._match(
                "regions", cells.areas, claim, start, room
            )
            short = parties.total(arith, placed) < self.due
            return placed, early | short, short & ~early

        nobody = arith.xp.zeros(self.due.shape, bool)
        placed = arith.loop(lambda state: state[2], attempt, (start, nobody, ~nobody), len(self.due) + 1)[0]
        if cells.lists is None:
            return placed
        kernel = partial(highest_averages, arith, "placing", DANISH)
        return run_each(arith, cells.lists, kernel, field._replace(least=held), placed)

    def _match(self, step: str, areas: Groups, claim: GivenSeats, held: Values, room: Values) -> Values:
        """Go down the claims, until each area holds `room` seats or no party is short of its due."""

        def still_open(held: Values) -> Values:
            vacant = areas.spread(areas.total(self.arith, held) < room)
            short = self.pools.spread(self.pools.total(self.arith, held) < self.due)
            return has_room(self.field, held) & vacant & short

        return self._one_by_one(step, claim, still_open, held, change=1)

    def _one_by_one(
        self, step: str, claim: GivenSeats, is_open: GivenSeats, held: Values, change: int
    ) -> Values:
        """The highest open claim of all districts gains a seat, or loses one, until none is open."""
        arith, field = self.arith, self.field

        def move(turn: Any, state: tuple[Values, Values]) -> tuple[Values, Values]:
            held, open_ = state
            tied = strongest(arith, claim(held), open_)

            def settle(_: Any, tied: Values) -> Values:
                return arith.choose(tied, [change * key for key in tie_keys(arith, field, held)], 1, turn)

            chosen = arith.loop(lambda tied: arith.total(tied) > 1, settle, tied, 1)
            after = held + change * chosen
            open_ = is_open(after)
            rest = tied & ~chosen & ~open_
            arith.note(SeatMove(step, field, held, *((chosen, rest) if change > 0 else (rest, chosen))))
            return after, open_

        return arith.loop(lambda state: state[1], move, (held, is_open(held)), NO_CAP)[0]
