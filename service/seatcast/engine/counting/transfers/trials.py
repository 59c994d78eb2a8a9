"""Counts outside the simulation, with no local noise: to weigh readings against, and to describe the forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.devices import compiled
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.counting.transfers.counter import TransferCounter
from seatcast.engine.counting.transfers.layout import Lineup, Settled
from seatcast.engine.counting.transfers.table import DIRECTIONS

BLOCK = 64
Side = Sequence[str]


@dataclass(frozen=True, eq=False)
class Trial:
    """The counter with these finalists, calls and later counts in place of those of the results."""

    lineup: Lineup
    counter: TransferCounter
    settled: Sequence[Settled]

    @cached_property
    def _still(self) -> TransferCounter:
        knowns, zero = self.lineup.knowns(self.settled), np.zeros((), np.float32)
        buckets = tuple(
            replace(one, known=known) for one, known in zip(self.counter.buckets, knowns, strict=True)
        )
        return replace(self.counter, buckets=buckets, local=zero, chance=zero)

    def run(
        self, lists: Float[np.ndarray, "candidacy given"], errors: Float[np.ndarray, "direction drawn"]
    ) -> tuple[Float[np.ndarray, "slot draw"], list[Any]]:
        """The votes of the deciding round, and by bucket the first draw's steps. One column stands for all."""
        draws = max(lists.shape[1], errors.shape[1])
        blocks = [
            compiled(_count)(
                self._still,
                np.uint32(start),
                *(
                    table.take(np.arange(start, start + BLOCK), 1, mode="clip").astype(np.float32)
                    for table in (errors, lists)
                ),
            )
            for start in range(0, draws, BLOCK)
        ]
        return np.concatenate([votes for votes, _ in blocks], axis=1)[:, :draws], jax.device_get(blocks[0][1])


def no_errors() -> Float[np.ndarray, "direction 1"]:
    return np.zeros((DIRECTIONS, 1))


def head_to_head(lineup: Lineup, sides: Sequence[Side]) -> dict[int, list[int]]:
    """By district in which all the sides stand: the strongest runner of each."""
    expected, found = lineup.ballot.districts.votes, {}
    for at, runners in enumerate(lineup.runners):
        strength = [(expected[runner.candidacy], runner.weight) for runner in runners]
        own = [
            [one for one, runner in enumerate(runners) if runner.name in side and strength[one][0]]
            for side in sides
        ]
        if all(own) and lineup.election.districts[at].seats == 1:
            found[at] = [max(ones, key=strength.__getitem__) for ones in own]
    return found


def between(lineup: Lineup, counter: TransferCounter, finalists: dict[int, list[int]]) -> Trial:
    """With these runners as the finalists, by district."""
    settled = [
        Settled(finalists=dict.fromkeys(finalists.get(at, ()), 0)) for at in range(len(lineup.runners))
    ]
    return Trial(lineup, counter, settled)


def _count(counter: TransferCounter, seed: Any, errors: Any, lists: Any) -> tuple[Any, list[Any]]:
    counts = counter.count_with(sampling.seeded(seed), errors, lists)
    votes = jax.numpy.concatenate([one.deciding.reshape(-1, BLOCK) for one in counts])
    return votes, [
        (one.first[..., 0], one.steps, one.finalists[..., 0], one.elected[..., 0]) for one in counts
    ]
