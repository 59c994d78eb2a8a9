"""Filling gaps by chained forests (missForest), with values drawn rather than predicted.

Drawing keeps the share of rare levels. The paper's mean matching is not the default, because all equal rows then
share the same donors, whose chance make-up becomes the cell's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.crew import Progress, no_progress, part_of
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.opinion.survey.frame import Predictors
from seatcast.engine.opinion.survey.frames.options import Imputation
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.trees.ensemble import Bagging, grow_ensemble
from seatcast.engine.opinion.survey.trees.growth import MOST_THRESHOLDS, Feature, Splits, categorical, numeric

THRESHOLDS = 128
"""Enough for all area predictors together, in a forest that only fills gaps."""
TRAINING_ROWS = (5000, 200_000)
# Of the rows that lack the same columns, this many take part in the chain.
CHAINED_ROWS = 20_000
TREES_AT_ONCE = 32
MATCHED_AXES = 6
PATTERNS_AT_ONCE = 100_000
# The chain goes on while a round takes this much off the mean out-of-bag error.
LEAST_GAIN = 0.002
AREA_COLUMN = 0


@dataclass(frozen=True, eq=False, repr=False)
class Imputed:
    codes: Int[np.ndarray, "row column"]
    rounds: int
    errors: dict[int, float]
    """By column with gaps: the share of its observed values that the forest gets wrong out of bag."""


def impute(
    rng: np.random.Generator,
    codes: Int[np.ndarray, "row column"],
    features: Sequence[Feature],
    options: Imputation,
    weights: Float[np.ndarray, "row"] | None = None,
    progress: Progress = no_progress,
) -> Imputed:
    """Fill every `MISSING` of a table by row and column. Each column needs an observed value."""
    gaps = codes == MISSING
    if not gaps.any():
        return Imputed(codes, 0, {})
    filler = _Filler(rng, codes.copy(), gaps, features, options, weights)
    order = [int(column) for column in gaps.sum(axis=0).argsort(kind="stable") if gaps[:, column].any()]
    pattern = distinct_rows(gaps[:, order].T)
    large = (np.flatnonzero(pattern == each) for each in np.flatnonzero(np.bincount(pattern) > CHAINED_ROWS))
    large_patterns = sorted((r for r in large if gaps[r[0]].any()), key=lambda rows: gaps[rows[0]].sum())

    ready = np.ones(len(codes), bool)
    for rows in large_patterns:
        ready[rng.permutation(rows)[CHAINED_ROWS:]] = False
    chained = 0.6 if large_patterns else 1
    rounds, errors = _chain(filler, np.flatnonzero(ready), order, part_of(progress, 0, chained))

    # Rows that lack the same columns need no chain: drawing each column given the ones before is exact.
    for done, rows in enumerate(large_patterns):
        lacking = [column for column in order if gaps[rows[0], column]]
        for step, column in enumerate(lacking):
            training = filler.choose_training_rows(np.flatnonzero(ready), column, len(rows))
            filler.fill(column, training, rows, hidden=lacking[step:])
            progress(chained + (1 - chained) * (done + (step + 1) / len(lacking)) / len(large_patterns))
        ready[rows] = True
    return Imputed(filler.codes, rounds, errors)


def _chain(
    filler: "_Filler", rows: np.ndarray, order: list[int], progress: Progress
) -> tuple[int, dict[int, float]]:
    missing = {column: rows[filler.gaps[rows, column]] for column in order}
    training = {column: filler.choose_training_rows(rows, column, len(missing[column])) for column in order}
    for column in order:
        filler.codes[missing[column], column] = filler.codes[
            filler.rng.choice(training[column], len(missing[column])), column
        ]
    most, last = filler.options.rounds if len(order) > 1 else 1, np.inf
    for rounds in range(1, most + 1):
        errors = {}
        for column in order:
            errors[column] = filler.fill(column, training[column], missing[column], hidden=[column])
            progress((rounds - 1 + len(errors) / len(order)) / most)
        error = sum(errors.values()) / len(errors)
        if error > last - LEAST_GAIN:
            break
        last = error
    return rounds, errors


@dataclass(frozen=True, eq=False, repr=False)
class _Filler:
    rng: np.random.Generator
    codes: np.ndarray
    gaps: np.ndarray
    features: Sequence[Feature]
    options: Imputation
    weights: np.ndarray | None

    def choose_training_rows(self, rows: np.ndarray, column: int, missing: int) -> np.ndarray:
        observed = rows[~self.gaps[rows, column]]
        wanted = np.clip(missing * (self.options.rows_per_gap or np.inf), *TRAINING_ROWS)
        return observed if len(observed) <= wanted else self.rng.choice(observed, int(wanted), replace=False)

    def fill(self, column: int, training: np.ndarray, missing: np.ndarray, hidden: list[int]) -> float:
        """Draw the `missing` rows' values of `column` from the columns not `hidden`; give the out-of-bag error."""
        splits = Splits([feature for feature in self.features if feature.column not in hidden])
        levels, outcome = np.unique(self.codes[training, column], return_inverse=True)
        pattern = distinct_rows(self.codes[missing, other] for other in splits.columns)
        example = missing[example_rows(pattern)]
        chances, held_out = self._predict(splits, training, outcome, self.codes[example])

        tested = held_out.sum(axis=1) > 0
        if self.options.donors and tested.any() and len(levels) > 1:
            predicted = held_out[tested] / held_out[tested].sum(axis=1, keepdims=True)
            chances = _match_means(self.rng, chances, predicted, outcome[tested], self.options.donors)
        self.codes[missing, column] = levels[_draw(self.rng, chances, pattern)]
        return float((held_out.argmax(axis=1) != outcome)[tested].sum() / max(tested.sum(), 1))

    def _predict(
        self, splits: Splits, training: np.ndarray, outcome: np.ndarray, patterns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The chances of each class by pattern, and out-of-bag totals by training row."""
        options, classes = self.options, outcome.max() + 1
        weights = None if self.weights is None else self.weights[training]
        chances, held_out = np.zeros((len(patterns), classes), np.float32), np.zeros((len(training), classes))
        # Trees without a depth limit are large, so only a few are held at a time.
        for grown in range(0, options.trees, TREES_AT_ONCE):
            bagging = Bagging(
                trees=min(TREES_AT_ONCE, options.trees - grown),
                fraction=options.sample_fraction,
                node_size=options.node_size,
                # Without replacement, a large bag would take in light rows more often than their weight.
                replace=options.sample_fraction == 1 or (weights is not None and np.ptp(weights) > 0),
            )
            forest = grow_ensemble(self.rng, splits, self.codes[training], outcome, classes, bagging, weights)
            for first in range(0, len(patterns), PATTERNS_AT_ONCE):
                some = slice(first, first + PATTERNS_AT_ONCE)
                chances[some] += forest.predict(patterns[some]) * (bagging.trees / options.trees)
            held_out += forest.out_of_bag_totals()
        return chances, held_out


def _match_means(
    rng: np.random.Generator, wanted: np.ndarray, predicted: np.ndarray, observed: np.ndarray, donors: int
) -> np.ndarray:
    """By pattern and class: its share among the `donors` rows whose predictions are nearest."""
    # A k-d tree is slow in many dimensions, and a few principal axes hold nearly all the spread.
    axes = np.linalg.eigh(np.cov(predicted.T, bias=True))[1][:, -MATCHED_AXES:]
    points = predicted @ axes
    points += 1e-9 * rng.standard_normal(points.shape)
    nearest = KDTree(points).query(wanted @ axes, np.arange(min(donors, len(points))) + 1)[1]
    given = observed.astype(np.int16)[nearest]
    return np.stack([(given == level).mean(axis=1) for level in range(wanted.shape[1])], axis=1)


def _draw(rng: np.random.Generator, chances: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """A class for each row, from the chances of its pattern."""
    bounds = chances.cumsum(axis=1)
    uniform = rng.random(len(pattern), np.float32) * bounds[pattern, -1]
    drawn = np.zeros(len(pattern), np.int16)
    for bound in bounds.T[:-1]:
        drawn += bound[pattern] <= uniform
    return drawn


def list_features(
    areas: int, traits: Mapping[str, int], predictors: Predictors, thresholds: int = MOST_THRESHOLDS
) -> list[Feature]:
    """`traits` gives each one's number of levels. The numeric predictors share `thresholds` among them."""
    each = max(thresholds // max(len(predictors.numbers), 1), 1)
    return [
        categorical("area", AREA_COLUMN, areas),
        *(categorical(name, column, levels) for column, (name, levels) in enumerate(traits.items(), 1)),
        *(
            Feature(name, AREA_COLUMN, np.unique(grouping.codes, return_inverse=True)[1])
            for name, grouping in predictors.groupings.items()
        ),
        *(
            numeric(name, AREA_COLUMN, np.where(np.isnan(values), np.nanmedian(values), values), each)
            for name, values in predictors.numbers.items()
        ),
    ]
