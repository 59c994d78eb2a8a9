"""The count from end to end, and its form as a stage of the simulation.

    constituencies ─▶ threshold ─▶ district seats ─▶ threshold ─▶ compensation ─▶ candidates elected

A rule has any of these steps, and each starts from the seats that those before it gave.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.arithmetic import Arithmetic, FloatArithmetic, Values
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import highest
from seatcast.engine.arrays.shapes import PRNGKeyArray
from seatcast.engine.counting.apportionment import ClauseApplied, Competitors
from seatcast.engine.counting.biproportional import fit_table
from seatcast.engine.counting.compensation import compensate, compensation_field
from seatcast.engine.counting.districts import (
    elect,
    fill_districts,
    lead_constituencies,
    list_field,
    seats_by_votes,
)
from seatcast.engine.counting.parallel import share_in_parallel
from seatcast.engine.counting.remainders import share_remainders, whole_quotas
from seatcast.engine.counting.system import System, prepare_system
from seatcast.engine.counting.thresholds import qualify
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.rule import Method
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import SeatCounter, Seats, Votes

PARTY_BITS = 18


def count_seats(arith: Arithmetic, system: System, votes: Votes) -> Seats:
    rule, cast = system.rule, votes.lists
    direct, leaders = _constituency_seats(arith, system, votes)
    held = direct
    passed = parties = elected = None
    runs: Values = False
    if rule.method is not None:
        passed = qualify(arith, "district", system, rule.threshold, cast, held)
        field = list_field(arith, system, cast, passed, rule.method.most_seats)
        runs = field.runs
        held = held + _district_seats(arith, system, rule.method, field, votes)
    if rule.compensation is not None:
        inside, wins = (each if system.levelled is None else each * system.levelled for each in (cast, held))
        qualified = qualify(arith, "compensation", system, rule.compensation.threshold, inside, wins)
        passed = passed if qualified is None else qualified
        if rule.parallel:
            parties, held = share_in_parallel(arith, system, rule.compensation, votes, passed, leaders, held)
        else:
            field = compensation_field(arith, system, inside, qualified, direct)
            parties, held = compensate(arith, system, rule.compensation, field, inside, held)
            runs = runs | field.runs
    if system.open_lists is not None:
        elected, held = elect(arith, system.open_lists, held, runs, votes.candidates)
    if system.individual is not None:
        arith.note(ClauseApplied("individual", system.individual & (held > 0) & (cast > 0)))
    return Seats(
        parties=system.by_party(arith, held) if parties is None else parties,
        lists=held,
        passed=None if passed is None else system.by_party(arith, passed & (cast > 0)) > 0,
        constituencies=leaders,
        candidates=elected,
    )


def _district_seats(
    arith: Arithmetic, system: System, method: Method, field: Competitors, votes: Votes
) -> Values:
    rule, seats = system.rule, system.seats
    if rule.biproportional:
        return fit_table(arith, system, rule.biproportional, method, field)
    if rule.seats_by_votes:
        seats = seats_by_votes(arith, system, rule.seats_by_votes, votes.lists)
    if not method.quota.whole_only:
        return fill_districts(arith, system, method, field, seats, votes.lists, votes.candidates)
    won, unused = whole_quotas(arith, system, method.quota, field, seats, votes.lists)
    if rule.remainders is None:
        return won
    return won + share_remainders(arith, system, rule.remainders, field, won, unused, seats)


def _constituency_seats(arith: Arithmetic, system: System, votes: Votes) -> tuple[Values, Values | None]:
    held = arith.xp.zeros(votes.lists.shape, np.int32)
    if system.given_seats is not None:
        held = held + system.given_seats
    if system.first_votes is None:
        return held, None
    leaders = lead_constituencies(arith, system, system.first_votes, votes.constituencies)
    return held + arith.add_up(leaders, system.first_votes.candidacy, len(held)), leaders > 0


@pytree
class CompiledCounter:
    system: System
    most_seats: int = static()
    ties: tuple[str, ...] = static()
    sole_winners: bool = static()
    """Whether no district can seat two lists."""

    def count(self, key: PRNGKeyArray, votes: Votes) -> Seats:
        system = jax.tree.map(jnp.asarray, self.system)
        rule_key, leader_key = jax.random.split(key)
        seats = count_seats(FloatArithmetic(rule_key, self.ties, system.whole_votes), system, votes)
        party, districts = system.party.astype(np.uint32)[:, None] + 1, system.districts
        if self.sole_winners:
            ranks = districts.split(party * (seats.lists > 0))
        else:
            ranks = _rank_leaders(leader_key, system, party, votes.lists, seats.lists > 0)
        best = jnp.concatenate(list(map(highest, ranks)))[districts.place]
        return seats._replace(winners=(best & (2**PARTY_BITS - 1)).astype(np.int32) - 1)


def _rank_leaders(
    key: PRNGKeyArray, system: System, party: Values, votes: Values, seated: Values
) -> list[Values]:
    """Slabs in which the highest is a single seat's winner, or else the list with most votes."""
    districts = system.districts
    single = districts.spread(system.seats == 1) & (not system.rule.constituencies)
    votes = jnp.where(system.can_win & (seated | ~single), votes, 0)
    lots = sampling.rough_bits(key, votes.shape)
    # From the top: has a seat, so that the rule's own lot stands; a new lot; and the party, to name the winner.
    ranks = (seated.astype(np.uint32) << 31) | (lots >> (PARTY_BITS + 1) << PARTY_BITS) | party
    return [
        lax.optimization_barrier(jnp.where((slab == highest(slab)) & (slab > 0), rank, 0))
        for slab, rank in zip(districts.split(votes), districts.split(ranks), strict=True)
    ]


def prepare_counter(election: Election, ballot: Ballot) -> SeatCounter:
    system = prepare_system(election, ballot)
    # With no order to start from, ties that alternate after a fair lot are a fair lot, which is quicker.
    ties = tuple(tie for tie in system.rule.ties if tie != "alternating" or np.ptp(system.list_rank))
    return CompiledCounter(system, election.seat_plan.most, ties, has_sole_winners(election))


def has_sole_winners(election: Election) -> bool:
    rule = election.rule
    return not (rule.joins_districts or rule.constituencies or rule.bonus) and set(
        election.seat_plan.districts
    ) == {1}
