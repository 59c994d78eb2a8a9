import numpy as np
import pytest
from scipy import stats

from seatcast.engine.opinion.survey.forest.prediction import (
    Prediction,
    draw_rates,
    draw_shares,
    with_prediction_error,
)
from seatcast.engine.opinion.survey.trees.ensemble import Bagging, grow_ensemble
from seatcast.engine.opinion.survey.trees.growth import Splits, categorical, numeric

QUESTIONS = Splits([categorical("a", 0, 6), categorical("b", 1, 4), numeric("week", 2, np.arange(5))])


def forest(trees, node_size):
    rng = np.random.default_rng(0)
    codes = rng.integers((6, 4, 5), size=(400, 3))
    outcome = (rng.random(400) < (codes[:, 0] + codes[:, 2]) / 10).astype(int)
    return grow_ensemble(
        rng, QUESTIONS, codes, outcome, 2, Bagging(trees=trees, fraction=1 / 3, node_size=node_size)
    )


def leaves_of(grown, codes):
    leaves = np.empty((len(codes), grown.trees), int)
    for rows, trees, block in grown.leaf_index.leaves(codes):
        leaves[rows, trees] = block
    return leaves


@pytest.mark.parametrize(("trees", "node_size"), [(60, 20), (2, 1)])
def test_the_prediction_error_is_lu_and_hardins_formula(trees, node_size):
    grown = forest(trees, node_size)
    cells = np.indices((6, 4, 5)).reshape(3, -1).T
    own, out = leaves_of(grown, grown.codes), grown.left_out
    squares = (grown.outcome - (grown.shares[own, 1] * out).sum(axis=1) / out.sum(axis=1).clip(1)) ** 2
    together = ((leaves_of(grown, cells)[:, None] == own) & out).sum(axis=2)
    expected = together @ squares / together.sum(axis=1).clip(1)
    expected[together.sum(axis=1) == 0] = squares[out.any(axis=1)].mean()
    predicted = with_prediction_error(grown).predict(cells)
    np.testing.assert_allclose(predicted.error, expected, atol=1e-5)
    np.testing.assert_allclose(predicted.mean, grown.predict(cells)[:, 1], atol=1e-6)


def test_stepping_through_the_weeks_equals_predicting_each_afresh():
    predictor = with_prediction_error(forest(60, 40))
    cells = np.indices((6, 4, 1)).reshape(3, -1).T
    for week, stepped in enumerate(predictor.predict_through(cells.copy(), 2, 5)):
        np.testing.assert_allclose(stepped, predictor.predict(cells + np.array([0, 0, week])), atol=1e-5)


@pytest.mark.parametrize(("mean", "error"), [(0.3, 0.12), (0.5, 0.05), (0.1, 1e-4), (0.6, 0.13)])
def test_rates_follow_the_beta_with_that_mean_and_variance(mean, error):
    (rates,) = draw_rates(np.random.default_rng(1), Prediction(np.array([mean]), np.array([error])), 40_000)
    k = mean * (1 - mean) / error - 1
    levels = np.linspace(0.05, 0.9, 18)
    quantiles = stats.beta(mean * k, (1 - mean) * k).ppf(levels)
    np.testing.assert_allclose((rates[:, None] <= quantiles).mean(axis=0), levels, atol=0.01)


def test_an_error_beyond_any_betas_gives_a_coin_flip_with_the_same_mean():
    means = np.array([0, 0.2, 0.9, 1])
    rates = draw_rates(np.random.default_rng(2), Prediction(means, np.full(4, 0.4)), 20_000)
    np.testing.assert_allclose(rates.mean(axis=1), means, atol=0.01)
    np.testing.assert_allclose(rates.var(axis=1), means * (1 - means), atol=0.01)


def test_shares_add_up_when_every_choice_would_underflow():
    shares = draw_shares(
        np.random.default_rng(3), Prediction(np.full((2, 3), 0.01), np.full((2, 3), 1.0)), 9000
    )
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(shares.mean(axis=2), 1 / 3, atol=0.02)
