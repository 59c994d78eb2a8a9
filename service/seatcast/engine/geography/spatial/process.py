"""Runs a model's kernel over a whole country, vmapped over simulations.

A *cell* is a set of districts that share one pool of votes. Most elections are one cell. More are needed
where parties stand only in some regions, or where the opinion model gives areas shares of their own.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests, lay_out_contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.geography.spatial.community import fill_by_community
from seatcast.engine.geography.spatial.concentration import fill_by_concentration
from seatcast.engine.geography.spatial.polarization import fill_by_polarization

if TYPE_CHECKING:
    from jaxtyping import Array, Float, Int, PRNGKeyArray

Kind = Literal["polarization", "community", "concentration"]
BLOCK = 64
"""Simulations that run side by side."""


@pytree
class Process:
    cells: Contests
    """The cells in buckets of like size. Where a contest has parties, a cell has districts."""
    kind: Kind = static()
    batch: int = static()
    doublings: int = static()
    """No district is larger than 2 to this power."""

    def draw(
        self,
        key: PRNGKeyArray,
        parameters: Float[Array, "draw parameter"],
        sizes: Int[Array, "draw district"],
        totals: Int[Array, "draw cell party"],
    ) -> Int[Array, "draw district party"]:
        """Tables that meet `sizes` and `totals` exactly.

        The parameters are gamma (once, or for each district), alpha and beta, or eta for each party.
        """
        return jax.vmap(self._fill)(jax.random.split(key, len(sizes)), parameters, sizes, totals)

    def _fill(self, key: PRNGKeyArray, parameters: Array, sizes: Array, totals: Array) -> Array:
        # Padding points one past the last district, which holds nobody.
        sizes = jnp.append(sizes, 0)
        table = jnp.zeros((len(sizes), totals.shape[1]), np.int32)
        keys = jax.random.split(key, len(totals))
        fill_cells = jax.vmap(partial(self._fill_cell, parameters, sizes))
        first = 0
        for members in self.cells.split(jnp.asarray(self.cells.party)):
            cells = jnp.asarray(self.cells.order)[first : (first := first + members.shape[1])]
            districts, rows = fill_cells(keys[cells], members.T, totals[cells])
            table = table.at[districts].set(rows)
        return table[:-1]

    def _fill_cell(
        self, parameters: Array, sizes: Array, key: PRNGKeyArray, districts: Array, totals: Array
    ) -> tuple[Array, Array]:
        if len(districts) == 1 or len(totals) == 1:
            return districts, jnp.minimum(sizes[districts, None], totals)
        if self.kind == "concentration":
            rows = fill_by_concentration(key, parameters, sizes[districts], totals, doublings=self.doublings)
            return districts, rows
        # The last districts take whatever is left, so which come last must be a matter of chance.
        order_key, key = jax.random.split(key)
        districts = districts[jnp.argsort(sampling.bits(order_key, districts.shape))]
        if self.kind == "community":
            return districts, fill_by_community(key, parameters[0], parameters[1], sizes[districts], totals)
        gamma = parameters[jnp.minimum(districts, len(parameters) - 1)]
        return districts, fill_by_polarization(
            key, gamma, sizes[districts], totals, doublings=self.doublings, batch=self.batch
        )


def lay_process(kind: Kind, sizes: np.ndarray, cell_of: np.ndarray | None = None, batch: int = 1) -> Process:
    """`cell_of` numbers each district's cell from 0; without it there is one."""
    cell_of = np.zeros(len(sizes), int) if cell_of is None else cell_of
    members = [
        dict.fromkeys(np.flatnonzero(cell_of == cell).tolist(), 0) for cell in range(cell_of.max() + 1)
    ]
    # An even number, so that elections of like size share a compiled kernel.
    doublings = 0 if kind == "community" else (int(sizes.max()).bit_length() + 1) // 2 * 2
    return Process(lay_out_contests(members, others=len(sizes)), kind, batch, doublings)
