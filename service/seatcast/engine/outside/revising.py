"""A sampler whose draws are revised, and the trial draws against which an estimate is weighed."""

from dataclasses import replace
from typing import Protocol

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.devices import compiled
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Bool, Float, PRNGKeyArray
from seatcast.engine.resolved.results import Results
from seatcast.engine.resolved.stages import Opinion, ShareSampler, Spread, Votes, VoteSampler

TRIAL_BLOCK, LEAST_TRIAL_DRAWS = 256, 256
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


def trial_draws(opinion: Opinion, spread: Spread, most: int, values: int) -> list[Votes]:
    """In blocks, and fewer than `most` where those would hold more than `values`.

    They only weigh an estimate against the model, so the forecast's seed has no part in them.
    """
    trial = jax.device_put(_Trial(opinion.sampler, spread.sampler, spread.block or TRIAL_BLOCK))
    first = compiled(_Trial.draw)(trial, np.uint32(0))
    rows = sum(map(len, jax.tree.leaves(first)))
    blocks = -(-max(min(values // rows, most), LEAST_TRIAL_DRAWS) // trial.block)
    return [first, *(compiled(_Trial.draw)(trial, np.uint32(number)) for number in range(1, blocks))]


@pytree
class _Trial:
    opinion: ShareSampler
    geography: VoteSampler
    block: int = static()

    def draw(self, number: np.uint32) -> Votes:
        opinion_key, geography_key = jax.random.split(sampling.seeded(number))
        shares = jax.lax.optimization_barrier(self.opinion.draw(opinion_key, self.block))
        return self.geography.draw(geography_key, shares)
