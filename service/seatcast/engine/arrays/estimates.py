"""Draws summed up as a centre and a central 90% interval."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int, Num

QUANTILES = (0.5, 0.05, 0.95)
SINGLE_DIGITS = 7


@dataclass(frozen=True)
class Estimate:
    mean: float
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class SeatEstimate:
    mean: float
    median: int
    low: int
    high: int
    mode: int
    distribution: list[float]
    """Entry `c` is the probability of exactly `c` seats."""


def estimate_rows(draws: Num[np.ndarray, "row draw"]) -> list[Estimate]:
    return [Estimate(*row) for row in estimate_table(draws).tolist()]


def estimate_table(draws: Num[np.ndarray, "row draw"]) -> Float[np.ndarray, "row 4"]:
    """The fields of an `Estimate`."""
    # NumPy sorts with vector instructions, which beats the selection behind `quantile`.
    ordered = np.sort(draws, axis=-1)
    positions = np.rint(np.multiply(QUANTILES, draws.shape[-1] - 1)).astype(int)
    table = np.column_stack([draws.mean(axis=-1, dtype=np.float64), ordered[:, positions]])
    if draws.dtype != np.float32:
        return table
    # Further digits would be noise, and half of a document.
    scale = 10 ** (SINGLE_DIGITS - np.ceil(np.log10(np.abs(table).clip(1e-15, 10**SINGLE_DIGITS))))
    return np.rint(table * scale) / scale


def estimate_seats(histogram: Int[np.ndarray, "seats"]) -> SeatEstimate:
    draws = histogram.sum()
    median, low, high = np.searchsorted(histogram.cumsum(), np.multiply(QUANTILES, draws)).tolist()
    return SeatEstimate(
        mean=float(histogram @ np.arange(len(histogram)) / draws),
        median=median,
        low=low,
        high=high,
        mode=int(histogram.argmax()),
        distribution=(histogram / draws).tolist(),
    )
