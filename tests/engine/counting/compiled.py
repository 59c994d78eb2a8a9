"""The count as a forecast runs it. Nothing here needs more than the engine's own packages."""

import jax
import numpy as np

from seatcast.engine.arrays.devices import compiler_options
from seatcast.engine.counting.counter import prepare_counter
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.stages import Votes


def ballot_of(election):
    return lay_out(election, [each.votes for each in election.districts])


def _count(counter, key, votes):
    return counter.count(key, votes)


_compiled = jax.jit(_count, compiler_options=compiler_options(jax.devices()[0]))


def simulate(election, ballot, lists, candidates=None, constituencies=None):
    """The float32 count of votes by candidacy and draw."""
    parts = (None if part is None else np.float32(part) for part in (lists, constituencies, candidates))
    counted = _compiled(prepare_counter(election, ballot), jax.random.key(0), Votes(None, *parts))
    return jax.tree.map(np.asarray, counted)
