import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from seatcast.engine.arrays import devices
from seatcast.engine.opinion.survey.trees.ensemble import Bagging, grow_ensemble
from seatcast.engine.opinion.survey.trees.growth import Feature, Splits, categorical, numeric

SIZES = (12, 2, 5, 7)
WEALTH = np.random.default_rng(0).normal(size=SIZES[0])
ZONE = np.arange(SIZES[0]) % 3
FEATURES = [
    numeric("wealth", 0, WEALTH),
    *(categorical(f"trait {column}", column, size) for column, size in enumerate(SIZES)),
    Feature("zone", 0, ZONE),
]


def table(rows, classes=2, seed=1):
    rng = np.random.default_rng(seed)
    codes = rng.integers(SIZES, size=(rows, len(SIZES)))
    score = WEALTH[codes[:, 0]] + (ZONE[codes[:, 0]] == 1) + codes[:, 1] * (codes[:, 2] > 2) - codes[:, 3] / 4
    score += rng.normal(size=rows)
    return codes, np.digitize(score, np.quantile(score, np.arange(1, classes) / classes))


def one_hot(codes):
    columns = [np.eye(size)[codes[:, column]] for column, size in enumerate(SIZES)]
    return np.column_stack([*columns, np.eye(3)[ZONE[codes[:, 0]]], WEALTH[codes[:, 0]]])


def grow(codes, outcome, weights=None, **bagging):
    rng = np.random.default_rng(2)
    classes = max(outcome.max() + 1, 2)
    return grow_ensemble(rng, Splits(FEATURES), codes, outcome, classes, Bagging(**bagging), weights)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("node_size", [1500, 400, 100])
def test_each_tree_is_the_one_that_scikit_learn_grows_on_its_bag(classes, node_size):
    codes, outcome = table(6000, classes)
    forest = grow(codes, outcome, trees=3, fraction=0.5, node_size=node_size)
    for tree in range(3):
        bag = ~forest.left_out[:, tree]
        peer = DecisionTreeRegressor(min_samples_split=node_size + 1, random_state=0)
        peer.fit(one_hot(codes[bag]), np.eye(classes)[outcome[bag]])
        ours = forest.leaf_index.subset([tree]).add_up(forest.shares, codes[bag])
        np.testing.assert_allclose(ours, peer.predict(one_hot(codes[bag])), atol=1e-6)


def test_out_of_bag_totals_use_only_the_trees_that_never_saw_the_row():
    codes, outcome = table(300)
    forest = grow(codes, outcome, trees=20, fraction=1, node_size=5, replace=True)
    by_tree = np.stack(
        [forest.leaf_index.subset([t]).add_up(forest.shares, codes) for t in range(20)], axis=1
    )
    expected = (by_tree * forest.left_out[:, :, None]).sum(axis=1)
    np.testing.assert_allclose(forest.out_of_bag_totals(), expected, atol=1e-5)
    assert forest.left_out.mean() == pytest.approx(np.exp(-1), abs=0.03)


def test_bags_are_drawn_without_replacement_in_proportion_to_the_weights():
    codes, outcome = table(3000)
    weights = np.tile([0, 1, 3], 1000).astype(float)
    in_bag = ~grow(codes, outcome, weights, trees=200, fraction=0.02, node_size=100).left_out
    assert (in_bag.sum(axis=0) == 60).all()
    assert not in_bag[weights == 0].any()
    assert in_bag[weights == 3].sum() / in_bag[weights == 1].sum() == pytest.approx(3, rel=0.08)


def test_trees_that_do_not_tell_two_levels_apart_predict_the_same_for_both():
    codes, outcome = table(1000)
    forest = grow(codes, outcome, trees=50, fraction=0.3, node_size=100)
    one, other = codes.copy(), codes.copy()
    one[:, 2], other[:, 2] = 2, 3
    some = forest.leaf_index.telling_apart(2, 2, 3)
    assert 0 < len(some.first_leaf) < 50
    np.testing.assert_allclose(
        some.add_up(forest.shares, one) - some.add_up(forest.shares, other),
        50 * (forest.predict(one) - forest.predict(other)),
        atol=1e-4,
    )


def test_an_outcome_that_never_varies_gives_a_single_leaf():
    codes, _ = table(50)
    forest = grow(codes, np.ones(50, int), trees=2, fraction=0.5, node_size=1)
    assert len(forest.counts) == 2
    assert (forest.predict(codes) == [0, 1]).all()


def test_the_forest_does_not_depend_on_the_number_of_threads(monkeypatch):
    codes, outcome = table(20_000)
    predictions = []
    for count in (1, 3):
        monkeypatch.setattr(devices, "cores", lambda count=count: count)
        predictions.append(grow(codes, outcome, trees=30, fraction=0.5, node_size=500).predict(codes))
    np.testing.assert_array_equal(*predictions)
