"""Growing a batch of trees together, one depth at a time, from their features' candidate splits.

Each node holds a histogram of its rows by class and level, from which every split's gain follows without
sorting. Only the smaller child is counted: its sibling is what remains of the parent.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int, Num

MOST_THRESHOLDS = 2048
MOST_DEPTH = 200
# Gains are worked out this many at a time, so that they stay in the processor's cache.
GAINS_AT_ONCE = 100_000
TIE_BREAK = 1e-4


@dataclass(frozen=True, eq=False)
class Feature:
    """A function of one column of codes: a trait itself, or what is known of each area."""

    name: str
    column: int
    values: Int[np.ndarray, "level"]
    """A category, or a rank if `ordered`. Both count from zero."""
    ordered: bool = False


def categorical(name: str, column: int, levels: int) -> Feature:
    return Feature(name, column, np.arange(levels))


def numeric(
    name: str, column: int, values: Num[np.ndarray, "level"], thresholds: int = MOST_THRESHOLDS
) -> Feature:
    """A number for each level. Beyond `thresholds`, neighbouring values share a rank."""
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) > thresholds + 1:
        ranks = ranks * (thresholds + 1) // len(distinct)
    return Feature(name, column, ranks, ordered=True)


class Splits:
    """Split `q` asks whether feature `feature[q]` lies between `low[q]` and `high[q]`.

    A category is asked one level at a time, as its one-hot columns would be, and a rank by thresholds.
    """

    def __init__(self, features: Sequence[Feature]) -> None:
        # A column's own levels come first, because their counts need no adding up.
        plain = {f.column: f for f in reversed(features) if _is_plain(f)}
        own = sorted(plain.values(), key=lambda f: f.column)
        self.features = (*own, *(f for f in features if f not in own))
        sizes = {f.column: len(f.values) for f in self.features}
        self.columns = np.array(list(sizes), int)
        self.starts = np.cumsum([0, *sizes.values()])
        self.plain = int(self.starts[len(own)])
        asked = [
            (index, 0 if f.ordered else value, value)
            for index, f in enumerate(self.features)
            for value in range(f.values.max() + (not f.ordered))
        ]
        self.feature, self.low, self.high = np.array(asked, np.int32).reshape(-1, 3).T

    def values(self, codes: Int[np.ndarray, "row column"]) -> Int[np.ndarray, "row feature"]:
        return np.stack([f.values.astype(np.int16)[codes[:, f.column]] for f in self.features], axis=1)

    def slots(self, codes: Int[np.ndarray, "row _"]) -> Int[np.ndarray, "row column"]:
        """The level's place in a histogram of all columns side by side."""
        return np.ascontiguousarray(codes[:, self.columns] + self.starts[:-1])

    def count_yes(self, histograms: Float[np.ndarray, "*batch level"]) -> Float[np.ndarray, "*batch split"]:
        """From counts by level (the last axis) to counts by split."""
        flat = histograms.reshape(-1, histograms.shape[-1])
        counts = np.empty((len(flat), len(self.feature)), np.float32)
        counts[:, : self.plain] = flat[:, : self.plain]
        for levels, splits, yes in self._sums:
            np.matmul(flat[:, levels], yes, out=counts[:, splits])
        return counts.reshape(*histograms.shape[:-1], -1)

    @cached_property
    def levels_kept(self) -> Int[np.ndarray, "split 2 byte"]:
        """After a no and after a yes: the levels that remain possible, as packed bits."""
        kept = np.ones((len(self.feature), 2, self.starts[-1]), bool)
        for index, feature in enumerate(self.features):
            asked = np.flatnonzero(self.feature == index)
            yes = (self.low[asked, None] <= feature.values) & (feature.values <= self.high[asked, None])
            kept[asked, :, self.levels_of(feature.column)] = np.stack([~yes, yes], axis=1)
        return np.packbits(kept, axis=2)

    def levels_of(self, column: int) -> slice:
        place = self.columns.tolist().index(column)
        return slice(*self.starts[place : place + 2])

    def apart(self) -> "Splits":
        """The same splits, for a table of `values`, in which each feature can be changed alone."""
        apart = copy.copy(self)
        vars(apart).pop("levels_kept", None)
        apart.features = tuple(
            Feature(f.name, index, np.arange(f.values.max() + 1), f.ordered)
            for index, f in enumerate(self.features)
        )
        apart.columns = np.arange(len(self.features))
        apart.starts = np.cumsum([0, *(len(f.values) for f in apart.features)])
        return apart

    @cached_property
    def _sums(self) -> list[tuple[slice, slice, np.ndarray]]:
        """For each run of splits on one column: which of its levels answer yes."""
        column = np.array([f.column for f in self.features])[self.feature]
        edges = self.plain + np.flatnonzero(np.diff(column[self.plain :], prepend=-1, append=-1))
        sums = []
        for first, end in pairwise(edges):
            run = slice(first, end)
            values = np.stack([self.features[index].values for index in self.feature[run]], axis=1)
            yes = (self.low[run] <= values) & (values <= self.high[run])
            sums.append((self.levels_of(column[first]), run, yes.astype(np.float32)))
        return sums


def _is_plain(feature: Feature) -> bool:
    return not feature.ordered and np.array_equal(feature.values, np.arange(len(feature.values)))


class BinnedRows(NamedTuple):
    splits: Splits
    values: Int[np.ndarray, "row feature"]
    slots: Int[np.ndarray, "row column"]
    """The place in a histogram by class and level."""
    classes: int


