"""A sampler whose draws are revised, and the trial draws against which an estimate is weighed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Bool, Float, PRNGKeyArray
from seatcast.engine.resolved.results import Results
from seatcast.engine.resolved.stages import Opinion, ShareSampler, Spread, Votes, VoteSampler

TRIAL_BLOCK = 256
TINY = 1e-20


class Revision(Protocol):
    def apply(self, key: PRNGKeyArray, votes: Votes) -> Votes: ...


@pytree
class Revised:
    sampler: VoteSampler
    revision: Revision

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        # The sampler takes the key as it would alone, so that only the revision moves the draws.
        votes = jax.lax.optimization_barrier(self.sampler.draw(key, shares))
        return self.revision.apply(jax.random.fold_in(key, _depth(self)), votes)


def _depth(sampler: VoteSampler) -> int:
    """A number for each revision of a chain, beyond those of the keys that a sampler splits off."""
    return _depth(sampler.sampler) + 1 if isinstance(sampler, Revised) else 2**20


def revised(spread: Spread, revision: Revision) -> Spread:
    return replace(spread, sampler=Revised(spread.sampler, revision))


def with_lists(districts: Contests, votes: Votes, lists: Float[Array, "candidacy draw"]) -> Votes:
    """The national shares move by as much as the districts' votes do."""
    lists = jax.lax.optimization_barrier(lists)
    change = total_by(lists - votes.lists, districts.party, len(votes.shares))
    return votes._replace(shares=jnp.maximum(votes.shares + change / votes.lists.sum(0), 0), lists=lists)


def unreported(results: Results, districts: int) -> Bool[np.ndarray, "district"]:
    """Those with no votes counted and no call."""
    return ~np.isin(np.arange(districts), list(results.districts))


def trial_draws(opinion: Opinion, spread: Spread, draws: int) -> Iterator[Votes]:
    """In blocks. They only weigh an estimate against the model, so the forecast's seed has no part in them."""
    block = spread.block or TRIAL_BLOCK
    samplers = jax.device_put((opinion.sampler, spread.sampler))
    for number in range(-(-draws // block)):
        yield _draw(*samplers, np.uint32(number), block)


@partial(jax.jit, static_argnames="block")
def _draw(opinion: ShareSampler, geography: VoteSampler, number: np.uint32, block: int) -> Votes:
    opinion_key, geography_key = jax.random.split(jax.random.key(number))
    return geography.draw(geography_key, jax.lax.optimization_barrier(opinion.draw(opinion_key, block)))
