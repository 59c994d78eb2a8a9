"""A forest of regression trees on the indicators of a categorical outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.devices import map_in_threads
from seatcast.engine.arrays.shapes import Bool, Float, Int, Num
from seatcast.engine.opinion.survey.trees import growth
from seatcast.engine.opinion.survey.trees.growth import Splits
from seatcast.engine.opinion.survey.trees.leaf_index import LeafIndex, index_leaves

BAGGED_ROWS_AT_ONCE = 100_000
COUNTS_AT_ONCE = 30_000_000
# Nodes × classes × levels. With thousands of levels, nodes stop splitting sooner rather than fill the memory.
MOST_COUNTS_A_TREE = 100_000_000


@dataclass(frozen=True)
class Bagging:
    trees: int
    fraction: float
    """The share of the rows that each tree gets."""
    node_size: float
    """A node of this many rows, or fewer, is not split."""
    replace: bool = False


@dataclass(frozen=True, eq=False)
class Ensemble:
    splits: Splits
    codes: Int[np.ndarray, "row column"]
    """The training rows."""
    outcome: Int[np.ndarray, "row"]
    batches: list[list[growth.Layer]]
    left_out: Bool[np.ndarray, "row tree"]
    """Whether the row is out of the tree's bag."""
    leaf_index: LeafIndex
    counts: Float[np.ndarray, "leaf category"]

    @property
    def trees(self) -> int:
        return self.left_out.shape[1]

    @cached_property
    def shares(self) -> Float[np.ndarray, "leaf category"]:
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    def predict(self, codes: Int[np.ndarray, "row column"]) -> Float[np.ndarray, "row category"]:
        return self.leaf_index.add_up(self.shares, codes) / self.trees

    def out_of_bag_leaves(self) -> Iterator[tuple[slice, Int[np.ndarray, "row tree"]]]:
        """Blocks of training rows with their leaves. In the bag, the leaf is one past the forest's last."""
        for rows, trees, leaves in self.leaf_index.leaves(self.codes):
            yield rows, leaves + ~self.left_out[rows, trees] * (len(self.counts) - leaves)

    def out_of_bag_totals(self) -> Float[np.ndarray, "row category"]:
        """The sum of the predictions of the trees that never saw the row."""
        shares = np.pad(self.shares, ((0, 1), (0, 0)))
        totals = np.zeros((len(self.codes), shares.shape[1]))
        for rows, leaves in self.out_of_bag_leaves():
            totals[rows] += shares.take(leaves.T, axis=0).sum(axis=0)
        return totals


def grow_ensemble(
    rng: np.random.Generator,
    splits: Splits,
    codes: Int[np.ndarray, "*imputation row column"],
    outcome: Int[np.ndarray, "row"],
    classes: int,
    bagging: Bagging,
    weights: Num[np.ndarray, "row"] | None = None,
    progress: Progress = no_progress,
) -> Ensemble:
    """Rows enter a tree's bag with probability proportional to `weights`; within the bag they count alike.

    Several imputations of the table take turns.
    """
    versions = codes.reshape(-1, *codes.shape[-2:])
    codes, trainings = versions[0], [growth.prepare(splits, table, outcome, classes) for table in versions]
    weights = np.ones(len(codes)) if weights is None else weights
    bag_size = int(np.clip(round(bagging.fraction * len(codes)), 1, np.count_nonzero(weights)))
    counts_a_row = classes * splits.starts[-1]
    node_size = max(bagging.node_size, bag_size * counts_a_row / MOST_COUNTS_A_TREE, 1)
    rows_at_once = min(BAGGED_ROWS_AT_ONCE, COUNTS_AT_ONCE * node_size / counts_a_row)
    step = max(min(int(rows_at_once / bag_size), bagging.trees // len(versions)), 1)
    left_out = np.ones((len(codes), bagging.trees), bool)

    def grow_batch(task: tuple[int, np.random.Generator]) -> list[growth.Layer]:
        first, stream = task
        trees = np.arange(first, min(first + step, bagging.trees))
        bags = _draw_bags(stream, weights, (len(trees), bag_size), bagging.replace)
        left_out[bags, trees[:, None]] = False
        return growth.grow(stream, trainings[first // step % len(trainings)], bags, node_size)

    firsts = range(0, bagging.trees, step)
    batches = map_in_threads(grow_batch, list(zip(firsts, rng.spawn(len(firsts)), strict=True)), progress)
    return Ensemble(splits, codes, outcome, batches, left_out, *index_leaves(splits, batches))


def _draw_bags(
    rng: np.random.Generator, weights: np.ndarray, shape: tuple[int, int], replace: bool
) -> np.ndarray:
    if replace:
        return rng.choice(len(weights), shape, p=weights / weights.sum())
    # The rows whose exponential clocks ring first are a weighted sample without replacement.
    pace = np.maximum(weights / weights.max(), 1e-30).astype(np.float32)
    clocks = rng.standard_exponential((shape[0], len(weights)), np.float32) / pace
    return np.argpartition(clocks, shape[1] - 1, axis=1)[:, : shape[1]]
