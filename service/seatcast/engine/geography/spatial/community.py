"""Elector communities (Mitra 2020): a district's electors form communities, and each votes as a block.

It is a Chinese restaurant franchise. After i electors of a district, the next joins a community of m with probability
m / (i + α), and founds one with α / (i + α). With t_k communities so far, in any district, for party k of K, and r_k of
the party's votes not yet placed, a community votes for k with

    P(k) ∝ [β · (t_k + 1) / (Σt + K) + (1 − β) · r_k / Σr] · 1(r_k > 0)

The equations are reconstructed from the paper's prose.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.geography.spatial.urn import TINY, as_normal, leap, live_urn, normalised, round_to_total

SINGLES = 12
"""Communities of each district that vote one at a time. They come roughly largest first."""
PIECES = np.array([1 / 5, 1 / 4, 1 / 3, 1 / 2, 1, 1], np.float32)
"""The share of a district's undecided electors that each leap then takes."""


def fill_by_community(
    key: PRNGKeyArray,
    alpha: Float[Array, ""],
    beta: Float[Array, ""],
    sizes: Int[Array, "district"],
    totals: Int[Array, "party"],
) -> Int[Array, "district party"]:
    """One election, filling the districts in the order given."""
    parties = len(totals)
    standing = (totals > 0).sum()

    def fill_district(
        state: tuple[Array, Array], district: tuple[Array, Array]
    ) -> tuple[tuple[Array, Array], Array]:
        (left, picks), (key, size) = state, district
        wanted, supply = size.astype(np.float32), left.astype(np.float32)
        uniform = sampling.uniform(key, (3 * SINGLES + 3 * len(PIECES) * parties + 1,))

        def vote_singly(state: Any, uniform: Array) -> tuple[Any, None]:
            """One community, by stick-breaking. Members whom a party has no votes left for pick again."""
            votes, picks, turned_away = state
            undecided = wanted - votes.sum()
            stick = -jnp.expm1(jnp.log(uniform[0]) / alpha)
            joining = jnp.maximum(undecided - 1, 0) * stick
            founded = 1 + jnp.round(joining + jnp.sqrt(joining * (1 - stick)) * as_normal(uniform[2])).clip(0)
            members = jnp.clip(jnp.where(turned_away > 0, turned_away, founded), 0, jnp.maximum(undecided, 0))
            balls, outside, pull = live_urn(picks, supply - votes, beta, standing)
            ladder = jnp.cumsum(pull * normalised(balls) + (1 - pull) * outside)
            chosen = (jnp.arange(parties) == (ladder <= uniform[1] * ladder[-1]).sum()) & (members > 0)
            added = jnp.minimum(members, supply - votes) * chosen
            return (votes + added, picks + chosen, members - added.sum()), None

        def vote_together(state: Any, step: tuple[Array, Array]) -> tuple[Any, None]:
            (votes, picks), (piece, uniform) = state, step
            undecided = jnp.maximum(wanted - votes.sum(), 0)
            communities = alpha * jnp.log((undecided + alpha) / (undecided * (1 - piece) + alpha))
            balls, outside, pull = live_urn(picks, supply - votes, beta, standing)
            # The size of the community that an elector of this piece can expect to be in.
            clump = ((2 - piece) * undecided + alpha) / (1 + alpha)
            expected = pull * normalised(balls) + (1 - pull) * outside
            shares = _dirichlet(uniform[:2], expected * jnp.maximum(piece * undecided / clump - 1, 0.01))
            new_picks = leap(uniform[2], balls, outside, pull, communities)
            return (jnp.minimum(votes + piece * undecided * shares, supply), picks + new_picks), None

        start = jnp.zeros_like(supply), picks, jnp.zeros_like(wanted)
        (votes, picks, _), _ = jax.lax.scan(vote_singly, start, uniform[: 3 * SINGLES].reshape(-1, 3))
        steps = jnp.asarray(PIECES), uniform[3 * SINGLES : -1].reshape(-1, 3, parties)
        (votes, picks), _ = jax.lax.scan(vote_together, (votes, picks), steps)
        row = round_to_total(uniform[-1], votes, size, left)
        return (left - row, picks), row

    start = totals, jnp.zeros(parties, np.float32)
    return jax.lax.scan(fill_district, start, (jax.random.split(key, len(sizes)), sizes))[1]


def _dirichlet(uniform: Float[Array, "2 party"], shapes: Float[Array, "party"]) -> Float[Array, "party"]:
    """Without a loop: Wilson and Hilferty's cubed normal for each shape plus one, scaled back by a uniform."""
    ninth = 1 / (9 * (shapes + 1))
    root = jnp.maximum(1 - ninth + jnp.sqrt(ninth) * as_normal(uniform[0]), 1e-3)
    return jax.nn.softmax(jnp.log((shapes + 1) * root**3) + jnp.log(uniform[1]) / jnp.maximum(shapes, TINY))
