"""The count of a simulation, which has no papers: only first preferences, and a table of where votes go next.

A pile that leaves candidate i is shared among those who continue, and the papers that go nowhere, in proportion to

    table[kind i, kind j] × pull[j]        and        table[kind i, nowhere]

Normalising over whoever remains lets one table serve any field. A candidate with no votes is out.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays.reductions import highest, total
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, Num

NOWHERE, OWN = -2, -1
"""The table's last columns: papers that exhaust or stay at home, and the turnout of a finalist's own voters."""
SIGN = np.int32(-(2**31))
MOST_TERMS = 10
TINY = np.float32(1e-30)

Slab = Float[Array, "width district draw"]
Mask = Bool[Array, "width district draw"]
Table = Float[Array, "kind column draw"]


class Field(NamedTuple):
    """Districts of like width."""

    first: Slab
    pull: Slab
    kind: Int[Array, "width district"]
    loose: Float[Array, "district draw"]
    """The votes of those who cannot win, which move first. They are of the last kind."""
    lots: Int[Array, "district draw"]
    """Random bits."""


def most(values: Num[Array, "width district draw"], lots: Int[Array, "district draw"]) -> Mask:
    """The one with the highest value, if that is above zero. A lot settles a tie."""
    order = (_slots(values) ^ lots) & _slot_bits(values)
    level = (values == highest(values)) & (values > 0)
    return order == highest(jnp.where(level, order, -1))


def count_ranked(
    table: Table,
    field: Field,
    votes: Slab,
    seats: Int[Array, "district 1"],
    quota: Float[Array, "district draw"] | None,
    safe: Bool[Array, "width district 1"] | None,
    surplus_exhausts: bool,
) -> tuple[Slab, Float[Array, "step width district"]]:
    """The votes once one more candidate is left than there are seats, and the first draw's after each step.

    Each step moves the largest surplus or else, as always without a `quota`, the last candidate's pile.
    Those who are `safe` are never excluded.
    """
    (width, _, draws), (kinds, columns, _) = votes.shape, table.shape
    slots, bits, flat = _slots(votes), _slot_bits(votes), table.ravel()
    order = (slots ^ field.lots) & bits
    lane = lax.iota(np.int32, draws)
    column = field.kind[..., None] * draws

    def continuing(votes: Slab) -> Mask:
        return votes > 0 if quota is None else (votes > 0) & (votes < quota)

    def move(votes: Slab, pile: Array, weights: Slab, nowhere: Array) -> Slab:
        weights = lax.optimization_barrier(jnp.where(continuing(votes), weights * field.pull, 0))
        return votes + weights * lax.optimization_barrier(pile / (total(weights) + nowhere + TINY))

    def step(state: tuple[Slab, Array, Array], _: None) -> tuple[tuple[Slab, Array, Array], Array]:
        votes, left, settled = state
        # Positive floats sort as their bits do. With the slot in the lowest bits, one pass finds whose turn it is.
        size = lax.bitcast_convert_type(votes, np.int32) | bits
        turn = jnp.where(continuing(votes) if safe is None else continuing(votes) & ~safe, ~size, SIGN)
        if quota is not None:
            # The last winner's surplus stays. Moved, it could bring a loser within rounding of the quota.
            turn = jnp.where(votes > jnp.where(settled < seats - 1, quota, np.inf), size - bits, turn)
        chosen = highest(turn | order)
        slot, surplus = (chosen ^ field.lots) & bits, chosen >= 0
        moves = jnp.where(surplus, left > seats, (left > seats + 1) & (chosen > (SIGN | bits)))
        source = jnp.minimum(slot, width - 1)
        row = jnp.take_along_axis(field.kind.T, source, 1, mode="promise_in_bounds") * columns * draws + lane
        held = lax.bitcast_convert_type(jnp.where(surplus, chosen | bits, ~chosen), np.float32)
        keeps = jnp.zeros_like(held) if quota is None else jnp.where(surplus, quota, 0)
        nowhere = flat.at[row + (columns + NOWHERE) * draws].get(mode="promise_in_bounds")
        slot, row, keeps, pile, nowhere = lax.optimization_barrier(
            (
                jnp.where(moves, slot, -1),
                row,
                keeps,
                jnp.where(moves, held - keeps, 0),
                nowhere if surplus_exhausts else jnp.where(surplus, 0, nowhere),
            )
        )
        weights = flat.at[row + column].get(mode="promise_in_bounds", wrap_negative_indices=False)
        votes = move(jnp.where(slots == slot, keeps, votes), pile, weights, nowhere)
        return (votes, left - (moves & ~surplus), settled + (moves & surplus)), votes[..., 0]

    start = move(votes, field.loose, table[kinds - 1][field.kind], table[kinds - 1, NOWHERE])
    steps = max(width - 1 - (quota is None), 0)
    left = total(start > 0)
    settled = 0 * left if quota is None else total(start == quota)
    end, history = lax.scan(step, (start, left, settled), length=steps)
    return end[0], jnp.concatenate([start[None, ..., 0], history])


def elected_from(
    votes: Slab,
    lots: Int[Array, "district draw"],
    seats: Int[Array, "district 1"],
    called: Bool[Array, "width district 1"] | None,
) -> Mask:
    """All who are left but the last, unless there are seats for all."""
    left = votes > 0
    behind = lax.bitcast_convert_type(votes, np.int32) ^ np.int32(2**31 - 1)
    last = most(jnp.where(left if called is None else left & ~called, behind, 0), lots)
    return left & ~(last & (total(left) > seats))


def count_second_round(table: Table, field: Field, finalists: Mask) -> Slab:
    """All the piles of those who fail or withdraw move at once."""
    kinds, columns, draws = table.shape
    cells, kind = table.reshape(-1, draws), field.kind
    sources = jnp.concatenate([kind, jnp.full_like(kind[:1], kinds - 1)]) * columns
    pull = lax.optimization_barrier(jnp.where(finalists, field.pull, 0))
    piles = jnp.concatenate([jnp.where(finalists, 0, field.first), field.loose[None]])

    def rows(cell: Array) -> Slab:
        return cells.at[cell].get(mode="promise_in_bounds", wrap_negative_indices=False)

    weights = _added([rows(sources + kind[to]) * pull[to] for to in range(len(kind))])
    parts = lax.optimization_barrier(piles / (weights + rows(sources + columns + NOWHERE) + TINY))
    received = _added([rows(sources[of] + kind) * parts[of] for of in range(len(sources))])
    return jnp.where(finalists, field.first * rows(sources[:-1] + columns + OWN) + received * pull, 0)


def _added(terms: list[Array]) -> Array:
    """A loop that reads more rows than this at once is not vectorised."""
    whole = terms[0]
    for start in range(1, len(terms), MOST_TERMS):
        whole = lax.optimization_barrier(sum(terms[start : start + MOST_TERMS], whole))
    return whole


def _slots(slab: Array) -> np.ndarray:
    return np.arange(len(slab), dtype=np.int32)[:, None, None]


def _slot_bits(slab: Array) -> np.int32:
    return np.int32(2 ** (len(slab) - 1).bit_length() - 1)
