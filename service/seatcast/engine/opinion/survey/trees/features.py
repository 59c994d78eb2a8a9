"""The yes-or-no questions that a tree may ask of a row."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

MOST_THRESHOLDS = 2048


@dataclass(frozen=True, eq=False)
class Feature:
    """A function of one column of codes: a trait itself, or what is known of each area."""

    name: str
    column: int
    values: np.ndarray
    """By the column's level: a category, or a rank if `ordered`. Both count from zero."""
    ordered: bool = False


def categorical(name: str, column: int, levels: int) -> Feature:
    return Feature(name, column, np.arange(levels))


def numeric(name: str, column: int, values: np.ndarray, thresholds: int = MOST_THRESHOLDS) -> Feature:
    """A number for each level. Beyond `thresholds`, neighbouring values share a rank."""
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) > thresholds + 1:
        ranks = ranks * (thresholds + 1) // len(distinct)
    return Feature(name, column, ranks, ordered=True)


class Questions:
    """Question `q` asks whether feature `feature[q]` lies between `low[q]` and `high[q]`.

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

    def values(self, codes: np.ndarray) -> np.ndarray:
        """By row and feature."""
        return np.stack([f.values.astype(np.int16)[codes[:, f.column]] for f in self.features], axis=1)

    def slots(self, codes: np.ndarray) -> np.ndarray:
        """By row and column: the level's place in a histogram of all columns side by side."""
        return np.ascontiguousarray(codes[:, self.columns] + self.starts[:-1])

    def count_yes(self, histograms: np.ndarray) -> np.ndarray:
        """From counts by level (the last axis) to counts by question."""
        flat = histograms.reshape(-1, histograms.shape[-1])
        counts = np.empty((len(flat), len(self.feature)), np.float32)
        counts[:, : self.plain] = flat[:, : self.plain]
        for levels, questions, yes in self._sums:
            np.matmul(flat[:, levels], yes, out=counts[:, questions])
        return counts.reshape(*histograms.shape[:-1], -1)

    @cached_property
    def levels_kept(self) -> np.ndarray:
        """By question and answer (no, yes): the levels that remain possible, as packed bits."""
        kept = np.ones((len(self.feature), 2, self.starts[-1]), bool)
        for index, feature in enumerate(self.features):
            asked = np.flatnonzero(self.feature == index)
            yes = (self.low[asked, None] <= feature.values) & (feature.values <= self.high[asked, None])
            kept[asked, :, self.levels_of(feature.column)] = np.stack([~yes, yes], axis=1)
        return np.packbits(kept, axis=2)

    def levels_of(self, column: int) -> slice:
        place = self.columns.tolist().index(column)
        return slice(*self.starts[place : place + 2])

    def apart(self) -> "Questions":
        """The same questions, put to a table of `values`, in which each feature can be changed alone."""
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
        """For each run of questions on one column: which of its levels answer yes."""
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
