"""Numbering the combinations in columns of integer codes."""

from collections.abc import Iterable

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int, Num, Shaped


def distinct_rows(columns: Iterable[Shaped[np.ndarray, "row"]]) -> Int[np.ndarray, "row"]:
    """The rank of each row's combination of codes among those that occur."""
    key, size = np.zeros(1, np.int64), 1
    for codes in columns:
        width = int(codes.max(initial=0)) + 2
        if size * width >= 2**62:
            key = np.unique(key, return_inverse=True)[1]
            size = len(key)
        key, size = key * width + (codes + 1), size * width
    if size <= 8 * len(key):
        # Counting beats sorting while the combinations are few.
        return (np.cumsum(np.bincount(key, minlength=size) > 0) - 1)[key]
    return np.unique(key, return_inverse=True)[1]


def example_rows(ranks: Int[np.ndarray, "row"]) -> Int[np.ndarray, "rank"]:
    """For each rank from `distinct_rows`, one row that has it."""
    example = np.empty(ranks.max(initial=-1) + 1, np.intp)
    example[ranks] = np.arange(len(ranks))
    return example


def group_means(
    values: Shaped[np.ndarray, "row"], group: Int[np.ndarray, "row"], weight: Shaped[np.ndarray, "row"]
) -> Float[np.ndarray, "row"]:
    """For each row, the weighted mean of its group; zero where that has no weight."""
    return (np.bincount(group, values * weight) / (np.bincount(group, weight) + 1e-24))[group]


def sum_by(
    values: Num[np.ndarray, "row *rest"], *groupings: tuple[Int[np.ndarray, "row"], int]
) -> Num[np.ndarray, "..."]:
    """A table of sums, with an axis for each grouping: the rows' groups, and how many groups there are."""
    groups, sizes = zip(*groupings, strict=True)
    sums = np.zeros((*sizes, *values.shape[1:]), values.dtype)
    np.add.at(sums, groups, values)
    return sums
