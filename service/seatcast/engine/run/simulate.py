"""The one loop: blocks of draws through opinion, geography, rules and the tally.

A block's key depends on the seed and the block's number alone, and only whole numbers are added up. So the
result does not depend on how the blocks are shared among threads, devices or machines.
"""

import operator
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Jaxpr, jaxprs_in_params

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.devices import Hardware, compiler_options, find_hardware
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.shapes import PRNGKeyArray
from seatcast.engine.outcomes.tally import Events, Observer, Record, Tally
from seatcast.engine.resolved.stages import SeatCounter, ShareSampler, VoteSampler

STORED_DRAWS = 20_000
# District votes are kept only for their quantiles: this many values, and never fewer draws than the floor.
KEPT_VOTES, KEPT_VOTES_FLOOR = 2**21, 1000
# Where they are stored as well: enough for every stored draw of a race in each of 50 states.
STORED_SHARES = 2**22
# A block's arrays stay in a core's cache up to about this many values.
BLOCK_VALUES = 2**15
BLOCK_RANGE = (64, 512)
# Values in one call of the kernel, between which progress is reported and the work can be stopped.
CALL_VALUES = 2**22
# Keeps the int32 sums of seats from overflowing.
MOST_BLOCKS_UNSUMMED = 2**18
PROGRESS_SECONDS = 0.1


@pytree
class Pipeline:
    opinion: ShareSampler
    geography: VoteSampler
    counter: SeatCounter
    observer: Observer
    block: int = static()
    keeps_shares: bool = static(default=False)

    def elect(self, key: PRNGKeyArray) -> tuple[Events, Record]:
        opinion_key, geography_key, lot_key = jax.random.split(key, 3)
        # Without the barriers, XLA computes a stage again inside each of its consumers.
        shares = lax.optimization_barrier(self.opinion.draw(opinion_key, self.block))
        votes = lax.optimization_barrier(self.geography.draw(geography_key, shares))
        seats = lax.optimization_barrier(self.counter.count(lot_key, votes))
        return self.observer.observe(votes, seats)

    @property
    def candidacies(self) -> int:
        return len(self.observer.districts.party)


class State(NamedTuple):
    tally: Tally
    last: Record


@dataclass(frozen=True)
class Simulated:
    tally: Tally
    """Summed over all draws."""
    kept: Record
    """The blocks that hold the first `STORED_DRAWS` draws, side by side. Districts' votes are of fewer."""


