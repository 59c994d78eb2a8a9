import statistics

import pytest

from tests import brasilia
from tests.official import official
from tests.shared_data import needs_data
from tests.small import ELECTION

KNOWN = brasilia.ELECTION | {
    "districts": [{"id": "DF", "seats": 24, "votes": brasilia.VOTES, "blank": 408_281}]
}


@pytest.mark.slow
def test_brasilia_2010_from_a_blind_guess_to_a_large_sample(sqlite_api):
    request = {
        "election": KNOWN,
        "sample_sizes": [0, 200, 1000, 20_000],
        "random_samples": 10,
        "draws": 50_000,
    }

    study = sqlite_api.run("/v1/studies", request)

    blind, _, thousand, _ = study["curve"]
    assert blind["perfect"]["performance_rate"] == pytest.approx(0.042, abs=0.0005)
    # The paper prints 0.741. Its listed sample has one ballot fewer for PSL/PTN than rounding gives.
    assert thousand["perfect"]["performance_rate"] == pytest.approx(0.741, abs=0.002)
    sample = {"counts": brasilia.PERFECT_SAMPLE | {"PSL/PTN": 46}}
    forecast = sqlite_api.forecast(brasilia.ELECTION, polls=[sample], model="dirichlet")
    scores = sqlite_api.post(f"/v1/forecasts/{forecast['id']}/scores", json={"seats": brasilia.SEATS}).json()
    assert thousand["perfect"] == pytest.approx(
        {name: scores[name] for name in thousand["perfect"]}, abs=0.002
    )
    random = [point["random"]["performance_rate"]["mean"] for point in study["curve"]]
    assert random == sorted(random)
    assert thousand["random"]["performance_rate"]["low"] < random[2] < thousand["perfect"]["performance_rate"]
    assert sqlite_api.get(f"/v1/studies/{study['id']}").json() == study


def test_votes_under_an_alias_are_studied_as_the_partys_own(sqlite_api):
    def districts(name):
        votes = {name: 6100, "B": 2900, "C": 1000}
        parties = [{"id": "A", "aliases": ["Alpha"]}, "B", "C"]
        election = ELECTION | {"parties": parties, "districts": [{"id": "All", "seats": 10, "votes": votes}]}
        request = {"election": election, "sample_sizes": [500], "random_samples": 1, "draws": 500}
        return sqlite_api.run("/v1/studies", request)["districts"]

    assert districts("Alpha") == districts("A")


def test_a_study_needs_a_result(sqlite_api):
    refusal = sqlite_api.post("/v1/studies", json={"election": ELECTION})
    assert "districts[0].votes" in sqlite_api.expect(422, refusal)["detail"]


@needs_data
def test_brazil_2010_performance_falls_as_a_states_lists_and_seats_grow(sqlite_api):
    districts = official("brazil-2010", candidates=False).request["districts"]
    parties = sorted({name for district in districts for name in district["votes"]})
    election = {"rules": "brazil-2010", "parties": parties, "districts": districts}

    study = sqlite_api.run("/v1/studies", {"election": election, "sample_sizes": [1000], "draws": 4000})

    points = [one["curve"][0] for one in study["districts"]]
    perfect = [point["perfect"]["performance_rate"] for point in points]
    random = [point["random"]["performance_rate"]["mean"] for point in points]
    assert [one["seats"] for one in study["districts"]] == [district["seats"] for district in districts]
    assert sum(random) < sum(perfect)
    for size in ("seats", "lists"):
        assert statistics.correlation([one[size] for one in study["districts"]], random) < -0.3
