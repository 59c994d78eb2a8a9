import numpy as np
import pytest

from seatcast.engine.opinion.trend.smoother import RandomWalk, Smoothed

KNOTS, HOUSES, READINGS = 12, 3, 30


@pytest.fixture
def series():
    random = np.random.default_rng(0)
    return RandomWalk(
        knot=random.integers(KNOTS, size=READINGS),
        house=np.arange(READINGS) % HOUSES,
        value=random.normal(0.6, 0.05, READINGS),
        noise=random.uniform(1e-4, 1e-3, READINGS),
        steps=random.uniform(1e-5, 1e-4, KNOTS - 1),
        house_variance=random.uniform(1e-4, 1e-3, HOUSES),
        prior=(0.5, 0.01),
    )


def condition(series):
    """The gain and covariance of levels and leans, from their dense joint normal."""
    to_end = np.append(series.steps[::-1].cumsum()[::-1], 0)
    prior = np.diag(np.concatenate([np.zeros(KNOTS), series.house_variance]))
    prior[:KNOTS, :KNOTS] = series.prior[1] + np.minimum.outer(to_end, to_end)
    design = np.hstack([np.eye(KNOTS)[series.knot], np.eye(HOUSES)[series.house]])
    gain = prior @ design.T @ np.linalg.inv(design @ prior @ design.T + np.diag(series.noise))
    return gain, prior - gain @ design @ prior


def test_the_banded_solve_is_the_exact_posterior(series):
    gain, covariance = condition(series)
    moved, fit = gain @ (series.value - 0.5), Smoothed(series)
    assert fit.levels == pytest.approx(0.5 + moved[:KNOTS])
    assert fit.effects == pytest.approx(moved[KNOTS:])
    assert fit.variances == pytest.approx(covariance.diagonal()[:KNOTS])


def test_a_houses_weights_add_up_to_its_influence(series):
    weights = Smoothed(series).weights
    assert weights.min() >= 0
    assert np.bincount(series.house, weights) == pytest.approx(
        np.bincount(series.house, condition(series)[0][KNOTS - 1])
    )
