"""Simulates the observed election again, at many sets of parameters."""

from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.crew import ALONE, Crew, Progress, no_progress
from seatcast.engine.arrays.devices import compiled, find_hardware, map_in_threads
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.geography.spatial.process import BLOCK, UrnProcess
from seatcast.engine.geography.spatial.statistics import summarise

# Simulations × districts × parties that take about a second, which hides the cost of sending them.
SHARD_WORK = 3 * 10**6
_COMPILING = Lock()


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
    return process.draw(jax.random.fold_in(jax.random.key(seed), block), parameters, sizes, totals)
