"""The compiled float32 count, against the exact one."""

from dataclasses import replace

import numpy as np
import pytest

from seatcast.engine.declared.papers import CountedCandidate, CountedDistrict
from seatcast.engine.declared.presets import PRESETS
from seatcast.features.allocations.explain import allocate
from seatcast.features.allocations.request import AllocationRequest
from tests.engine.counting.compiled import ballot_of, simulate
from tests.official import RESULTS, official, winners
from tests.shared_data import needs_data

DRAWS = 32
ONE_ROUND_PRESETS = [name for name, rule in PRESETS.items() if not rule.transfers_votes]
QUICK = ("brazil-2010", "denmark", "germany", "plurality", "spain", "zug")
SIZES = {"scotland": (9, 10, 11)} | dict.fromkeys(("plurality", "us-senate", "us-house"), (1, 1, 1))
SIZES |= dict.fromkeys(("germany", "new-zealand", "hungary", "italy"), (0, 0, 0))


def district(votes, seats, id="X", **more):
    return CountedDistrict(id=id, seats=seats, votes=dict(zip("ABCDEF", votes, strict=False)), **more)


def request(rules, *districts, **more):
    """Built without pydantic, so that the rules are tested where only the engine's packages are."""
    return AllocationRequest(rules=rules, districts=districts, **more)


def random_votes(draw, shape):
    return np.floor(draw.gamma(0.7, 1e5, (*shape, DRAWS)) + 100)


def compare(election, lists, personal=None):
    """Each draw's seats by candidacy and by party, from both counts."""
    ballot = ballot_of(election)
    fast = simulate(election, ballot, lists, personal)
    for draw in range(DRAWS):
        votes, candidates = iter(() if personal is None else personal[:, draw]), ballot.candidacies
        districts = tuple(
            replace(
                each,
                votes={name: lists[candidates[at, name], draw] for name in each.votes},
                candidates=tuple(replace(person, votes=next(votes)) for person in each.candidates),
            )
            for at, each in enumerate(election.districts)
        )
        exact = allocate(replace(election, districts=districts))
        assert not exact.ties
        assert winners(dict(zip(ballot.names, fast.parties[:, draw], strict=True))) == winners(exact.seats)
        for (at, name), slot in candidates.items():
            assert fast.lists[slot, draw] == exact.districts[at].seats.get(name, 0)
        if personal is not None:
            elected = {ballot.candidates[row][1].id for row in np.flatnonzero(fast.candidates[:, draw])}
            assert elected == {person.id for person in exact.districts[0].elected}


@pytest.mark.parametrize(
    "preset", [p if p in QUICK else pytest.param(p, marks=pytest.mark.slow) for p in ONE_ROUND_PRESETS]
)
def test_random_elections_agree_with_the_exact_count(preset):
    wins = {"constituency_seats": {"A": 2, "E": 1}} if PRESETS[preset].constituencies else {}
    districts = [
        district([2000] * 5, size, f"d{at}", region=f"r{at}", **wins)
        for at, size in enumerate(SIZES.get(preset, (6, 9, 23)))
    ]
    compare(request(preset, *districts), random_votes(np.random.default_rng(0), (15,)))


@pytest.mark.parametrize(
    "preset",
    ["brazil", *(pytest.param(p, marks=pytest.mark.slow) for p in ("brazil-2018", "brazil-2022", "finland"))],
)
def test_open_lists_and_alliances_agree_with_the_exact_count(preset):
    candidates = tuple(
        CountedCandidate(id=f"{name}{k}", party=name, votes=1) for name in "ABCDEF" for k in range(5)
    )
    election = request(preset, district([2000] * 6, 9, candidates=candidates), alliances=(("B", "C"),))
    personal = np.floor(np.random.default_rng(1).random((30, DRAWS)) ** 6 * 1e6) + np.arange(30)[:, None] * 7
    compare(election, personal.reshape(6, 5, DRAWS).sum(axis=1) + 5000, personal)


def test_exact_ties_and_thresholds_survive_single_precision():
    election = request(replace(PRESETS["spain"], threshold_percent=10), district([0.3] * 4, 9))
    # Each draw is the same election on another scale, so that its figures round differently.
    scales = np.random.default_rng(0).uniform(0.01, 1e6, 1024)

    def won(votes):
        return simulate(election, ballot_of(election), np.outer(votes, scales)).lists

    assert (won([60, 30, 10, 0]).T == [6, 3, 0, 0]).all()
    assert (won([47, 43, 10, 0]).T == [4, 4, 1, 0]).all()
    by_lot = won([50, 50, 0, 0])
    assert (by_lot.sum(axis=0) == 9).all()
    assert by_lot[0].mean() == pytest.approx(4.5, abs=0.06)
    assert not won([0, 0, 0, 0]).any()


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize("name", [*RESULTS, "india-2019"])
def test_official_seats(name):
    case = official(name)
    election = pytest.importorskip("seatcast.platform.validation").validate(AllocationRequest, case.request)
    ballot = ballot_of(election)
    personal = np.array([[person.votes] for _, person in ballot.candidates]) if ballot.candidates else None
    fast = simulate(election, ballot, ballot.districts.votes[:, None], personal)
    assert winners(dict(zip(ballot.names, fast.parties[:, 0], strict=True))) == case.seats


def test_the_smallest_election_compiles():
    election = request("dhondt", district([1], 2))
    assert simulate(election, ballot_of(election), [[1]]).lists.tolist() == [[2]]
