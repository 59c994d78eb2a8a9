"""A kernel is compiled for exact shapes. Axes that are rounded up let one serve an election as it is edited."""

import numpy as np

from seatcast.engine.arrays.shapes import Shaped


def step_within(size: int) -> int:
    """The largest power of two that is no more than `size`, and at least 1."""
    return 1 << max(size.bit_length() - 1, 0)


def rounded_up(size: int, step: int) -> int:
    return -(-size // step) * step


def padded(values: Shaped[np.ndarray, "..."], step: int, fill: float = 0) -> Shaped[np.ndarray, "..."]:
    """With its last axis rounded up."""
    spare = -values.shape[-1] % step
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, spare)], constant_values=fill)
