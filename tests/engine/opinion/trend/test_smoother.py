from dataclasses import replace

import numpy as np
import pytest

from seatcast.engine.opinion.trend import smoother
from seatcast.engine.opinion.trend.smoother import Walks, smooth

NAMES, KNOTS, EFFECTS, POLLS = 3, 12, 5, 30


@pytest.fixture
def walks():
    random = np.random.default_rng(0)
    return Walks(
        knot=random.integers(KNOTS, size=POLLS),
        effect=np.array([np.arange(POLLS) % 3, 3 + np.arange(POLLS) % 2]),
        value=random.normal(0.1, 0.05, (NAMES, POLLS)),
        noise=np.where(
            random.random((NAMES, POLLS)) < 0.2, np.inf, random.uniform(1e-4, 1e-3, (NAMES, POLLS))
        ),
        steps=random.uniform(1e-5, 1e-4, (NAMES, KNOTS - 1)),
        effect_variance=random.uniform(1e-4, 1e-3, (NAMES, EFFECTS)),
        end_variance=np.full(NAMES, 0.01),
    )


@pytest.mark.parametrize("name", range(NAMES))
def test_the_banded_solve_is_the_exact_posterior(walks, name):
    to_end = np.append(walks.steps[name, ::-1].cumsum()[::-1], 0)
    prior = np.diag(np.concatenate([np.zeros(KNOTS), walks.effect_variance[name]]))
    prior[:KNOTS, :KNOTS] = walks.end_variance[name] + np.minimum.outer(to_end, to_end)
    design = np.hstack([np.eye(KNOTS)[walks.knot], np.eye(EFFECTS)[walks.effect].sum(0)])
    covariance = np.linalg.inv(np.linalg.inv(prior) + design.T / walks.noise[name] @ design)
    gain = covariance @ design.T / walks.noise[name]

    fit = smooth(walks)

    assert np.append(fit.levels[name], fit.effects[name]) == pytest.approx(gain @ walks.value[name])
    assert fit.variances[name] == pytest.approx(covariance.diagonal()[:KNOTS])
    assert fit.leverage[name] == pytest.approx((design @ gain).diagonal())
    assert fit.slopes[name] == pytest.approx(gain[KNOTS - 1])


def test_parties_solved_apart_give_the_same(walks, monkeypatch):
    together = smooth(walks)
    monkeypatch.setattr(smoother, "MOST_BORDER", 1)
    for one, other in zip(together, smooth(walks), strict=True):
        assert one == pytest.approx(other)


def test_an_infinite_step_parts_two_walks(walks):
    parted = replace(
        walks,
        steps=np.where(np.arange(KNOTS - 1) == 5, np.inf, walks.steps),
        effect_variance=1e-9 * walks.effect_variance,
    )
    moved = replace(parted, value=parted.value + (walks.knot > 5))
    assert smooth(moved).levels[:, :6] == pytest.approx(smooth(parted).levels[:, :6], abs=1e-6)
