"""Elector communities: a district's electors form communities, and each votes as a block."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine import sampling
from seatcast.engine.geography.spatial.urn import TINY, leap, normalised, scattered, top_up, whole

if TYPE_CHECKING:
    from jaxtyping import Array, Float, Int, PRNGKeyArray

SINGLES = 12
"""Communities of each district that vote one at a time. They come roughly largest first."""
PIECES = np.array([1 / 5, 1 / 4, 1 / 3, 1 / 2, 1, 1], np.float32)
"""The share of a district's undecided electors that each leap then takes."""


def fill_by_community(
    key: PRNGKeyArray,
    alpha: Float[Array, ""],
    beta: Float[Array, ""],
    sizes: Int[Array, " district"],
    totals: Int[Array, " party"],
) -> Int[Array, "district party"]:
    """One election, filling the districts in the order given."""
    parties = len(totals)
    standing = (totals > 0).sum()

    def fill_district(
        state: tuple[Array, Array], district: tuple[Array, Array]
    ) -> tuple[tuple[Array, Array], Array]:
        (left, picks), (key, size) = state, district
        wanted, supply = size.astype(np.float32), left.astype(np.float32)
        uniform = sampling.uniform(key, (2 * SINGLES + 2 * len(PIECES) * parties + 1,))

        def bandwagon(votes: Array, picks: Array) -> tuple[Array, Array, Array]:
            """The urn from which communities pick: its balls, the outside and the pull."""
            balls = jnp.where(votes < supply, picks + 1, 0)
            local = beta * balls.sum() / (picks.sum() + standing)
            return balls, normalised(supply - votes), local / jnp.maximum(local + 1 - beta, TINY)

        def vote_singly(state: tuple[Array, ...], uniform: Array) -> tuple[tuple[Array, ...], None]:
            votes, picks, turned_away = state
            undecided = wanted - votes.sum()
            founded = 1 + jnp.round((undecided - 1) * -jnp.expm1(jnp.log(uniform[0]) / alpha))
            members = jnp.clip(jnp.where(turned_away > 0, turned_away, founded), 0, jnp.maximum(undecided, 0))
            balls, outside, pull = bandwagon(votes, picks)
            ladder = jnp.cumsum(pull * normalised(balls) + (1 - pull) * outside)
            chosen = (jnp.arange(parties) == (ladder <= uniform[1] * ladder[-1]).sum()) & (members > 0)
            added = jnp.minimum(members, supply - votes) * chosen
            return (votes + added, picks + chosen, members - added.sum()), None

        def vote_together(
            state: tuple[Array, ...], step: tuple[Array, Array]
        ) -> tuple[tuple[Array, ...], None]:
            (votes, picks), (piece, uniform) = state, step
            undecided = jnp.maximum(wanted - votes.sum(), 0)
            communities = alpha * jnp.log((undecided + alpha) / (undecided * (1 - piece) + alpha))
            balls, outside, pull = bandwagon(votes, picks)
            # The size of the community that an elector of this piece can expect to be in.
            clump = (2 - piece) * (undecided + alpha) / (1 + alpha)
            expected = pull * normalised(balls) + (1 - pull) * outside
            shares = scattered(uniform[0], expected, piece * undecided, clump)
            new_picks = leap(uniform[1], balls, outside, pull, communities)
            return (top_up(votes, piece * undecided * shares, supply), picks + new_picks), None

        start = jnp.zeros_like(supply), picks, jnp.zeros_like(wanted)
        (votes, picks, _), _ = jax.lax.scan(vote_singly, start, uniform[: 2 * SINGLES].reshape(-1, 2))
        steps = PIECES, uniform[2 * SINGLES : -1].reshape(-1, 2, parties)
        (votes, picks), _ = jax.lax.scan(vote_together, (votes, picks), steps)
        row = whole(uniform[-1], votes, size, left)
        return (left - row, picks), row

    start = totals, jnp.zeros(parties, np.float32)
    return jax.lax.scan(fill_district, start, (jax.random.split(key, len(sizes)), sizes))[1]
