"""Mitra's summary of a table of votes, and the distance between two of them.

As a vector, for K parties and S districts: seats over S (K), the mean and the SD of each party's share (2K),
the mean and the SD of the winner's share (2), and the SD of the shares within each district, sorted (S).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float, Num


@dataclass(frozen=True)
class Statistics:
    """Shares are of the votes for the parties that the model places. Simulated figures are means."""

    seats: dict[str, float]
    """The districts in which each party comes first among these."""
    mean_percent: dict[str, float]
    """Each party's share, averaged over districts."""
    sd_percent: dict[str, float]
    winner_percent: float
    """The share of a district's winner, averaged over districts."""
    winner_sd_percent: float
    district_sd_percent: list[float]
    """The SD of the parties' shares within each district, in rising order."""


def summarise(tables: Num[np.ndarray, "draw district party"]) -> Float[np.ndarray, "draw statistic"]:
    """Empty districts count for nothing."""
    # NumPy is slow to reduce a short last axis, so the parties go first.
    votes = np.ascontiguousarray(np.moveaxis(tables, 2, 0), float)
    sizes = votes.sum(0)
    filled, shares = sizes > 0, votes / sizes.clip(1)
    count = filled.sum(-1).clip(1)

    def mean_and_sd(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = values.sum(-1) / count
        return mean, np.sqrt((filled * (values - mean[..., None]) ** 2).sum(-1) / (count - 1).clip(1))

    winner = votes.argmax(0)
    seats = [((winner == party) & filled).mean(-1) for party in range(len(votes))]
    within = np.sort(shares.std(0, ddof=min(len(votes) - 1, 1)), axis=-1)
    return np.vstack([*seats, *mean_and_sd(shares), *mean_and_sd(shares.max(0)), within.T]).T


def distance(
    vectors: Float[np.ndarray, "*draw statistic"], other: Float[np.ndarray, "... statistic"], parties: int
) -> Float[np.ndarray, "*draw"]:
    """The districts' values count together as much as any one of the others."""
    squares = (vectors - other) ** 2
    return np.sqrt(squares[..., : 3 * parties + 2].sum(-1) + squares[..., 3 * parties + 2 :].mean(-1))


def features(vectors: Float[np.ndarray, "draw statistic"], parties: int) -> Float[np.ndarray, "draw feature"]:
    """The statistics for a regression.

    Spreads grow as powers of the parameters, so they enter as logarithms. The parties' mean shares are all but
    fixed by their totals, so they are left out.
    """
    seats, _, sds, winner, winner_sd, within = _split(vectors, parties)
    spreads = np.hstack([sds, winner_sd, within.std(-1, keepdims=True)])
    return np.hstack([seats, winner, within.mean(-1, keepdims=True), np.log(spreads + 1e-5)])


def describe(vector: Float[np.ndarray, "statistic"], names: Sequence[str]) -> Statistics:
    seats, means, sds, winner, winner_sd, within = _split(vector, len(names))

    def by_party(values: np.ndarray) -> dict[str, float]:
        return dict(zip(names, values.tolist(), strict=True))

    return Statistics(
        seats=by_party((seats * len(within)).round(9)),
        mean_percent=by_party(100 * means),
        sd_percent=by_party(100 * sds),
        winner_percent=100 * winner.item(),
        winner_sd_percent=100 * winner_sd.item(),
        district_sd_percent=(100 * within).tolist(),
    )


def _split(vectors: np.ndarray, parties: int) -> list[np.ndarray]:
    return np.split(vectors, np.cumsum([parties, parties, parties, 1, 1]), axis=-1)
