"""A forest's prediction for each cell, its mean squared prediction error (Lu and Hardin, 2021), and Beta draws.

    error(x) = Σ_o c_o(x) e_o² / Σ_o c_o(x)

e_o is training row o's out-of-bag error, and c_o(x) counts the trees in which it is out of bag and shares a leaf with
x. Each leaf keeps both sums, so the exact value costs no more than the prediction.

The error of a 0 or 1 is close to the most variance that a Beta can have, so shapes near zero are the rule. Their
draws underflow unless they are made in log space.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.opinion.survey.trees.ensemble import Ensemble
from seatcast.engine.opinion.survey.trees.leaf_index import LeafIndex

LEAST_MEAN = 1e-5
MOST_VARIANCE = 0.999
"""As a share of mean × (1 − mean), which only a Beta of zero concentration reaches."""
MOST_CONCENTRATION = 1e6
# Smaller blocks suit the cache better, but leave threads waiting for the interpreter.
VALUES_AT_ONCE = 2**18
# Smaller values count for nothing, and arithmetic on subnormal numbers is slow.
LEAST_LOG = -30


class Prediction(NamedTuple):
    mean: Float[np.ndarray, "cell *choice"]
    error: Float[np.ndarray, "cell *choice"]
    """The mean squared error of `mean` as a guess at one person's 0 or 1."""


@dataclass(frozen=True, eq=False)
class OutOfBagForest:
    leaf_index: LeafIndex
    figures: Float[np.ndarray, "leaf 4"]
    """The prediction, the out-of-bag rows, their squared errors, and padding to 16 bytes."""
    overall_error: float

    def predict(self, cells: Int[np.ndarray, "cell column"]) -> Prediction:
        return self._conclude(self.leaf_index.add_up(self.figures, cells))

    def predict_through(
        self, cells: Int[np.ndarray, "cell column"], column: int, levels: int
    ) -> Iterator[Prediction]:
        """With `column` set to each level in turn. Only the trees that notice the step are asked again."""

        def add_up(leaf_index: LeafIndex, level: int) -> np.ndarray:
            cells[:, column] = level
            return leaf_index.add_up(self.figures, cells)

        totals = add_up(self.leaf_index, 0)
        yield self._conclude(totals)
        for level in range(1, levels):
            noticing = self.leaf_index.telling_apart(column, level - 1, level)
            totals += add_up(noticing, level) - add_up(noticing, level - 1)
            yield self._conclude(totals)

    def _conclude(self, totals: np.ndarray) -> Prediction:
        votes, neighbours, squares, _ = totals.T
        error = np.where(neighbours > 0.5, squares / np.maximum(neighbours, 1), self.overall_error)
        mean = votes / len(self.leaf_index.first_leaf)
        return Prediction(mean.clip(0, 1).astype(np.float32), error.clip(0, 1).astype(np.float32))


def with_prediction_error(forest: Ensemble) -> OutOfBagForest:
    """For a forest on an outcome of 0 or 1."""
    totals = forest.out_of_bag_totals()
    trees = totals.sum(axis=1)
    squares = np.square(forest.outcome - totals[:, 1] / np.maximum(trees, 0.5))
    # Counting and summing in one pass: the count is the real part and the squared error the imaginary.
    sums = np.zeros(len(forest.counts) + 1, complex)
    for rows, leaves in forest.out_of_bag_leaves():
        np.add.at(sums, leaves.ravel(), (1 + 1j * squares[rows]).repeat(leaves.shape[1]))
    figures = np.column_stack([forest.shares[:, 1], sums.real[:-1], sums.imag[:-1], np.zeros(len(sums) - 1)])
    overall = squares[trees > 0].mean() if trees.any() else 0.25
    return OutOfBagForest(forest.leaf_index, figures.astype(np.float32), float(overall))


def draw_shares(
    rng: np.random.Generator, prediction: Prediction, draws: int
) -> Float[np.ndarray, "group choice draw"]:
    """Independent Betas, scaled to add up to 1 over the choices."""
    shapes = _shapes(prediction)
    shares = np.empty((*prediction.mean.shape, draws), np.float32)
    step = max(VALUES_AT_ONCE // shares[0].size, 1)
    for first in range(0, len(shares), step):
        logs = _log_beta(rng, shapes[:, first : first + step], draws)
        logs -= logs.max(axis=1, keepdims=True)
        values = np.exp(np.maximum(logs, LEAST_LOG, out=logs), out=logs)
        np.divide(values, values.sum(axis=1, keepdims=True), out=shares[first : first + step])
    return shares


def draw_rates(
    rng: np.random.Generator, prediction: Prediction, draws: int
) -> Float[np.ndarray, "group draw"]:
    shapes = _shapes(prediction)
    step = max(VALUES_AT_ONCE // draws, 1)
    blocks = (
        _log_beta(rng, shapes[:, first : first + step], draws) for first in range(0, shapes.shape[1], step)
    )
    return np.concatenate([np.exp(np.maximum(logs, LEAST_LOG)) for logs in blocks])


def _shapes(prediction: Prediction) -> np.ndarray:
    """The two shapes, along a new first axis."""
    mean = prediction.mean.astype(float).clip(LEAST_MEAN, 1 - LEAST_MEAN)
    limit = mean * (1 - mean)
    concentration = limit / prediction.error.clip(limit / MOST_CONCENTRATION, MOST_VARIANCE * limit) - 1
    return np.stack([mean, 1 - mean]) * concentration


def _log_beta(rng: np.random.Generator, shapes: np.ndarray, draws: int) -> np.ndarray:
    """Jöhnk's method, which takes two uniforms and seldom rejects small shapes; gammas replace what it does."""
    words = rng.bit_generator.random_raw(shapes[0].size * draws).view(np.uint32)
    logs = ((words >> 8) | 1).view(np.int32).astype(np.float32).reshape(*shapes.shape, draws)
    logs *= np.float32(2.0**-24)
    np.log(logs, out=logs)
    logs /= shapes.astype(np.float32)[..., None]
    larger = np.maximum(*logs)
    rest = np.log(1 + np.exp(np.maximum(np.minimum(*logs) - larger, LEAST_LOG)))
    betas = logs[0] - larger - rest

    rejected = np.flatnonzero(larger + rest > 0)
    again = shapes.reshape(2, -1)[:, rejected // draws]
    gammas = np.log(rng.standard_gamma(again + 1)) - rng.standard_exponential(again.shape) / again
    betas.flat[rejected] = gammas[0] - np.logaddexp(*gammas)
    return betas
