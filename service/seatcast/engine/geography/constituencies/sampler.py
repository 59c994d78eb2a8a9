"""Draws the first votes from the drawn lists, conditioned on the constituencies that have reported."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.factors.model import LEVEL, Factors, family
from seatcast.engine.geography.constituencies.model import SHARING_PARTIES, FirstVotes

if TYPE_CHECKING:
    from seatcast.engine.factors.conditioning import Conditioned, Update
    from seatcast.engine.geography.swing.settings import NightSettings, SwingSettings

LEAST_ROOT = 1e-3
MOST_LEARNED = 600
"""Of a family's factors."""


@pytree
class Counting:
    update: Update
    counted: Float[np.ndarray, "first_vote 1"]
    """The votes that are in already, as a share of all that the constituency will have."""
    uncounted: Float[np.ndarray, "first_vote 1"]
    called: Bool[np.ndarray, "first_vote"]


@pytree
class FirstVoteSampler:
    districts: Contests
    constituencies: Contests
    candidacy: Int[np.ndarray, "first_vote"]
    follows: Bool[np.ndarray, "first_vote 1"]
    """Whether it has a list."""
    offset: Float[np.ndarray, "first_vote 1"]
    errors: Factors
    chance: Float[np.ndarray, "first_vote 1"]
    counting: Counting | None

    def draw(
        self, key: PRNGKeyArray, lists: Float[Array, "candidacy draw"]
    ) -> Float[Array, "first_vote draw"]:
        error_key, stand_key, update_key = jax.random.split(key, 3)
        barrier, draws = jax.lax.optimization_barrier, lists.shape[-1]
        list_root = barrier(jnp.sqrt(lists / (self.districts.totals(lists) + 1e-20)))
        root = self.follows * list_root[self.candidacy] + self.offset + self.errors.draw(error_key, draws)
        if self.counting:
            root = self.counting.update.apply(update_key, root.clip(LEAST_ROOT))
        stands = sampling.uniform(stand_key, root.shape) < self.chance
        votes = barrier(jnp.where(stands, root.clip(LEAST_ROOT) ** 2, 0))
        shares = votes / (self.constituencies.totals(votes) + 1e-20)
        if not self.counting:
            return shares
        shares = barrier(self.counting.counted + self.counting.uncounted * shares)
        return self.constituencies.put_ahead(shares, self.counting.called)


def first_vote_sampler(
    first: FirstVotes, settings: SwingSettings, scale: float, night: bool
) -> FirstVoteSampler:
    """`scale` multiplies the errors. On the `night` the kernel has room for results, though there be none yet."""
    table, sizes = first.table, settings.constituencies
    offset = first.offset(sizes, scale)
    root = (np.sqrt(first.list_share) + offset).clip(0)
    share = np.maximum(root**2, first.so_far)
    errors, counting = first.errors(sizes, share, scale), None
    if night or any(seat.counted_percent or seat.called for seat in first.seats):
        done = np.array([s.counted_percent / 100 * any(s.votes.values()) for s in first.seats])[table.contest]
        # Real results stray from the model, however little noise the draws are given.
        learned = _learn(
            first, first.errors(sizes, share, max(scale, 1)), root, done, settings.night, min(scale, 1)
        )
        errors = learned.first_draw(errors)
        called = [first.seats[at].called == name for at, name in zip(table.contest, first.names, strict=True)]
        # Once all is counted, a call says only how the lot fell in a tie.
        called &= table.real & ((done < 1) | (first.so_far == first.most(first.so_far * first.named)))
        counting = Counting(learned.update, _column(first.so_far * done), _column(1 - done), called)
    return FirstVoteSampler(
        districts=first.ballot.districts,
        constituencies=replace(table, votes=first.previous),
        candidacy=first.ballot.first_vote_lists.clip(0),
        follows=first.list_share[:, None] > 0,
        offset=_column(offset),
        errors=errors,
        chance=_column(first.chance),
        counting=counting,
    )


def _learn(
    first: FirstVotes,
    errors: Factors,
    root: np.ndarray,
    done: np.ndarray,
    settings: NightSettings,
    noise: float,
) -> Conditioned:
    # SciPy's sparse matrices take a while to load, and only election night needs them.
    from seatcast.engine.factors.conditioning import Readings, condition, order_error

    exposure, seen = errors.covariates[LEVEL], first.so_far > 0
    party = errors.families[0].factor
    order = family("order", party, settings.order * (party < SHARING_PARTIES), covariate="order")
    factors = replace(
        errors,
        covariates=errors.covariates | {"order": -done * exposure},
        families=(*(one.leading(MOST_LEARNED) for one in errors.families), order),
    )
    blur = order_error(settings.own_order * exposure, done, np.zeros(len(done)))
    readings = Readings(
        contests=replace(first.table, votes=first.previous),
        seen=seen,
        root=np.sqrt(first.so_far),
        covariates=errors.covariates | {"order": (1 - done) * exposure},
        noise=(1 - done) * blur,
        rest_noise=-done * blur,
        weight=done,
    )
    return condition(factors, root, readings, None, undrawn=("order",), pooled=("region",), noise=noise)


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]
