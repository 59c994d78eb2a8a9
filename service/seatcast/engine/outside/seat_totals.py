"""An estimate of the seat totals, such as an exit poll, as a reading of the count.

Each draw is counted, and its votes x are moved by what its totals s get wrong (an ensemble Kalman update):

    x′ = x + Cov(x, s) (Cov(s) + kR)⁻¹ (y − s − noise)        the noise has the covariance kR

Seats are not linear in votes, so this is done in k steps, each with 1/k of the reading's weight (Emerick and Reynolds'
multiple data assimilation). The reading's errors R are correlated as the model's are: one party's excess is another's
lack. Votes that are counted do not vary, so they do not move, and the reading fades as the count goes on.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.devices import compiled
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.outside.revising import trial_draws
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.results import Results
from seatcast.engine.resolved.stages import Opinion, SeatCounter, Spread, Votes

STEPS = 3
TRIAL_DRAWS, TRIAL_VALUES = 4096, 2**25
# Totals are whole numbers, and a little of each one's error is its own.
LEAST_SD, OWN_PART = 0.3, 0.1
# A name keeps at least this much of the votes that it was still to get.
LEAST_KEPT = 0.1


@pytree
class SeatTotals:
    counter: SeatCounter
    members: Float[np.ndarray, "total party"]
    reading: Float[np.ndarray, "total"]
    noise: Float[np.ndarray, "total total"]
    """A root of a step's covariance."""
    gains: Any
    """As `Votes`, by step, row and total."""
    counted: Any
    """As `Votes`, by row."""

    def apply(self, key: PRNGKeyArray, votes: Votes) -> Votes:
        def step(votes: Votes, given: tuple[PRNGKeyArray, Any]) -> tuple[Votes, None]:
            (lot_key, noise_key), gains = jax.random.split(given[0]), given[1]
            return self.moved(noise_key, votes, self.totals(lot_key, votes), gains), None

        return jax.lax.scan(step, votes, (jax.random.split(key, STEPS), self.gains))[0]

    def moved(self, key: PRNGKeyArray, votes: Votes, totals: Float[Array, "total draw"], gains: Any) -> Votes:
        noise = jnp.matmul(self.noise, sampling.normal(key, totals.shape), precision="highest")
        miss = jax.lax.optimization_barrier(self.reading[:, None] - totals - noise)

        def move(drawn: Array, gain: Array, counted: Array) -> Array:
            least = drawn - (1 - LEAST_KEPT) * jnp.maximum(drawn - counted[:, None], 0)
            return (drawn > 0) * jnp.maximum(drawn + jnp.matmul(gain, miss, precision="highest"), least)

        return jax.tree.map(move, votes, gains, self.counted)

    def totals(self, key: PRNGKeyArray, votes: Votes) -> Float[Array, "total draw"]:
        seats = self.counter.count(key, votes).parties.astype(np.float32)
        return jnp.matmul(self.members, seats, precision="highest")


