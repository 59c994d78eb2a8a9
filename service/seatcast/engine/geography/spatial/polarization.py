"""District-wise polarization (Mitra 2020): electors follow those who voted before them in their district.

Districts fill one after another. With V_k of a district's first i electors for party k of K, and r_k of the party's
votes not yet placed anywhere, the next elector votes for k with

    P(k) ∝ [γ · (V_k + 1) / (i + K) + (1 − γ) · r_k / Σr] · 1(r_k > 0)

A `batch` of electors decide at once, from the same probabilities.
"""

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.geography.spatial.urn import SINGLES, draw_singly, leap, live_urn, round_to_total

# Parties run out and the unplaced votes shift fastest at the end of a district, so the last leaps are short.
LAST_LEAPS = (0.35, 0.5, 0.65, 0.8, 0.92, 1.0, 1.0)


def fill_by_polarization(
    key: PRNGKeyArray,
    gamma: Float[Array, "district"],
    sizes: Int[Array, "district"],
    totals: Int[Array, "party"],
    *,
    doublings: int,
    batch: int,
) -> Int[Array, "district party"]:
    """One election, filling the districts in the order given. None is larger than `2**doublings`."""
    singles = SINGLES // batch * batch
    early_leaps = max(doublings - int(np.log2(max(SINGLES, batch))) - 2, 1)
    parties = (totals > 0).sum()

    def fill_district(left: Array, district: tuple[Array, ...]) -> tuple[Array, Array]:
        key, size, gamma = district
        wanted, supply = size.astype(np.float32), left.astype(np.float32)
        ends = _leap_ends(wanted, early_leaps, batch)
        uniform = sampling.uniform(key, (singles + len(ends) * len(left) + 1,))

        def advance(votes: Array, step: tuple[Array, Array]) -> tuple[Array, None]:
            end, uniform = step
            added = leap(uniform, *live_urn(votes, supply - votes, gamma, parties), end - votes.sum(), batch)
            # The next leap makes up for what a party no longer has.
            return jnp.minimum(votes + added, supply), None

        votes = draw_singly(uniform[:singles].reshape(-1, batch), supply, gamma, wanted, parties)
        votes, _ = jax.lax.scan(advance, votes, (ends, uniform[singles:-1].reshape(len(ends), -1)))
        row = round_to_total(uniform[-1], votes, size, left)
        return left - row, row

    return jax.lax.scan(fill_district, totals, (jax.random.split(key, len(sizes)), sizes, gamma))[1]


def _leap_ends(size: Float[Array, ""], early_leaps: int, batch: int) -> Float[Array, "leap"]:
    """How many electors are placed after each leap: a geometric series, then `LAST_LEAPS`."""
    start = max(SINGLES // batch, 0.5) * batch
    span = jnp.log(jnp.maximum(size * LAST_LEAPS[0] / start, 1))
    early = start * jnp.exp(span * np.linspace(0, 1, early_leaps + 2, dtype=np.float32)[1:-1])
    ends = jnp.concatenate([early, size * np.array(LAST_LEAPS, np.float32)])
    return jnp.minimum(jnp.ceil(ends / batch) * batch, size)
