"""How well a distribution foretold a number y. With X and X′ drawn from it independently:

CRPS = E|X − y| − E|X − X′| / 2
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.estimates import estimate_rows
from seatcast.engine.arrays.shapes import Num

# Stored shares are float32, so a share that is certain can miss itself by this much.
ROUNDING = 1e-4
Support = Num[np.ndarray, "value"]


@dataclass(frozen=True)
class Miss:
    id: str
    actual: float
    mean: float
    low: float
    high: float
    crps: float
    """The continuous ranked probability score: the absolute error of the whole distribution."""
    covered: bool
    """Whether the central 90% held the result."""
    quantile: float
    """The probability that was given to a lower result, and half of that given to this one."""


@dataclass(frozen=True)
class Accuracy:
    mae: float
    """The mean absolute error of the forecast's means."""
    crps: float
    coverage: float
    """The share of results inside their central 90% intervals."""


def miss_of_draws(name: str, draws: Num[np.ndarray, "draw"], actual: float) -> Miss:
    estimate = estimate_rows(draws[None])[0]
    values, probabilities = np.sort(draws).astype(float), np.full(len(draws), 1 / len(draws))
    return miss(name, values, probabilities, (estimate.low, estimate.high), actual)


def miss(
    name: str, values: Support, probabilities: Support, interval: tuple[float, float], actual: float
) -> Miss:
    """Score a distribution over rising `values`."""
    middle = probabilities.cumsum() - probabilities / 2
    half_spread = (probabilities * (2 * middle - 1) * values).sum()
    return Miss(
        id=name,
        actual=actual,
        mean=float((probabilities * values).sum()),
        low=interval[0],
        high=interval[1],
        crps=max(float((probabilities * np.abs(values - actual)).sum() - half_spread), 0),
        covered=interval[0] - ROUNDING <= actual <= interval[1] + ROUNDING,
        quantile=float((probabilities * (1 + np.sign(actual - values))).sum() / 2),
    )


def accuracy(misses: Sequence[Miss]) -> Accuracy:
    table = [(abs(miss.mean - miss.actual), miss.crps, miss.covered) for miss in misses]
    return Accuracy(*np.mean(table, axis=0).tolist())
