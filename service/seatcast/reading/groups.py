"""Rows that belong together, such as those of one district or one poll."""

from typing import Any

import numpy as np

from seatcast.reading.columns import Column
from seatcast.reading.table import Table


def first_alike(*keys: np.ndarray) -> np.ndarray:
    """For each row, the place of the first row with the same keys."""
    first = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes = numbered(key)[1] if key.dtype == object else np.unique(key, return_inverse=True)[1]
        _, places, alike = np.unique(first * len(key) + codes, return_index=True, return_inverse=True)
        first = places[alike]
    return first


def best_alike(group: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each row, the row of its group that comes first in `order`."""
    return order[first_alike(group[order])][np.argsort(order)]


def numbered(values: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The distinct values in the order in which they come, and each value's place among them."""
    seen: dict[Any, int] = {}
    codes = np.fromiter((seen.setdefault(value, len(seen)) for value in values.tolist()), int, len(values))
    return list(seen), codes


def count_alike(*keys: np.ndarray) -> int:
    """How many groups the keys make."""
    first = first_alike(*keys)
    return int(np.count_nonzero(first == np.arange(len(first))))


def constant_within(first: np.ndarray, column: Column) -> bool:
    """Whether the rows of each group, where they say anything, say the same."""
    filled = column.filled()
    return count_alike(first[filled]) == count_alike(first[filled], column.codes[filled])


def fault_repeats(
    table: Table, first: np.ndarray, column: Column, fix: str, allowed: np.ndarray | bool = False
) -> None:
    repeated = (first != np.arange(len(table))) & np.logical_not(allowed)
    table.fault(
        repeated,
        column,
        lambda row: f"{table.quote(row, column)} is in row {table.numbers[first[row]]} too. {fix}",
    )


def sound_groups(table: Table, first: np.ndarray, whole: str) -> np.ndarray:
    """The rows to keep. What is left of a district or poll without one of its rows would mislead, so it goes too."""
    table.settle()
    spoilt = np.isin(first, first[table.bad])
    if table.bad.any() and (spoilt.all() or not table.options.skip_bad_rows):
        raise table.refusal(can_skip=not spoilt.all())
    table.fault(spoilt, None, f"Another row of this {whole} has a fault.")
    return table.sound_rows()
