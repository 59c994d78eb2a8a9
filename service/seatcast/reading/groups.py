"""Rows that belong together, such as those of one district or one poll."""

from collections.abc import Iterable

import numpy as np

from seatcast.reading.columns import Column
from seatcast.reading.table import Table


def first_alike(*keys: np.ndarray) -> np.ndarray:
    """For each row, the place of the first row with the same keys."""
    seen: dict[tuple[object, ...], int] = {}
    rows: Iterable[tuple[object, ...]] = zip(*(key.tolist() for key in keys), strict=True)
    return np.array([seen.setdefault(row, place) for place, row in enumerate(rows)], int)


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
    spoilt = np.isin(first, first[table.bad])
    if table.bad.any() and (spoilt.all() or not table.options.skip_bad_rows):
        raise table.refusal(can_skip=not spoilt.all())
    table.fault(spoilt, None, f"Another row of this {whole} has a fault.")
    return table.sound_rows()
