"""Sums and maxima over the first axis, written row by row so that they vectorise along the draws.

On a CPU, XLA's own reductions over that axis are several times slower, and ten times when work is fused into them.
"""

from collections.abc import Callable
from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays.shapes import Array, Int, Shaped

# More would lengthen compiling; a wider slab is folded in steps.
MOST_UNROLLED = 32


def total(slab: Shaped[Array, "row ..."]) -> Shaped[Array, "..."]:
    return _fold(lax.add, slab.astype(np.int32) if slab.dtype == bool else slab)


def highest(slab: Shaped[Array, "row ..."]) -> Shaped[Array, "..."]:
    return _fold(lax.max, slab)


def total_by(
    values: Shaped[Array | np.ndarray, "row ..."], group: Int[Array | np.ndarray, "row"], groups: int
) -> Shaped[Array, "group ..."]:
    """The sum of each group's rows. Rows whose group is `groups` or more are left out."""
    values, group = jnp.asarray(values), jnp.asarray(group)
    scattered = partial(jax.ops.segment_sum, num_segments=groups)
    if values.dtype.kind != "f":
        return scattered(values, group)
    # A GPU scatters floats in another order each time or, if told not to, one row after another.
    return lax.platform_dependent(
        values, group, cpu=scattered, default=partial(total_in_order, groups=groups)
    )


def total_in_order(
    values: Shaped[Array | np.ndarray, "row ..."], group: Int[Array | np.ndarray, "row"], groups: int
) -> Shaped[Array, "group ..."]:
    """`total_by` with no scatter: running sums of the sorted rows, which start again with each group."""

    def carry(earlier: tuple[Array, Array], later: tuple[Array, Array]) -> tuple[Array, Array]:
        return later[0], later[1] + jnp.where(earlier[0] == later[0], earlier[1], 0)

    order, wanted, shape = jnp.argsort(group), jnp.arange(groups), (-1,) + (1,) * (values.ndim - 1)
    ordered = jnp.asarray(group)[order]
    _, running = lax.associative_scan(carry, (ordered.reshape(shape), jnp.asarray(values)[order]))
    last = jnp.searchsorted(ordered, wanted, side="right", method="scan_unrolled") - 1
    return jnp.where((ordered[last] == wanted).reshape(shape), running[last], 0)


def _fold(combine: Callable[[Array, Array], Array], slab: Array) -> Array:
    while len(slab) > MOST_UNROLLED:
        height = len(slab) // 8
        parts = [lax.slice_in_dim(slab, part * height, (part + 1) * height) for part in range(8)]
        slab = lax.optimization_barrier(jnp.concatenate([reduce(combine, parts), slab[8 * height :]]))
    rows = [lax.index_in_dim(slab, row, keepdims=False) for row in range(len(slab))]
    # Or XLA would fold the slab again for each row that reads the result.
    return lax.optimization_barrier(reduce(combine, rows))