class Layer(NamedTuple):
    """The nodes at one depth. The next layer holds a "no" and then a "yes" child for each that is split."""

    tree: Int[np.ndarray, "node"]
    split: Int[np.ndarray, "node"]
    """-1 at a leaf."""
    counts: Float[np.ndarray, "node category"]


def prepare(
    splits: Splits, codes: Int[np.ndarray, "row column"], outcome: Int[np.ndarray, "row"], classes: int
) -> BinnedRows:
    slots = splits.slots(codes) + outcome.astype(np.intp)[:, None] * splits.starts[-1]
    return BinnedRows(splits, splits.values(codes), slots, classes)


def grow(
    rng: np.random.Generator, training: BinnedRows, bags: Int[np.ndarray, "tree row"], node_size: float
) -> list[Layer]:
    """Grow a tree on each row of `bags`, splitting every mixed node of more than `node_size` rows."""
    splits = training.splits
    trees, bag_size = bags.shape
    tree, row, node = np.arange(trees), bags.ravel(), np.arange(trees).repeat(bag_size)
    histograms = _count(training, row, node, trees)
    layers = []
    for depth in range(MOST_DEPTH + 1):
        counts = histograms[:, :, : splits.starts[1]].sum(axis=2)
        sizes = counts.sum(axis=1)
        split, said_yes = np.full(len(sizes), -1), np.zeros(len(sizes))
        if depth < MOST_DEPTH:
            mixed = np.flatnonzero((sizes > node_size) & (counts.max(axis=1) < sizes))
            split[mixed], said_yes[mixed] = _best_splits(rng, splits, histograms, counts, mixed)
        divided = split >= 0
        layers.append(Layer(tree, split, counts))
        if not divided.any():
            break

        if not divided.all():
            stays = np.flatnonzero(divided[node])
            row, node = row[stays], (divided.cumsum() - 1).take(node[stays])
        yes = _answer(training, split[divided], row, node)
        yes_is_smaller = (2 * said_yes < sizes)[divided]
        few = np.flatnonzero(yes == yes_is_smaller[node])
        smaller = _count(training, row[few], node[few], len(yes_is_smaller))
        histograms = _children(histograms[divided], smaller, yes_is_smaller)
        tree, node = tree[divided].repeat(2), 2 * node + yes
    return layers


def _count(training: BinnedRows, row: np.ndarray, node: np.ndarray, nodes: int) -> np.ndarray:
    """Histograms by node, class and level."""
    width = training.classes * training.splits.starts[-1]
    places = training.slots.take(row, axis=0)
    places += (node * width)[:, None]
    counts = np.bincount(places.ravel(), minlength=nodes * width)
    return counts.astype(np.float32).reshape(nodes, training.classes, -1)


def _children(parents: np.ndarray, smaller: np.ndarray, yes_is_smaller: np.ndarray) -> np.ndarray:
    children = np.empty((2 * len(parents), *parents.shape[1:]), np.float32)
    place = 2 * np.arange(len(parents)) + yes_is_smaller
    children[place] = smaller
    children[place ^ 1] = parents - smaller
    return children


def _answer(training: BinnedRows, split: np.ndarray, row: np.ndarray, node: np.ndarray) -> np.ndarray:
    splits, values = training.splits, training.values
    low, span = splits.low[split], (splits.high - splits.low)[split]
    value = values.take(row * values.shape[1] + splits.feature[split].take(node))
    return (value - low.take(node)).view(np.uint32) <= span.view(np.uint32).take(node)


def _best_splits(
    rng: np.random.Generator, splits: Splits, histograms: np.ndarray, counts: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's split that most lowers the squared error (-1 if none does), and its count of yes."""
    best, said_yes = np.empty(len(nodes), np.intp), np.empty(len(nodes))
    classes, asked = counts.shape[1], len(splits.feature)
    step = max(GAINS_AT_ONCE // (asked * classes), 8)
    # Area predictors often cut a node alike, and the first listed must not take all the credit.
    jitter = 1 + TIE_BREAK * rng.random((2 * step, asked), np.float32)
    for start in range(0, len(nodes), step):
        chunk = nodes[start : start + step]
        by_class = np.ascontiguousarray(histograms[chunk].swapaxes(0, 1))
        by_class[0] = by_class.sum(axis=0)
        yes = splits.count_yes(by_class)
        size = counts[chunk].sum(axis=1, keepdims=True)
        excess = yes[1:]
        excess -= yes[0] * (counts[chunk, 1:] / size).T[:, :, None]
        gain = np.square(excess[0]) if classes == 2 else _squared_length(excess)
        balance = size - yes[0]
        balance *= yes[0]
        gain /= np.maximum(balance, 1, out=balance)
        gain *= jitter[rng.integers(step) :][: len(chunk)]
        winner = gain.argmax(axis=1)
        chosen = np.arange(len(chunk)), winner
        divides = (gain[chosen] > 0) & (yes[0][chosen] < size[:, 0])
        best[start : start + step] = np.where(divides, winner, -1)
        said_yes[start : start + step] = yes[0][chosen]
    return best, said_yes


def _squared_length(excess: np.ndarray) -> np.ndarray:
    """The sum of squares over all classes. The first, which is left out, balances the others."""
    return np.square(excess.sum(axis=0)) + np.einsum("cnq,cnq->nq", excess, excess)
