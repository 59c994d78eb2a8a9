"""Short ways of asking for a count."""

import jax
import numpy as np
import pytest

from seatcast.engine.arrays.devices import compiler_options
from seatcast.engine.counting.counter import prepare_counter
from seatcast.engine.declared.presets import PRESETS
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.stages import Votes
from seatcast.features.allocations.explain import allocate
from seatcast.features.allocations.request import AllocationRequest
from seatcast.platform.validation import validate

NAMES = "ABCDEFGHIJKL"
ONE_ROUND_PRESETS = [name for name, rule in PRESETS.items() if not rule.transfers_votes]


def named(values):
    return values if isinstance(values, dict) else dict(zip(NAMES, values, strict=False))


def district(votes, seats, id="X", **more):
    return {"id": id, "seats": seats, "votes": named(votes), **more}


def people(**lists):
    """Candidates from each list's personal votes, named A1, A2 and so on."""
    return [
        {"id": f"{party}{number}", "party": party, "votes": count}
        for party, votes in lists.items()
        for number, count in enumerate(votes, 1)
    ]


def request(rules, *districts, **more):
    return validate(AllocationRequest, {"rules": rules, "districts": list(districts), **more})


def count(rules, *districts, seed=0, **more):
    return allocate(request(rules, *districts, **more), seed)


def in_order(seats):
    return [seats[name] for name in sorted(seats)]


def seats(rules, *districts, **more):
    return in_order(count(rules, *districts, **more).seats)


def table(allocation):
    return [in_order(each.seats) for each in allocation.districts]


def refusal(rules, *districts, **more):
    with pytest.raises(InvalidInput) as caught:
        count(rules, *districts, **more)
    return str(caught.value)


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
