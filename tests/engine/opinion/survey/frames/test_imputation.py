import numpy as np
import pytest

from seatcast.engine.opinion.survey.frames import imputation
from seatcast.engine.opinion.survey.frames.imputation import impute
from seatcast.engine.opinion.survey.frames.options import Imputation
from seatcast.engine.opinion.survey.trees.growth import categorical

FEATURES = [categorical(name, column, 3) for column, name in enumerate("abc")]


def chain(rows, rng):
    """Each column repeats the one before it four times in five."""
    codes = rng.integers(3, size=(rows, 3))
    for column in (1, 2):
        codes[:, column] = np.where(rng.random(rows) < 0.7, codes[:, column - 1], codes[:, column])
    return codes


def agreement(codes):
    return (codes[:, :-1] == codes[:, 1:]).mean(axis=0)


def test_gaps_are_drawn_with_the_true_dependence_and_the_rest_is_kept():
    rng = np.random.default_rng(0)
    truth = chain(8000, rng)
    gaps = rng.random(truth.shape) < [0, 0.3, 0.3]
    filled = impute(rng, np.where(gaps, -1, truth), FEATURES, Imputation())
    assert (filled.codes[~gaps] == truth[~gaps]).all()
    np.testing.assert_allclose(agreement(filled.codes[gaps.any(axis=1)]), 0.8, atol=0.03)
    assert filled.errors[2] == pytest.approx(0.2, abs=0.03)


def test_a_crowd_that_lacks_the_same_columns_gets_them_jointly(monkeypatch):
    monkeypatch.setattr(imputation, "CHAINED_ROWS", 500)
    rng = np.random.default_rng(1)
    codes = chain(25_000, rng)
    codes[5000:, 1:] = -1
    filled = impute(rng, codes, FEATURES, Imputation()).codes
    assert filled.min() == 0
    np.testing.assert_allclose(agreement(filled[5000:]), 0.8, atol=0.02)


def test_mean_matching_borrows_from_rows_with_a_like_prediction():
    rng = np.random.default_rng(2)
    wealth = rng.integers(40, size=6000)
    owns = (rng.random(6000) < wealth / 40).astype(int)
    codes = np.column_stack([wealth, np.where(np.arange(6000) < 3000, owns, -1)])
    features = [categorical("wealth", 0, 40), categorical("owns", 1, 2)]
    options = Imputation(trees=40, sample_fraction=1, node_size=1, donors=30)
    filled = impute(rng, codes, features, options).codes[3000:]
    poor = filled[:, 0] < 20
    assert (filled[poor, 1].mean(), filled[~poor, 1].mean()) == pytest.approx((0.24, 0.74), abs=0.08)


def test_weights_decide_how_often_a_value_is_drawn():
    codes = np.column_stack([np.zeros(4000, int), np.r_[np.arange(2000) % 2, np.full(2000, -1)]])
    weights = np.where(codes[:, 1] == 1, 4.0, 1.0)
    features = [categorical("area", 0, 1), categorical("trait", 1, 2)]
    filled = impute(np.random.default_rng(3), codes, features, Imputation(), weights).codes
    assert filled[2000:, 1].mean() == pytest.approx(0.8, abs=0.03)


def test_a_single_observed_value_fills_every_gap():
    codes = np.array([[0, 2, 0], [1, -1, 0], [2, -1, 0]])
    for options in (Imputation(), Imputation(donors=30)):
        assert (impute(np.random.default_rng(4), codes, FEATURES, options).codes[:, 1] == 2).all()
