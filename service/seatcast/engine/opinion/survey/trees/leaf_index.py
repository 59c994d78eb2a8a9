"""Finding the leaves that rows fall in, without walking down the trees.

For each level of each column, a tree has a bit for every leaf that a row with that level can reach. The AND
of a row's bits over the columns leaves exactly one standing, and NumPy does that for many trees at a time.
The idea is that of QuickScorer (Lucchese et al., 2015).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from seatcast.engine.arrays.devices import map_in_threads
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.opinion.survey.trees.growth import Layer, Splits

# A tile of trees and a block of rows are sized for the processor's cache.
TILE_BYTES = 1024
BLOCK_BYTES = 400_000
MOST_JOINT_LEVELS = 256
ROWS_A_TASK = 8192


@dataclass(frozen=True, eq=False)
class LeafIndex:
    splits: Splits
    bits: Int[np.ndarray, "word level tree"]
    first_leaf: Int[np.ndarray, "tree"]
    """The number of its first leaf in the whole forest."""

    def subset(self, trees: Int[np.ndarray, "tree"]) -> "LeafIndex":
        return replace(self, bits=self.bits[:, :, trees], first_leaf=self.first_leaf[trees])

    def telling_apart(self, column: int, one: int, other: int) -> "LeafIndex":
        """The trees in which it can matter which of two levels a row has."""
        bits = self.bits[:, self.splits.levels_of(column)]
        return self.subset(np.flatnonzero((bits[:, one] != bits[:, other]).any(axis=0)))

    def leaves(
        self, codes: Int[np.ndarray, "row column"]
    ) -> Iterator[tuple[slice, slice, Int[np.ndarray, "block_row block_tree"]]]:
        """Blocks of rows and trees, each with its leaves."""
        words, _, trees = self.bits.shape
        tree_bytes = words * self.bits.itemsize
        tile = max(TILE_BYTES // tree_bytes, 1)
        groups = _join_columns(self.splits, len(codes))
        joint_levels = [
            np.ravel_multi_index(tuple(codes[:, c] for c in g), tuple(g.values())) for g in groups
        ]
        for first_tree in range(0, trees, tile):
            some = slice(first_tree, first_tree + tile)
            tables = [self._joint_bits(group, some) for group in groups]
            block = max(BLOCK_BYTES // (tables[0].shape[2] * max(tree_bytes, 8)), 16)
            for first_row in range(0, len(codes), block):
                rows = slice(first_row, first_row + block)
                standing = tables[0].take(joint_levels[0][rows], axis=1)
                for table, levels in zip(tables[1:], joint_levels[1:], strict=True):
                    standing &= table.take(levels[rows], axis=1)
                yield rows, some, self.first_leaf[some] + _position(standing)

    def add_up(
        self, by_leaf: Float[np.ndarray, "leaf figure"], codes: Int[np.ndarray, "row column"]
    ) -> Float[np.ndarray, "row figure"]:
        """The sum over trees of the figures of its leaves."""
        totals = np.zeros((len(codes), by_leaf.shape[1]))

        def add_part(first: int) -> None:
            part = slice(first, first + ROWS_A_TASK)
            for rows, _, leaves in self.leaves(codes[part]):
                totals[part][rows] += by_leaf.take(leaves.T, axis=0).sum(axis=0)

        map_in_threads(add_part, range(0, len(codes), ROWS_A_TASK))
        return totals

    def leaves_after_swaps(
        self, codes: Int[np.ndarray, "row column"], others: Int[np.ndarray, "row column"]
    ) -> Iterator[Int[np.ndarray, "row tree"]]:
        """For each column in turn: the leaves, if that column alone is taken from `others`."""

        def look_up(table: np.ndarray, column: int) -> np.ndarray:
            return self.bits[:, self.splits.levels_of(column)].take(table[:, column], axis=1)

        columns = self.splits.columns
        before = ~np.zeros_like(look_up(codes, columns[0]))
        after = [before]
        for column in columns[:0:-1]:
            after.append(after[-1] & look_up(codes, column))
        for column in columns:
            yield self.first_leaf + _position(before & after.pop() & look_up(others, column))
            before = before & look_up(codes, column)

    def _joint_bits(self, group: dict[int, int], trees: slice) -> np.ndarray:
        joint, *others = (self.bits[:, self.splits.levels_of(column), trees] for column in group)
        for bits in others:
            joint = (joint[:, :, None] & bits[:, None]).reshape(len(bits), -1, bits.shape[2])
        return np.ascontiguousarray(joint)


def index_leaves(
    splits: Splits, batches: Sequence[Sequence[Layer]]
) -> tuple[LeafIndex, Float[np.ndarray, "leaf category"]]:
    """The index of some batches of trees, and each leaf's counts by class."""
    leaves = [_list_leaves(splits, layers) for layers in batches]
    sizes = np.concatenate([np.bincount(tree) for tree, _, _ in leaves])
    first_leaf = sizes.cumsum() - sizes
    word = np.dtype(f"<u{next((size for size in (1, 2, 4) if sizes.max() <= 8 * size), 8)}")
    words, levels = -(-int(sizes.max()) // (8 * word.itemsize)), int(splits.starts[-1])
    bits = np.empty((words, levels, len(sizes)), word)
    edges = np.cumsum([0, *(len(layers[0].tree) for layers in batches)])
    for (first, end), (tree, kept, _) in zip(pairwise(edges), leaves, strict=True):
        place = np.arange(len(tree)) - (first_leaf[first:end] - first_leaf[first])[tree]
        padded = np.zeros((end - first, 8 * word.itemsize * words, kept.shape[1]), np.uint8)
        padded[tree, place] = kept
        reachable = np.unpackbits(np.ascontiguousarray(padded.transpose(2, 0, 1)), axis=0, count=levels)
        bits[:, :, first:end] = (
            np.packbits(reachable, axis=2, bitorder="little").view(word).transpose(2, 0, 1)
        )
    return LeafIndex(splits, bits, first_leaf), np.concatenate([counts for _, _, counts in leaves])


def _list_leaves(splits: Splits, layers: Sequence[Layer]) -> tuple[np.ndarray, ...]:
    """Tree after tree: each leaf's tree, the levels that can reach it, and its counts."""
    kept = np.full((len(layers[0].tree), splits.levels_kept.shape[2]), 0xFF, np.uint8)
    found = []
    for tree, split, counts in layers:
        leaf = split < 0
        found.append((tree[leaf], kept[leaf], counts[leaf]))
        kept = (kept[~leaf, None] & splits.levels_kept[split[~leaf]]).reshape(-1, kept.shape[1])
    columns = [np.concatenate(parts) for parts in zip(*found, strict=True)]
    order = columns[0].argsort(kind="stable")
    return tuple(column[order] for column in columns)


def _join_columns(splits: Splits, rows: int) -> list[dict[int, int]]:
    """Small columns, with their sizes, in groups that one look-up can serve."""
    most = min(MOST_JOINT_LEVELS, rows // 8)
    groups: list[dict[int, int]] = []
    for size, column in sorted(zip(np.diff(splits.starts), splits.columns, strict=True), reverse=True):
        roomy = (group for group in groups if len(group) < 8 and size * np.prod([*group.values()]) <= most)
        if (group := next(roomy, None)) is None:
            groups.append(group := {})
        group[column] = size
    return groups


def _position(standing: np.ndarray) -> np.ndarray:
    """Where the one set bit lies along the first axis, which holds the words."""
    if len(standing) == 1:
        return np.bitwise_count(standing[0] - 1)
    numbers = np.arange(len(standing), dtype=np.min_scalar_type(len(standing)))
    word = ((standing != 0) * numbers[:, None, None]).max(axis=0)
    return word * np.int32(64) + np.bitwise_count(np.bitwise_or.reduce(standing) - 1)