def block_size(candidacies: int) -> int:
    return int(np.clip(2 ** (BLOCK_VALUES // candidacies).bit_length() // 2, *BLOCK_RANGE))


def simulate(
    pipeline: Pipeline,
    seed: int,
    draws: int,
    *,
    blocks: range | None = None,
    hardware: Hardware | None = None,
    progress: Progress = no_progress,
) -> Simulated:
    """Run all of a forecast's blocks, or those in `blocks`."""
    hardware = hardware or find_hardware()
    every = range(-(-draws // pipeline.block))
    blocks = every if blocks is None else blocks
    run = _Run(pipeline, seed, draws, blocks, hardware.lanes(partial(largest_array, pipeline), len(every)))
    with ThreadPoolExecutor(len(hardware.streams)) as pool:
        streams = [pool.submit(run.stream, device) for device in hardware.streams]
        try:
            while wait(streams, PROGRESS_SECONDS).not_done:
                progress(run.done / len(blocks))
        finally:
            run.stopped.set()
    tallies = [tally for stream in streams for tally in stream.result()]
    assert run.kept is not None
    return Simulated(_total(tallies), run.kept)


def largest_array(pipeline: Pipeline) -> int:
    """The values in it, of all that one block computes. Candidates or a count's rounds may far outnumber the lists."""

    def sizes(program: Jaxpr) -> Iterator[int]:
        for step in program.eqns:
            yield from (getattr(result.aval, "size", 0) for result in step.outvars)
            for inner in jaxprs_in_params(step.params):
                yield from sizes(inner)

    return max(sizes(_elect.trace(pipeline, jax.eval_shape(sampling.seeded, 0)).jaxpr.jaxpr))


def merge(parts: Sequence[Simulated]) -> Simulated:
    """The result of consecutive ranges of blocks, as if they had been run together."""
    kept = jax.tree.map(lambda *columns: np.concatenate(columns, axis=1), *(part.kept for part in parts))
    return Simulated(_total([part.tally for part in parts]), kept)


def _total(tallies: Sequence[Tally]) -> Tally:
    return reduce(partial(jax.tree.map, operator.add), tallies)


class _Run:
    """Hands out calls of the kernel to the streams, as each becomes free."""

    def __init__(self, pipeline: Pipeline, seed: int, draws: int, blocks: range, lanes: int) -> None:
        self.pipeline, self.seed, self.lanes = pipeline, np.uint32(seed), lanes
        self.end = np.int32(min(draws, blocks.stop * pipeline.block))
        self.stored_blocks = min(-(-STORED_DRAWS // pipeline.block), blocks.stop)
        self.start = blocks.start
        self.calls = self._plan(blocks)
        self.kept: Record | None = None
        self.done = 0
        self.lock, self.stopped = threading.Lock(), threading.Event()
        arrays, structure = jax.tree.flatten(pipeline)
        self.signature = (
            structure,
            tuple(jax.ShapeDtypeStruct(np.shape(one), jnp.result_type(one)) for one in arrays),
        )

    def stream(self, device: Any) -> list[Tally]:
        with _compiling(self.signature):
            kernel, empty = _compile(self.signature, device, self.lanes)
        with self.lock:
            self.kept = self.kept or self._room_for(empty.last)
        pipeline = jax.device_put(self.pipeline, device)
        state, tallies, unsummed = empty, [], 0
        while call := self._next_call():
            first, steps = call
            state = kernel(pipeline, state, self.seed, np.int32(first), np.int32(steps), self.end)
            jax.block_until_ready(state.last.seats)
            if first < self.stored_blocks:
                self._keep(first, state.last)
            self.done += steps * self.lanes
            if (unsummed := unsummed + steps) > MOST_BLOCKS_UNSUMMED:
                tallies.append(_sum_over_draws(state.tally))
                state, unsummed = empty, 0
        return [*tallies, _sum_over_draws(state.tally)]

    def _plan(self, blocks: range) -> Iterator[tuple[int, int]]:
        most = max(CALL_VALUES // (self.pipeline.candidacies * self.pipeline.block), 1)
        first = blocks.start
        while first < blocks.stop:
            # A call gives back only its last step's draws, so those that are stored take a call each.
            steps = 1 if first < self.stored_blocks else min(most, -(-(blocks.stop - first) // self.lanes))
            yield first, steps
            first += steps * self.lanes

    def _next_call(self) -> tuple[int, int] | None:
        with self.lock:
            return None if self.stopped.is_set() else next(self.calls, None)

    def _room_for(self, last: Record) -> Record:
        block, values = self.pipeline.block, STORED_SHARES if self.pipeline.keeps_shares else KEPT_VOTES
        with_votes = -(-max(values // self.pipeline.candidacies, KEPT_VOTES_FLOOR) // block)

        def room(part: Any, dtype: Any = None, blocks: int = self.stored_blocks) -> Any:
            columns = max(min(blocks, self.stored_blocks) - self.start, 0) * block
            return np.empty((part.shape[1], columns), dtype or part.dtype)

        return Record(
            room(last.shares),
            room(last.seats, np.int16),
            room(last.winners, np.min_scalar_type(-last.shares.shape[1] - 1)),
            *jax.tree.map(partial(room, blocks=with_votes), (last.votes, last.deciding)),
        )

    def _keep(self, first: int, last: Record) -> None:
        block = self.pipeline.block
        for whole, part in zip(jax.tree.leaves(self.kept), jax.tree.leaves(last), strict=True):
            if starts := range((first - self.start) * block, whole.shape[1], block):
                for start, lane in zip(starts, np.asarray(part), strict=False):
                    whole[:, start : start + block] = lane


def _sum_over_draws(tally: Tally) -> Tally:
    return Tally(
        np.asarray(tally.histogram).sum(axis=0, dtype=np.int64),
        jax.tree.map(lambda sums: np.asarray(sums).sum(axis=(0, -1), dtype=np.int64), tally.events),
        np.asarray(tally.coalitions).sum(axis=0, dtype=np.int64),
    )


def _step(pipeline: Pipeline, key: PRNGKeyArray, end: Any, tally: Tally, block: Any) -> State:
    events, record = _elect(pipeline, jax.random.fold_in(key, block))
    wanted = block * pipeline.block + np.arange(pipeline.block, dtype=np.int32) < end
    return State(pipeline.observer.add(tally, record.seats, events, wanted), record)


def _advance(pipeline: Pipeline, state: State, seed: Any, first: Any, steps: Any, end: Any) -> State:
    """Each step runs one block in each lane. The state's leading axis is the lane."""
    lanes = len(state.tally.histogram)
    step = partial(_step, pipeline, sampling.seeded(seed), end)
    if lanes > 1:
        starts = first + np.arange(lanes, dtype=np.int32)
        return lax.fori_loop(
            0, steps, lambda i, state: jax.vmap(step)(state.tally, starts + i * lanes), state
        )
    # Under vmap a conditional runs both of its branches, which one lane need not pay for.
    state = jax.tree.map(lambda lane: lane[0], state)
    state = lax.fori_loop(0, steps, lambda i, state: step(state.tally, first + i), state)
    return jax.tree.map(lambda lane: lane[None], state)


# Traced once, both to learn the shapes of the state and for the kernel itself.
_elect = jax.jit(Pipeline.elect)


@lru_cache(maxsize=32)
def _compiling(signature: Any) -> threading.Lock:
    """Whoever wants a kernel that is being compiled waits for it."""
    return threading.Lock()


# A kernel takes hundreds of memory maps, and Linux allows a process 65,530.
@lru_cache(maxsize=32)
def _compile(signature: Any, device: Any, lanes: int) -> tuple[Any, State]:
    structure, shapes = signature
    pipeline = jax.tree.unflatten(structure, shapes)
    number = np.int32(0)
    with jax.default_device(device):
        events, record = _elect.eval_shape(pipeline, jax.eval_shape(sampling.seeded, 0))
        empty = jax.tree.map(
            lambda part: np.zeros((lanes, *part.shape), part.dtype),
            State(pipeline.observer.empty(events), record),
        )
        # JAX keeps a function's kernels for as long as the function lives, so each gets one of its own.
        lowered = jax.jit(partial(_advance), donate_argnums=1).lower(
            pipeline, empty, np.uint32(0), number, number, number
        )
    return lowered.compile(compiler_options(device)), empty
