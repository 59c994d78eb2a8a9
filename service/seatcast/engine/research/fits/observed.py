"""The result that a model is fitted to, and its simulation at many sets of parameters."""

from dataclasses import dataclass
from functools import cached_property, partial
from threading import Lock
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import distinct_rows, sum_by
from seatcast.engine.arrays.crew import ALONE, Crew, Progress, no_progress
from seatcast.engine.arrays.devices import compiled, find_hardware, map_in_threads
from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial import placement
from seatcast.engine.geography.spatial.process import BLOCK, UrnProcess
from seatcast.engine.geography.spatial.statistics import summarise
from seatcast.engine.resolved.race import resolve

LEAST_DISTRICTS = 3
# Simulations × districts × parties that take about a second, which hides the cost of sending them.
SHARD_WORK = 3 * 10**6
_COMPILING = Lock()


@dataclass(frozen=True, eq=False)
class Observed:
    names: tuple[str, ...]
    """The parties and groups that the model places."""
    votes: Int[np.ndarray, "district party"]
    stratum: Int[np.ndarray, "district"]
    district_size: float
    """The mean of all valid votes, those of other names included."""
    stands: Bool[np.ndarray, "district party"] | None = None

    @cached_property
    def sizes(self) -> Int[np.ndarray, "district"]:
        return self.votes.sum(1, dtype=np.int32)

    @cached_property
    def totals(self) -> Int[np.ndarray, "stratum party"]:
        return sum_by(self.votes, (self.stratum, self.stratum.max() + 1))

    @cached_property
    def statistics(self) -> Float[np.ndarray, "statistic"]:
        return summarise(self.votes[None])[0]


def observe(election: Election) -> Observed:
    """The districts' `votes` for the declared parties. Districts with none are left out."""
    race = resolve(election)
    roster = race.roster
    group_of = {member: group for group, members in roster.groups.items() for member in members}
    names = list(dict.fromkeys(group_of.get(party, party) for party in roster.parties))
    shares = race.past.shares(names)
    has_votes = shares.sum(1) > 0
    if has_votes.sum() < LEAST_DISTRICTS:
        raise InvalidInput(
            "districts",
            f"A fit needs the parties' `votes` in at least {LEAST_DISTRICTS} districts, and {has_votes.sum()} "
            "have them. Give the districts' result.",
        )
    sizes = placement.district_sizes(race, has_votes)
    counts = shares * sizes[:, None]
    placed = placement.choose_placed(election, names, counts.sum(0) / sizes.sum())
    if len(placed) < 2:
        raise InvalidInput(
            "parties", "A fit needs two parties with votes that can win. Declare the main ones."
        )
    table = counts[:, placed].round().astype(np.int32)
    stands = [
        np.any(
            [placement.contestable(race, party, shares[:, at] > 0) for party in roster.members(names[at])], 0
        )
        for at in placed
    ]
    filled = table.any(1)
    # A party that is nominated now, and had no votes, did not stand in the result.
    present = np.transpose(stands) & ((table > 0) | ~race.past.nominated[:, None])
    stratum = distinct_rows([placement.stratify(race, np.zeros(len(table), int), present)[filled]])
    if np.bincount(stratum).max() == 1:
        raise InvalidInput(
            "parties", "No two districts have the same parties, so no votes can move. Declare fewer parties."
        )
    return Observed(
        tuple(names[at] for at in placed),
        table[filled],
        stratum,
        float(sizes[has_votes].mean()),
        present[filled],
    )


@dataclass(frozen=True, eq=False)
class Simulator:
    process: UrnProcess
    sizes: Int[np.ndarray, "district"]
    totals: Int[np.ndarray, "stratum party"]

    def statistics(
        self,
        parameters: Float[np.ndarray, "draw parameter"],
        seed: int,
        progress: Progress = no_progress,
        crew: Crew = ALONE,
    ) -> Float[np.ndarray, "draw statistic"]:
        """One simulation for each row of `parameters`, whose numbers depend on the seed and the row alone."""
        blocks = -(-len(parameters) // BLOCK)
        padded = np.resize(parameters.astype(np.float32), (blocks, BLOCK, parameters.shape[1]))
        work = len(parameters) * len(self.sizes) * self.totals.shape[1]
        shards = np.array_split(
            np.arange(blocks), int(np.clip(work // SHARD_WORK, 1, min(crew.size, blocks)))
        )
        parts = [partial(run_blocks, self, padded[shard], seed, int(shard[0])) for shard in shards]
        return np.concatenate((crew if len(parts) > 1 else ALONE).run(parts, progress))[: len(parameters)]

    def tables(
        self, parameters: Float[np.ndarray, "draw parameter"], seed: int, block: int = 0
    ) -> Int[np.ndarray, "draw district party"]:
        """The votes for one block of parameters."""
        streams = find_hardware().streams
        device = streams[block % len(streams)]
        arguments = self.process, self.sizes, self.totals, parameters, np.uint32(seed), np.uint32(block)
        # The call returns once it has compiled, so threads share one compilation and still run side by side.
        with _COMPILING:
            tables = compiled(_tables)(*jax.device_put(arguments, device))
        return np.asarray(tables)


def run_blocks(
    simulator: Simulator,
    blocks: Float[np.ndarray, "block lane parameter"],
    seed: int,
    first: int,
    progress: Progress,
) -> Float[np.ndarray, "draw statistic"]:
    def run(block: int) -> np.ndarray:
        return summarise(simulator.tables(blocks[block], seed, first + block))

    return np.concatenate(map_in_threads(run, range(len(blocks)), progress, len(find_hardware().streams)))


def _tables(process: UrnProcess, sizes: Any, totals: Any, parameters: Any, seed: Any, block: Any) -> Any:
    sizes, totals = (jnp.broadcast_to(each, (BLOCK, *each.shape)) for each in (sizes, totals))
    return process.draw(jax.random.fold_in(sampling.seeded(seed), block), parameters, sizes, totals)
