"""Biproportional allocation: a table of seats that meets both the districts' sizes and the parties' shares.

    seats[party, district] = round(votes / (the party's divisor × the district's divisor))

Alternating divisors can stall on a tie. So this starts from a table that is right for the districts, and moves
one seat at a time from a party with too many to one with too few, along the cheapest chain of districts.
Each move keeps the table proportional for its own totals, and the loop ends when none is left to make.
"""

from typing import Any, NamedTuple

import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.counting.apportionment import (
    NO_CAP,
    Competitors,
    average,
    divisor,
    first_place,
    has_room,
    highest_averages,
)
from seatcast.engine.counting.system import System
from seatcast.engine.declared.rule import Biproportional, Method

SCALING_ROUNDS = 6
# A chain multiplies several rounded figures, so it must gain more than one comparison does.
CHAIN_SLACK = 10


class SeatMatrix(NamedTuple):
    """By party, district and draw."""

    seats: Values
    due: Values
    loss: Values
    """The average of a cell's last seat; infinite if it has none to give."""
    price: Values
    """One over the average of its next seat; infinite if it can take none."""


class Chains(NamedTuple):
    """The cheapest known way of passing a spare seat on to each party and district."""

    party_cost: Values
    district_cost: Values
    takes: Values
    gives: Values
    improved: Values


def fit_table(
    arith: Arithmetic, system: System, rule: Biproportional, method: Method, lists: Competitors
) -> Values:
    """Seats by candidacy."""
    assert system.cells is not None
    xp, seats, stands = arith.xp, system.seats, (system.cells >= 0)[..., None] & (system.seats > 0)
    field = Competitors(*(part[system.cells] * stands for part in (lists.votes, lists.rank, lists.who)))
    if lists.most is not None:
        field = field._replace(most=lists.most[system.cells])
    if rule.strongest_gets_seat:
        strongest = first_place(arith, "strongest", field, seats)
        field = field._replace(least=strongest if field.most is None else xp.minimum(strongest, field.most))
    due = _share_among_parties(arith, system, rule, method, field)
    weighted = field.votes * arith.number(_party_weights(arith, field, seats, due))
    held = highest_averages(arith, "", method, field._replace(votes=weighted), seats)
    lots = arith.lots(held.shape, 0)

    def table_of(held: Values) -> SeatMatrix:
        spare = held > (0 if field.least is None else field.least)
        loss = average(arith, method, field.votes, xp.maximum(held - 1, 0))
        price = arith.divide(divisor(arith, method, held), field.votes)
        return SeatMatrix(
            held, due, xp.where(spare, loss, np.inf), xp.where(has_room(field, held), price, np.inf)
        )

    def move(_: Any, state: tuple[Values, Values]) -> tuple[Values, Values]:
        held = _move_one(arith, table_of(state[0]), lots)
        return held, (held != state[0]).any(axis=(0, 1)) & unmet(held)

    def unmet(held: Values) -> Values:
        return (held.sum(axis=1, keepdims=True) < due).any(axis=(0, 1))

    held, _ = arith.loop(lambda state: state[1], move, (held, unmet(held)), NO_CAP)
    arith.note(table_of(held))
    return held[system.party, system.districts.group] * system.can_win


def cheapest_chains(arith: Arithmetic, table: SeatMatrix, starts: Values, lots: Values) -> Chains:
    """Bellman-Ford from the parties in `starts`, over parties and districts in turn."""
    xp = arith.xp

    def relax(known: Values, offers: Values, links: Values, axis: int) -> tuple[Values, Values, Values]:
        best = offers.min(axis=axis, keepdims=True)
        better = best < (known * (1 - CHAIN_SLACK * arith.slack) if arith.slack else known)
        near = offers <= (best * (1 + arith.slack) if arith.slack else best)
        return xp.where(better, best, known), xp.where(better, _one_of(near, lots, axis), links), better

    def extend(_: Any, chains: Chains) -> Chains:
        district, gives, _ = relax(chains.district_cost, chains.party_cost * table.loss, chains.gives, 0)
        party, takes, improved = relax(chains.party_cost, district * table.price, chains.takes, 1)
        return Chains(party, district, takes, gives, improved)

    unlinked = xp.zeros(lots.shape, bool)
    party = xp.where(starts, arith.number(xp.ones(starts.shape)), np.inf)
    district = xp.full((1, *lots.shape[1:]), np.inf, party.dtype)
    first = Chains(party, district, unlinked, unlinked, starts)
    return arith.loop(lambda chains: chains.improved, extend, first, min(lots.shape[:2]) + 1)


def _share_among_parties(
    arith: Arithmetic, system: System, rule: Biproportional, method: Method, field: Competitors
) -> Values:
    voters = field.votes
    voters = (arith.divide(voters, system.seats) if rule.votes_per_seat else voters).sum(
        axis=1, keepdims=True
    )
    parties = Competitors(voters, system.rank[:, None], arith.xp.arange(len(voters))[:, None, None])
    if field.least is not None:
        parties = parties._replace(least=field.least.sum(axis=1, keepdims=True))
    return highest_averages(arith, "parties", method, parties, system.seats.sum(axis=0, keepdims=True))


def _party_weights(arith: Arithmetic, field: Competitors, seats: Values, due: Values) -> Values:
    """Weights under which the districts' own counts come close to the parties' shares. Any would be right."""
    votes = arith.rough(field.votes)

    def scale(_: Any, weights: Values) -> Values:
        ideal = arith.divide(votes * weights * seats, (votes * weights).sum(axis=0))
        return weights * ((due + 0.1) / (ideal.sum(axis=1, keepdims=True) + 0.1)).clip(0.25, 4)

    return arith.repeat(SCALING_ROUNDS, scale, arith.xp.ones(due.shape, votes.dtype))


def _one_of(chosen: Values, lots: Values, axis: int) -> Values:
    return chosen & (lots == (lots * chosen).max(axis=axis, keepdims=True))


def _move_one(arith: Arithmetic, table: SeatMatrix, lots: Values) -> Values:
    excess = table.seats.sum(axis=1, keepdims=True) - table.due
    chains = cheapest_chains(arith, table, excess > 0, lots)

    def walk_back(_: Any, state: tuple[Values, Values]) -> tuple[Values, Values]:
        held, party = state
        takes = chains.takes & party
        gives = chains.gives & takes.any(axis=0)
        return held + takes - gives, gives.any(axis=1, keepdims=True)

    end = _one_of((excess < 0) & (chains.party_cost < np.inf), lots[:, :1], 0)
    return arith.loop(lambda state: state[1], walk_back, (table.seats, end), len(lots))[0]
