import jax
import numpy as np
import pytest

from seatcast.engine.arrays.scaling import Margin, rake, scale_shares


def margin(levels, targets, area=None):
    return Margin(np.array(levels), np.array(targets, float), area and np.array(area))


def test_weights_equal_those_of_raking_row_by_row():
    rng = np.random.default_rng(0)
    margins = [Margin(rng.integers(size, size=2000), rng.dirichlet([5] * size)) for size in (2, 5, 9)]
    start = rng.uniform(0.5, 2, 2000)
    expected = start.copy()
    for _ in range(200):
        for each in margins:
            expected *= (each.target * start.sum() / np.bincount(each.level, expected))[each.level]
    raked = rake(margins, start=start)
    np.testing.assert_allclose(raked.weights, expected, rtol=1e-6)
    assert raked.settled


def test_no_weight_passes_the_cap_even_if_the_target_needs_it():
    weights = rake([margin([1] + [0] * 99, [0.5, 0.5])], cap=10).weights
    assert weights[0] == pytest.approx(10)
    np.testing.assert_allclose(weights[1:], 90 / 99)


def test_rows_without_a_target_are_dropped_and_the_rest_carry_the_total():
    weights = rake([margin([0, 1, 1, -1, 2], [3, 2, 0])]).weights
    np.testing.assert_allclose(weights, [3, 1, 1, 0, 0])


def test_the_other_levels_make_up_for_one_without_rows():
    np.testing.assert_allclose(rake([margin([0, 2], [0.1, 0.6, 0.3])]).weights, [0.5, 1.5])


def test_each_area_is_raked_to_its_own_targets_and_keeps_its_total():
    area = np.array([1, 0, 0, 1, 1, 1])
    by_area = margin([2, 0, 1, 3, 3, 3], [1, 3, 500, 500], [0, 0, 1, 1])
    np.testing.assert_allclose(rake([by_area], area=area).weights, [2, 0.5, 1.5, *[2 / 3] * 3])


def test_a_margin_of_the_whole_is_met_across_areas_and_not_in_each():
    area = np.repeat([0, 1], 10)
    young = np.array([1] * 8 + [0] * 2 + [1] * 2 + [0] * 8)
    weights = rake([margin(young, [0.4, 0.6])], area=area).weights
    np.testing.assert_allclose(np.bincount(area, weights), 10)
    assert weights @ young == pytest.approx(12, rel=1e-5)
    assert weights[:8].sum() > 8


def test_margins_that_contradict_each_other_still_end_with_finite_weights():
    raked = rake([margin([0, 1, 1], [0.9, 0.1]), margin([0, 0, 1], [0.1, 0.9])])
    assert np.isfinite(raked.weights).all()
    assert raked.weights.sum() == pytest.approx(3)


@pytest.mark.parametrize("compiled", [False, True])
def test_scaled_shares_meet_their_totals_and_keep_their_odds_ratios(compiled):
    shares, weights, target = np.array([[0.8, 0.2], [0.4, 0.6]]), np.array([0.25, 0.75]), np.array([0.3, 0.7])

    def scale(start):
        return scale_shares(start, target, lambda table: weights @ table, 20)

    scaled = np.asarray((jax.jit(scale) if compiled else scale)(shares))
    assert weights @ scaled == pytest.approx(target, abs=1e-5)
    assert scaled.sum(axis=1) == pytest.approx(1)
    assert scaled[0, 0] * scaled[1, 1] / (scaled[0, 1] * scaled[1, 0]) == pytest.approx(6, rel=1e-5)
