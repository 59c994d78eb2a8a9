"""Short ways of asking for a count."""

import pytest

from seatcast.engine.declared.presets import PRESETS
from seatcast.engine.errors import InvalidInput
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
