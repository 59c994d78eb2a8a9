import dataclasses

import jax
import numpy as np
import pytest

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.sampling import prepare_gamma
from seatcast.engine.resolved.stages import Votes

pytest.importorskip("jaxtyping")

from tests.shapes import ShapeError


def test_fields_must_agree_on_the_length_of_an_axis():
    Votes(np.zeros((3, 8)), np.zeros((5, 8)))
    with pytest.raises(ShapeError, match="Votes: `lists`"):
        Votes(np.zeros((3, 8)), np.zeros((8, 5)))


def test_a_field_must_have_its_dtype():
    gamma = prepare_gamma(np.ones(3))
    with pytest.raises(ShapeError, match="Gamma: `coefficients`"):
        dataclasses.replace(gamma, coefficients=gamma.coefficients.astype(int))


def test_an_argument_is_checked_while_a_kernel_is_traced():
    with pytest.raises(ShapeError, match="evaluate: `at`"):
        jax.eval_shape(lambda at: sampling.evaluate([1, 2], at), np.ones(4, np.int32))


def test_jax_may_rebuild_a_pytree_with_other_leaves():
    stacked = jax.tree.map(lambda leaf: np.stack([leaf, leaf]), Votes(np.zeros((3, 8)), np.zeros((5, 8))))
    assert stacked.shares.shape == (2, 3, 8)
