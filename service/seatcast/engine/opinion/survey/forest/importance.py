"""Permutation importance, with p-values from refits on a shuffled outcome (Altmann et al., 2010)."""

from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.arrays.devices import map_in_threads
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.survey.forest.model import FeatureImportance, Importance
from seatcast.engine.opinion.survey.forest.training import TrainingSet
from seatcast.engine.opinion.survey.trees.ensemble import Ensemble
from seatcast.engine.opinion.survey.trees.leaf_index import index_leaves

SCORED_ROWS = 4000
BYTES_AT_ONCE = 2**23


def rank_features(
    rng: np.random.Generator, training: TrainingSet, test: Importance, progress: Progress
) -> list[FeatureImportance]:
    """The most important first."""
    training = replace(training, bagging=replace(training.bagging, trees=test.trees))

    def without_signal(stream: np.random.Generator) -> np.ndarray:
        # Case weights can depend on the outcome, so they move with it.
        order = stream.permutation(len(training.outcome))
        shuffled = replace(training, outcome=training.outcome[order], weights=training.weights[order])
        return measure_importance(stream, shuffled.grow(stream))

    observed = measure_importance(rng, training.grow(rng))
    null = np.array(map_in_threads(without_signal, rng.spawn(test.permutations), progress))
    p_values = (1 + (null >= observed).sum(axis=0)) / (1 + test.permutations)
    names = [feature.name for feature in training.splits.features]
    return sorted(
        map(FeatureImportance, names, observed.tolist(), p_values.tolist()), key=lambda f: -f.importance
    )


def measure_importance(rng: np.random.Generator, forest: Ensemble) -> Float[np.ndarray, "feature"]:
    """A trait's levels move together, and each predictor of the areas moves on its own."""
    leaf_index = index_leaves(forest.splits.apart(), forest.batches)[0]
    rows = rng.permutation(len(forest.codes))[:SCORED_ROWS]
    values = forest.splits.values(forest.codes[rows])
    shuffled = rng.permuted(values, axis=0)
    left_out = forest.left_out[rows]
    weight = (left_out / np.maximum(left_out.sum(axis=0), 1) / forest.trees).astype(np.float32)
    chance, outcome = forest.shares[:, 1].copy(), forest.outcome[rows, None].astype(np.float32)

    rise = np.zeros(values.shape[1])
    step = max(BYTES_AT_ONCE // (leaf_index.bits[:, 0].nbytes * values.shape[1]), 16)
    for first in range(0, len(rows), step):
        some = slice(first, first + step)
        before = np.square(
            outcome[some] - chance[next(leaf_index.leaves_after_swaps(values[some], values[some]))]
        )
        for feature, leaves in enumerate(leaf_index.leaves_after_swaps(values[some], shuffled[some])):
            rise[feature] += np.vdot(np.square(outcome[some] - chance.take(leaves)) - before, weight[some])
    return rise
