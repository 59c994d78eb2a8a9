"""The count from end to end, and its form as a stage of the simulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.clerk import Clerk, FastClerk, Values
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.counting.biproportional import fit_table
from seatcast.engine.counting.compensation import compensate, compensation_field
from seatcast.engine.counting.districts import elect, fill_districts, lead_constituencies, list_field
from seatcast.engine.counting.layout import Layout, lay_out_count
from seatcast.engine.counting.races import Applied
from seatcast.engine.counting.thresholds import screen
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import SeatCounter, Seats, Votes

if TYPE_CHECKING:
    from jaxtyping import PRNGKeyArray


def count_seats(clerk: Clerk, layout: Layout, votes: Votes) -> Seats:
    rule, cast = layout.rule, votes.lists
    direct, leaders = _constituency_seats(clerk, layout, votes)
    held = direct
    passed = parties = elected = None
    runs: Values = False
    if rule.method is not None:
        passed = screen(clerk, "district", layout, rule.threshold, cast, held)
        field = list_field(clerk, layout, cast, passed, rule.method.most_seats)
        runs = field.runs
        if rule.biproportional:
            held = fit_table(clerk, layout, rule.biproportional, rule.method, field)
        else:
            held = held + fill_districts(clerk, layout, rule.method, field, cast, votes.candidates)
    if rule.compensation is not None:
        inside, wins = (each if layout.levelled is None else each * layout.levelled for each in (cast, held))
        qualified = screen(clerk, "compensation", layout, rule.compensation.threshold, inside, wins)
        field = compensation_field(clerk, layout, inside, qualified, direct)
        parties, held = compensate(clerk, layout, rule.compensation, field, inside, held)
        runs, passed = runs | field.runs, passed if qualified is None else qualified
    if layout.open_lists is not None:
        elected, held = elect(clerk, layout.open_lists, held, runs, votes.candidates)
    if layout.individual is not None:
        clerk.note(Applied("individual", layout.individual & (held > 0) & (cast > 0)))
    return Seats(
        parties=layout.by_party(clerk, held) if parties is None else parties,
        lists=held,
        passed=None if passed is None else layout.by_party(clerk, passed & (cast > 0)) > 0,
        constituencies=leaders,
        candidates=elected,
    )


def _constituency_seats(clerk: Clerk, layout: Layout, votes: Votes) -> tuple[Values, Values | None]:
    held = clerk.xp.zeros(votes.lists.shape, np.int32)
    if layout.given_seats is not None:
        held = held + layout.given_seats
    if layout.first_votes is None:
        return held, None
    leaders = lead_constituencies(clerk, layout, layout.first_votes, votes.constituencies)
    return held + clerk.add_up(leaders, layout.first_votes.candidacy, len(held)), leaders > 0


@pytree
class Counter:
    layout: Layout
    most_seats: int = static()
    ties: tuple[str, ...] = static()

    def count(self, key: PRNGKeyArray, votes: Votes) -> Seats:
        layout = jax.tree.map(jnp.asarray, self.layout)
        return count_seats(FastClerk(key, self.ties, layout.whole_votes), layout, votes)


def prepare_counter(election: Election, ballot: Ballot) -> SeatCounter:
    layout = lay_out_count(election, ballot)
    # With no order to start from, ties that alternate after a fair lot are a fair lot, which is quicker.
    ties = tuple(tie for tie in layout.rule.ties if tie != "alternating" or np.ptp(layout.list_rank))
    return Counter(layout, election.seat_plan.most, ties)
