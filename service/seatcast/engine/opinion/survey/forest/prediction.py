"""A forest's prediction for each cell, with its mean squared prediction error (Lu and Hardin, 2021).

The error at a cell is the mean of the squared out-of-bag errors of the training rows that share its leaves.
Each leaf keeps their number and their sum, so the exact value costs no more than the prediction.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seatcast.engine.opinion.survey.trees.ensemble import Ensemble
from seatcast.engine.opinion.survey.trees.sieve import Sieve


class Prediction(NamedTuple):
    mean: np.ndarray
    error: np.ndarray
    """The mean squared error of `mean` as a guess at one person's 0 or 1."""


@dataclass(frozen=True, eq=False)
class Predictor:
    sieve: Sieve
    figures: np.ndarray
    """By leaf: the prediction, the out-of-bag rows, their squared errors, and padding to 16 bytes."""
    overall_error: float

    def predict(self, cells: np.ndarray) -> Prediction:
        return self._conclude(self.sieve.add_up(self.figures, cells))

    def predict_through(self, cells: np.ndarray, column: int, levels: int) -> Iterator[Prediction]:
        """With `column` set to each level in turn. Only the trees that notice the step are asked again."""

        def add_up(sieve: Sieve, level: int) -> np.ndarray:
            cells[:, column] = level
            return sieve.add_up(self.figures, cells)

        totals = add_up(self.sieve, 0)
        yield self._conclude(totals)
        for level in range(1, levels):
            noticing = self.sieve.telling_apart(column, level - 1, level)
            totals += add_up(noticing, level) - add_up(noticing, level - 1)
            yield self._conclude(totals)

    def _conclude(self, totals: np.ndarray) -> Prediction:
        votes, neighbours, squares, _ = totals.T
        error = np.where(neighbours > 0.5, squares / np.maximum(neighbours, 1), self.overall_error)
        mean = votes / len(self.sieve.first_leaf)
        return Prediction(mean.clip(0, 1).astype(np.float32), error.clip(0, 1).astype(np.float32))


def prepare_predictor(forest: Ensemble) -> Predictor:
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
    return Predictor(forest.sieve, figures.astype(np.float32), float(overall))
