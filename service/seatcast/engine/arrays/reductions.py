"""Sums and maxima over the first axis, written row by row so that they vectorise along the draws.

On a CPU, XLA's own reductions over that axis are several times slower, and ten times when work is fused into them.
"""

from collections.abc import Callable
from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays.shapes import Array, Shaped

# More would lengthen compiling; a wider slab is folded in steps.
MOST_UNROLLED = 32


def total(slab: Shaped[Array, "row ..."]) -> Shaped[Array, "..."]:
    return _fold(lax.add, slab.astype(np.int32) if slab.dtype == bool else slab)


def highest(slab: Shaped[Array, "row ..."]) -> Shaped[Array, "..."]:
    return _fold(lax.max, slab)


def _fold(combine: Callable[[Array, Array], Array], slab: Array) -> Array:
    while len(slab) > MOST_UNROLLED:
        height = len(slab) // 8
        parts = [lax.slice_in_dim(slab, part * height, (part + 1) * height) for part in range(8)]
        slab = lax.optimization_barrier(jnp.concatenate([reduce(combine, parts), slab[8 * height :]]))
    rows = [lax.index_in_dim(slab, row, keepdims=False) for row in range(len(slab))]
    # Or XLA would fold the slab again for each row that reads the result.
    return lax.optimization_barrier(reduce(combine, rows))
