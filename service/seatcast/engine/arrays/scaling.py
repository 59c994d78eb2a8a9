"""Scaling to margins, or iterative proportional fitting (Deming and Stephan, 1940).

Each margin in turn multiplies every entry by its level's target over its level's total:

    x ← x × target[level] / total[level]

Of all tables with these margins, the limit is the nearest to the first in Kullback-Leibler divergence, so it keeps
the odds ratios. `scale_shares` serves a dense table of shares, and `rake` rows with any number of margins.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, Num

Table = TypeVar("Table", np.ndarray, "Array")

LEAST_TOTAL = 1e-12
MOST_PASSES = 10_000
# Passes × cells × margins, for each set of rows that is raked together.
MOST_WORK = 2_000_000_000
SETTLED = 1e-7
MOST_CLIPS = 50
TINY = 1e-300


def scale_shares(shares: Table, target: Table, total: Callable[[Table], Table], rounds: int) -> Table:
    """Shares that add up to 1 over axis 1, and whose `total` nears `target`. For NumPy or JAX.

    `total` and `target` must broadcast against the shares. A fixed number of rounds can be compiled, and ends
    even where zeros put the target out of reach.
    """
    for _ in range(rounds):
        shares = shares * ((target + LEAST_TOTAL) / (total(shares) + LEAST_TOTAL)).astype(shares.dtype)
        shares /= shares.sum(axis=1, keepdims=True)
    return shares


@dataclass(frozen=True, eq=False)
class Margin:
    level: Int[np.ndarray, "row"]
    """The position among the targets, or -1 for none."""
    target: Float[np.ndarray, "level"]
    """On any scale."""
    area: Int[np.ndarray, "level"] | None = None
    """Given if the targets are shares of an area each rather than of the whole."""

    @property
    def scope(self) -> Int[np.ndarray, "level"]:
        return np.zeros(len(self.target), int) if self.area is None else self.area

    def shares(self, counts: Num[np.ndarray, "level"]) -> Float[np.ndarray, "level"]:
        """Counts by level as shares of their area, or of the whole."""
        return counts / (np.bincount(self.scope, counts) + TINY)[self.scope]

    def count(self, weights: Num[np.ndarray, "row"] | None = None) -> Num[np.ndarray, "level"]:
        return np.bincount(self.level + 1, weights, len(self.target) + 1)[1:]

    def has_target(self) -> Bool[np.ndarray, "row"]:
        return np.append(self.target > 0, False)[self.level]


@dataclass(frozen=True, eq=False)
class Raked:
    weights: Float[np.ndarray, "row"]
    """0 for one that is dropped. An area's add up to what its start weights did."""
    passes: int
    settled: bool


def rake(
    margins: Sequence[Margin],
    cap: float = np.inf,
    start: Float[np.ndarray, "row"] | None = None,
    area: Int[np.ndarray, "row"] | None = None,
    progress: Progress = no_progress,
) -> Raked:
    """No row's weight is multiplied by more than `cap` times the mean multiplier of its area.

    Rows whose level has no target are dropped. Levels without a row are too, and the others make up for them.
    """
    # Rows that agree on every margin get the same multiplier, so each such cell is raked once.
    cell = distinct_rows([*(() if area is None else (area,)), *(margin.level for margin in margins)])
    mass = np.bincount(cell, start).astype(float)
    example = example_rows(cell)
    margins = [Margin(margin.level[example], margin.target, margin.area) for margin in margins]
    home = np.zeros(len(mass), int) if area is None else area[example]

    kept = np.flatnonzero(np.logical_and.reduce([mass > 0, *(margin.has_target() for margin in margins)]))
    refill = np.bincount(home, mass)[home[kept]] / np.bincount(home[kept], mass[kept])[home[kept]]
    # Without a margin of the whole, areas are raked alone, and each stops as soon as it has settled.
    alone = all(margin.area is not None for margin in margins)
    parts = np.split(np.arange(len(kept)), np.flatnonzero(np.diff(home[kept])) + 1 if alone else [])

    multiplier, passes, settled = np.zeros(len(mass)), 0, True
    for done, part in enumerate(parts if len(kept) else ()):
        cells = kept[part]
        steps = [_within(margin, cells) for margin in margins]
        raked = _iterate(steps, mass[cells] * refill[part], home[cells] - home[cells[0]], cap)
        multiplier[cells] = raked.weights * refill[part]
        passes, settled = max(passes, raked.passes), settled and raked.settled
        progress((done + 1) / len(parts))
    return Raked(multiplier[cell] if start is None else multiplier[cell] * start, passes, settled)


def _within(margin: Margin, cells: np.ndarray) -> Margin:
    """The margin over the levels that these cells have, with its targets as shares."""
    present, level = np.unique(margin.level[cells], return_inverse=True)
    scope = np.unique(margin.scope[present], return_inverse=True)[1]
    target = margin.target[present]
    return Margin(level, target / np.bincount(scope, target)[scope], scope)


def _iterate(margins: Sequence[Margin], mass: np.ndarray, area: np.ndarray, cap: float) -> Raked:
    """The cells' multipliers."""
    totals = np.bincount(area, mass)
    most = int(np.clip(MOST_WORK // (len(mass) * max(len(margins), 1)), 50, MOST_PASSES))
    weights, limits = mass, cap * mass
    for passes in range(1, most + 1):
        before = weights
        for margin in margins:
            weights = weights * (margin.target / (margin.shares(margin.count(weights)) + TINY))[margin.level]
        weights = _scale_and_clip(weights, limits, area, totals)
        if (np.abs(weights - before) <= SETTLED * np.maximum(weights, mass)).all():
            return Raked(weights / mass, passes, True)
    return Raked(weights / mass, most, False)


def _scale_and_clip(
    weights: np.ndarray, limits: np.ndarray, area: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """Clipping and rescaling once would lift the clipped weights over the cap again, so only the rest rise."""
    weights = weights * (totals / (np.bincount(area, weights) + TINY))[area]
    clipped = np.zeros(len(weights), bool)
    for _ in range(MOST_CLIPS):
        over = weights > limits
        if not over.any():
            break
        clipped |= over
        free = np.where(clipped, 0, weights)
        room = np.maximum(totals - np.bincount(area, np.where(clipped, limits, 0)), 0)
        weights = np.where(clipped, limits, free / (np.bincount(area, free) + TINY)[area] * room[area])
    return weights
