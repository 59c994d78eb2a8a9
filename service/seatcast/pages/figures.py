"""Chances, ranges and shares as they are printed."""

from seatcast.engine.arrays.estimates import Estimate, SeatEstimate
from seatcast.wording.language import _, number, percent

MOST_DIGITS = 6


def chance(probability: float) -> str:
    """A simulation proves nothing certain, so both ends are left open."""
    return (
        f"<{percent(1)}"
        if probability < 0.01
        else f">{percent(99)}"
        if probability > 0.99
        else percent(100 * probability)
    )


def span(estimate: Estimate | SeatEstimate, digits: int = 0) -> str:
    low, high = number(estimate.low, digits), number(estimate.high, digits)
    return low if low == high else _("{low} to {high}", low=low, high=high)


def short_span(estimate: Estimate | SeatEstimate, digits: int = 0) -> str:
    """For a table."""
    return "–".join(dict.fromkeys((number(estimate.low, digits), number(estimate.high, digits))))


def share(value: float, threshold: float | None = None, least_digits: int = 1) -> str:
    """With as many decimals as it takes not to round a share that fails up to the threshold."""
    digits = least_digits
    while threshold and value < threshold <= round(value, digits) and digits < MOST_DIGITS:
        digits += 1
    return percent(value, digits)
