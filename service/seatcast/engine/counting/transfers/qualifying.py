"""Two rounds: who wins outright, who qualifies, and who then stands down."""

import datetime
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import highest, total
from seatcast.engine.arrays.shapes import Array, Bool, Float, PRNGKeyArray
from seatcast.engine.counting.transfers.kernel import Field, Mask, most
from seatcast.engine.counting.transfers.kinds import label_of
from seatcast.engine.counting.transfers.slates import Runner, find_person
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.rounds import Runoff
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Results

# Of the log of the national turnout: against last time's, and against a figure that is given or partly counted.
TURNOUT_SD, KNOWN_TURNOUT_SD = 0.2, 0.05
# Fewer votes than this part of the electors are shares, and no turnout.
LEAST_TURNOUT = 0.05
# In France, from the Sunday to the Tuesday.
DAYS_TO_WITHDRAW = 2


@pytree
class Qualifying:
    """For districts of like width."""

    rule: Runoff = static()
    electors: Float[np.ndarray, "district 1"]
    """On the scale of the votes."""
    turnout_sd: Float[np.ndarray, "district 1"]
    withdrawn: Bool[np.ndarray, "width district 1"]
    yields: Bool[np.ndarray, "pact width district 1"]
    feared: Bool[np.ndarray, "pact width district 1"]
    kept: Float[np.ndarray, "pact"]

    def finalists(self, key: PRNGKeyArray, field: Field, turnout: Float[Array, "draw"]) -> Mask:
        """Nobody, where the first round decides. `turnout` is the nation's standard error."""
        rule, first = self.rule, field.first
        electors = lax.optimization_barrier(self.electors * jnp.exp(self.turnout_sd * turnout))
        placed = first * ~self.withdrawn if rule.next_steps_in else first
        places = [lax.optimization_barrier(most(placed, field.lots))]
        for _ in range(rule.qualifiers - 1):
            places.append(lax.optimization_barrier(places[-1] | most(placed * ~places[-1], field.lots)))
        stays = places[-1]
        if rule.qualifying_electors_percent is not None:
            stays |= (first > 0) & (first >= electors * (rule.qualifying_electors_percent / 100))
        stays &= ~self.withdrawn
        for pact in range(len(self.kept)):
            keeps = sampling.uniform(jax.random.fold_in(key, pact), field.lots.shape) < self.kept[pact]
            threatened = highest(self.feared[pact] & places[1] & ~self.withdrawn)
            stays &= ~(self.yields[pact] & ~places[1] & threatened & keeps)
        lead = highest(first)
        outright = (lead > (total(first) + field.loose) * (rule.outright_percent / 100)) & (
            lead >= electors * (rule.outright_electors_percent / 100)
        )
        return stays & ~outright


def expected_electors(
    election: Election, results: Results, valid: Float[np.ndarray, "district"]
) -> tuple[Float[np.ndarray, "district"], Float[np.ndarray, "district"]]:
    """The electors on the scale of the expected `valid` votes, and the doubt about the turnout."""
    assert election.rule.method is not None
    if not election.rule.method.runoff.needs_electors:
        return np.zeros(len(valid)), np.zeros(len(valid))
    places = resolve(election).places
    counted = np.array(
        [results.districts[at].counted if at in results.districts else 0 for at in range(len(valid))]
    )
    known = (valid >= LEAST_TURNOUT * places.electors) & (valid <= places.electors)
    known &= places.counted | (counted > 0) | counted.any()
    if not (known.any() or election.turnout_percent):
        raise InvalidInput(
            "turnout_percent",
            "The rule's thresholds are shares of the register. Give the districts' `electors` with their previous "
            "votes as counts, or the expected `turnout_percent`.",
        )
    usual = valid[known].sum() / places.electors[known].sum() if known.any() else 1
    turnout = np.where(known, valid / places.electors.clip(1), usual)
    reported = known & (counted > 0)
    if election.turnout_percent and not reported.any():
        turnout *= election.turnout_percent / 100 / usual
    doubt = KNOWN_TURNOUT_SD if election.turnout_percent or reported.any() else TURNOUT_SD
    return valid / turnout.clip(max=1), doubt * ~reported


def withdrawals(election: Election, results: Results, runners: Sequence[list[Runner]]) -> list[set[int]]:
    """By district, the runners who are known to stand down."""
    found = []
    for at, (district, field) in enumerate(zip(election.districts, runners, strict=True)):
        report = results.districts.get(at)
        said = report.rounds.withdrawn if report and report.rounds else ()
        people = [*said, *((name, "") for name in district.withdrawn)]
        found.append({one for person in people if (one := find_person(election, field, person)) is not None})
    return found


def pacts_have_lapsed(election: Election, results: Results, as_of: datetime.date) -> bool:
    """Whether the results' list of those who stood down is whole. It grows until nominations close."""
    listed = any(one.rounds and one.rounds.withdrawn for one in results.districts.values())
    return listed and (election.date is None or (as_of - election.date).days > DAYS_TO_WITHDRAW)


def pact_sides(election: Election) -> list[tuple[set[str], set[str]]]:
    """For each pact, the labels of those who yield and of those whom they would stop."""

    def labels(names: Sequence[str]) -> set[str]:
        return {label_of(election, party) for name in names for party in election.members_of(name)}

    return [(labels(pact.parties), labels(pact.against)) for pact in election.pacts]
