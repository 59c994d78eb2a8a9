"""The simulations of one fit. Parameters are points in the unit cube, on which the prior is uniform."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seatcast.engine.geography.spatial.statistics import distance, features

# Points drawn for each one wanted, of which those outside the cube are dropped.
MOST_TRIES = 256
# Whole vectors of statistics grow with the districts, so no more than this many are held.
MOST_AT_ONCE = 4096
# One simulation's distance is partly luck, so this many of the best are each run this many times more.
FINALISTS, RERUNS = 16, 16


@dataclass(frozen=True)
class Proposal:
    centre: np.ndarray
    covariance: np.ndarray
    drawn: int
    """Those that fell outside the cube included."""


class Search:
    def __init__(
        self,
        simulate: Callable[[np.ndarray], np.ndarray],
        observed: np.ndarray,
        parties: int,
        dimensions: int,
        seed: int,
    ) -> None:
        """`simulate` gives a vector of statistics for each point, and `observed` is the real result's."""
        self.simulate, self.observed, self.parties = simulate, observed, parties
        self.rng = np.random.default_rng(seed)
        self.points = np.empty((0, dimensions))
        self.distances = np.empty(0)
        self.target = features(observed[None], parties)[0]
        self.features = np.empty((0, len(self.target)))
        self.explored = 0
        """The first this many points come from the prior."""
        self.proposals: list[Proposal] = []

    def explore(self, count: int) -> None:
        """Try points from the prior. Every method begins with this."""
        self.explored += count
        self._try(self.rng.random((count, self.points.shape[1])))

    def exploit(self, centres: np.ndarray, covariance: np.ndarray, count: int) -> None:
        """Try points from Gaussians around `centres`, drawn again where they fall outside the cube."""
        wanted, found = max(count // len(centres), 1), []
        for centre in centres:
            inside, drawn = self.points[:0], 0
            while len(inside) < wanted and drawn < MOST_TRIES * wanted:
                points = self.rng.multivariate_normal(centre, covariance, wanted, method="cholesky")
                fits = np.flatnonzero(((points > 0) & (points < 1)).all(1))[: wanted - len(inside)]
                inside = np.concatenate([inside, points[fits]])
                drawn += fits[-1] + 1 if len(inside) == wanted else wanted
            self.proposals.append(Proposal(centre, covariance, int(drawn)))
            found.append(inside)
        self._try(np.concatenate(found))

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """The prior's density over that of all proposals together. The prior is among them, which bounds it."""
        from scipy.stats import multivariate_normal

        points = self.points[rows]
        density = (
            one.drawn * multivariate_normal.pdf(points, one.centre, one.covariance) for one in self.proposals
        )
        return 1 / sum(density, np.full(len(rows), float(self.explored)))

    def closest(self, count: int, start: int = 0) -> np.ndarray:
        """The rows, from `start` on, of the points that came nearest to the result."""
        return start + np.argsort(self.distances[start:], kind="stable")[:count]

    def best_of(self, points: np.ndarray) -> np.ndarray:
        """The one among the first few points whose simulations come nearest on average."""
        finalists = points[:FINALISTS]
        reruns = self.distance(self.simulate(finalists.repeat(RERUNS, axis=0)))
        return finalists[reruns.reshape(-1, RERUNS).mean(1).argmin()]

    def distance(self, statistics: np.ndarray) -> np.ndarray:
        return distance(statistics, self.observed, self.parties)

    def _try(self, points: np.ndarray) -> None:
        self.points = np.concatenate([self.points, points])
        for start in range(0, len(points), MOST_AT_ONCE):
            statistics = self.simulate(points[start : start + MOST_AT_ONCE])
            self.distances = np.concatenate([self.distances, self.distance(statistics)])
            self.features = np.concatenate([self.features, features(statistics, self.parties)])
