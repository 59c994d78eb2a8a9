import jax
import numpy as np
import pytest
from jax.extend.random import threefry2x32_p
from scipy import special, stats

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.sampling import Gamma, prepare_gamma

KEY = sampling.seeded(11)
SHAPES = np.array([0.05, 0.3, 0.5, 0.999, 1, 1.5, 2, 7, 56, 1e3, 1e5, 1e6])
DRAWS = 400_000


def test_at_twenty_rounds_the_generator_is_jaxs_own():
    key, counter = np.array([7, 0xDEADBEEF], np.uint32), np.arange(64, dtype=np.uint32)
    ours = jax.jit(sampling.threefry, static_argnums=3)(key, counter[::-1], counter, 20)
    np.testing.assert_array_equal(ours, threefry2x32_p.bind(*key, counter[::-1], counter))


def test_normal_values_are_normal_and_their_rows_independent():
    values = np.asarray(jax.jit(sampling.normal, static_argnums=1)(KEY, (16, 2**16)))
    assert stats.kstest(values.ravel(), "norm").pvalue > 0.001
    assert np.abs(np.corrcoef(values) - np.eye(16)).max() < 4.5 / 2**8


def test_keys_of_neighbouring_seeds_blocks_and_stages_give_independent_values():
    def values(seed, block):
        keys = jax.random.split(jax.random.fold_in(sampling.seeded(seed), block), 4)
        return jax.vmap(lambda key: sampling.uniform(key, (4096,)))(keys)

    seeds, blocks = np.indices((8, 8), np.uint32).reshape(2, -1)
    rows = np.asarray(jax.jit(jax.vmap(values))(seeds, blocks)).reshape(256, -1)
    correlations = np.corrcoef(rows)[np.triu_indices(256, 1)] * 4096**0.5
    assert stats.kstest(correlations, "norm").pvalue > 0.001
    assert np.abs(correlations).max() < 5


def test_rough_uniform_values_are_uniform_and_their_rare_events_independent():
    values = np.asarray(jax.jit(sampling.rough_uniform, static_argnums=1)(KEY, (1024, 1024)))
    assert stats.kstest(values.ravel(), "uniform").pvalue > 0.001
    for axis in (0, 1):
        assert (values < 0.02).sum(axis).var() == pytest.approx(1024 * 0.02 * 0.98, rel=0.15)
    assert np.abs(np.corrcoef(values[:64]) - np.eye(64)).max() < 4.5 / 32


def test_normal_values_are_the_quantiles_of_their_bits():
    words, values = (
        np.asarray(jax.jit(draw, static_argnums=1)(KEY, (2**20,)))
        for draw in (sampling.bits, sampling.normal)
    )
    tail = ((words >> 8) | 1) / 2**25
    np.testing.assert_allclose(values, np.where(words & 1, -1, 1) * special.ndtri(tail), atol=3e-6)


@pytest.fixture(scope="module")
def log_gammas():
    return np.asarray(
        jax.jit(Gamma.draw_log, static_argnums=2)(prepare_gamma(SHAPES), KEY, DRAWS), np.float64
    )


@pytest.mark.parametrize("row", range(len(SHAPES)), ids=SHAPES.astype(str))
def test_gamma_values_have_the_right_distribution_tails_included(log_gammas, row):
    uniform = special.gammainc(SHAPES[row], np.exp(log_gammas[row]))
    assert stats.kstest(uniform, "uniform").pvalue > 0.001
    for tail in (uniform < 0.001, uniform > 0.999):
        assert stats.binomtest(int(tail.sum()), DRAWS, 0.001).pvalue > 0.001


def test_inversion_is_within_a_hundred_thousandth_of_the_true_quantile():
    shapes = np.geomspace(1, 1000, 40)
    values = jax.jit(Gamma.draw, static_argnums=2)(prepare_gamma(shapes), KEY, 5000)
    normals = jax.jit(sampling.normal, static_argnums=1)(KEY, (40, 5000))
    error = special.gammainc(shapes[:, None], np.float64(values)) - special.ndtr(np.float64(normals))
    assert np.abs(error).max() < 1e-5