def weigh_seat_totals(
    election: Election,
    opinion: Opinion,
    spread: Spread,
    counter: SeatCounter,
    results: Results,
    estimate: OutsideEstimate,
) -> tuple[SeatTotals, dict[str, float]]:
    """With the mean totals before it."""
    ballot, single = spread.ballot, np.float32
    # The rest of the house follows from the totals that are named.
    seats = {name: count for name, count in (estimate.seats or {}).items() if name != OTHERS}
    reading = np.array(list(seats.values()), float)
    if isinstance(estimate.sd, dict):
        sd = np.array([estimate.sd[name] for name in seats], float)
    else:
        sd = (estimate.sd or 0) * np.sqrt((reading + 1) / (reading.max() + 1))
    members = [
        np.isin(ballot.names, election.coalitions.get(name) or election.roster.members(name))
        for name in seats
    ]
    blocks = trial_draws(opinion, spread, TRIAL_DRAWS, TRIAL_VALUES)
    first = blocks[0]
    counted, free = _counted_votes(ballot, results)
    revision = SeatTotals(
        counter=counter,
        members=np.array(members, single),
        reading=reading.astype(single),
        noise=np.zeros((len(sd), len(sd)), single),
        gains=jax.tree.map(lambda rows: np.zeros((STEPS, len(rows), len(sd)), single), first),
        counted=jax.tree.map(lambda rows: np.zeros(len(rows), single), first)._replace(lists=counted),
    )
    # With no gains yet, the first step only counts.
    totals = [np.zeros((len(sd), first.lists.shape[1]), single)] * len(blocks)
    for step in range(STEPS):
        on_device, last = jax.device_put(revision), np.uint32(max(step - 1, 0))
        for at in range(len(blocks)):
            number = np.uint32(step * len(blocks) + at)
            blocks[at], totals[at] = compiled(_move_and_count)(
                on_device, blocks[at], totals[at], last, number
            )
        mean, covariance, cross = _moments(blocks, totals)
        if not step:
            before = dict(zip(seats, mean.round(1).tolist(), strict=True))
            errors = STEPS * _errors(np.maximum(sd, LEAST_SD), covariance, (reading - mean) * bool(results))
        inverse = np.linalg.inv(covariance + errors)
        cross = cross._replace(lists=cross.lists * free[:, None])
        gains = jax.tree.map(np.copy, revision.gains)
        for gain, own in zip(jax.tree.leaves(gains), jax.tree.leaves(cross), strict=True):
            gain[step] = own @ inverse
        revision = replace(revision, gains=gains, noise=np.linalg.cholesky(errors).astype(single))
    return revision, before


def _errors(sd: np.ndarray, covariance: np.ndarray, refuted: np.ndarray) -> np.ndarray:
    """R. It grows where results have led the forecast further away than both errors allow."""
    spread = np.sqrt(covariance.diagonal()).clip(LEAST_SD)
    correlation = (1 - OWN_PART) * covariance / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1)
    errors = correlation * np.outer(sd, sd)
    return errors * max(1, refuted @ np.linalg.solve(covariance + errors, refuted) / len(sd))


def _counted_votes(ballot: Ballot, results: Results) -> tuple[np.ndarray, np.ndarray]:
    """By candidacy: its votes so far, and whether they may move. A call must stand in every draw."""
    counted = np.zeros(len(ballot.districts.party), np.float32)
    for (at, name), candidacy in ballot.candidacies.items():
        if at in results.districts:
            counted[candidacy] = results.districts[at].votes.get(name, 0)
    settled = [at for at, report in results.districts.items() if report.called or report.counted == 1]
    return counted, ~np.isin(ballot.districts.contest, settled)


def _moments(blocks: Sequence[Votes], counts: Sequence[Any]) -> tuple[np.ndarray, np.ndarray, Any]:
    """The totals' mean and covariance, and their covariance with the votes."""
    draws = 0
    origin: Any = None
    sums: Any = None
    for block in map(jax.device_get, zip(blocks, counts, strict=True)):
        # Taken from the first draw, what never varies is exactly zero.
        origin = origin or jax.tree.map(lambda rows: rows[:, :1], block)
        _, totals = block = jax.tree.map(np.subtract, block, origin)
        with_one = np.vstack([totals, np.ones_like(totals[:1])]).T
        parts = jax.tree.map(lambda rows, right=with_one: (rows @ right).astype(float), block)
        sums, draws = jax.tree.map(np.add, sums, parts) if sums else parts, draws + len(with_one)
    mean = sums[1][:, -1] / draws
    cross, covariance = jax.tree.map(lambda rows: (rows[:, :-1] - rows[:, -1:] * mean) / draws, sums)
    return origin[1][:, 0] + mean, covariance, cross


def _move_and_count(
    revision: SeatTotals, votes: Votes, totals: Float[Array, "total draw"], step: np.uint32, number: np.uint32
) -> tuple[Votes, Array]:
    key, lot_key = jax.random.split(jax.random.fold_in(sampling.seeded(number), 2**21))
    gains = jax.tree.map(lambda by_step: by_step[step], revision.gains)
    votes = jax.lax.optimization_barrier(revision.moved(key, votes, totals, gains))
    return votes, revision.totals(lot_key, votes)
