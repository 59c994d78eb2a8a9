"""Party-wise concentration (Mitra 2020): electors settle where their party's other voters live.

Each elector has a party k, in proportion to the votes not yet placed. With V_sk of the party's voters in district s so
far, the elector settles in one of the districts O that still have room, with

    P(s | k) = η_k · (V_sk + 1) / Σ_{u in O} (V_uk + 1) + (1 − η_k) / |O|
"""

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.geography.spatial.urn import SINGLES, TINY, draw_singly, leap, normalised, round_to_total

# Parties meet only when a district fills up. From the first that does, the leaps are short.
CLOSING = np.concatenate(
    [
        np.geomspace(1 / 16, 1 / 4, 6)[:-1],
        np.linspace(1 / 4, 0.9, 20),
        1 - 0.1 * 0.7 ** np.arange(1, 11),
        np.ones(3),
    ]
).astype(np.float32)
"""The share of all electors placed after each of the later leaps."""
# A supply that the first electors hardly dent, so that every district is equally likely from outside.
ENDLESS = np.float32(2**16)


def fill_by_concentration(
    key: PRNGKeyArray,
    eta: Float[Array, "party"],
    sizes: Int[Array, "district"],
    totals: Int[Array, "party"],
    *,
    doublings: int,
) -> Int[Array, "district party"]:
    """One election. Each party is an urn of districts, none larger than `2**doublings`."""
    capacity, supply = sizes.astype(np.float32), totals.astype(np.float32)
    opening = CLOSING[0] * 0.5 ** np.arange(max(doublings - 4, 0), 0, -1, dtype=np.float32)
    schedule = jnp.concatenate([opening, CLOSING])
    keys = jax.random.split(key, len(schedule) + 2)

    def admit(added: Array, room: Array) -> Array:
        """Those whom a full district turns away are placed by the next leap."""
        return added * jnp.minimum(room / jnp.maximum(added.sum(0), TINY), 1)

    def advance(votes: Array, step: tuple[Array, Array]) -> tuple[Array, None]:
        key, done = step
        room = jnp.maximum(capacity - votes.sum(0), 0)
        is_open = room > 1e-6 * capacity
        urns = (votes + 1) * is_open, normalised(is_open * 1.0), eta, done * supply - votes.sum(1)
        added = jax.vmap(leap, (0, 0, None, 0, 0))(sampling.uniform(key, votes.shape), *urns)
        return votes + admit(added, room), None

    uniform = sampling.uniform(keys[1], (len(totals), SINGLES, 1))
    first = jax.vmap(draw_singly, (0, None, 0, 0, None))(
        uniform, ENDLESS * (sizes > 0), eta, jnp.floor(CLOSING[0] * supply), (sizes > 0).sum()
    )
    votes, _ = jax.lax.scan(advance, admit(first, capacity), (keys[2:], schedule))
    votes += jnp.outer(normalised(jnp.maximum(supply - votes.sum(1), 0)), capacity - votes.sum(0))

    def settle(room: Array, party: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        column = round_to_total(*party, room)
        return room - column, column

    return jax.lax.scan(settle, sizes, (sampling.uniform(keys[0], totals.shape), votes, totals))[1].T
