import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest

from tests import small
from tests.engine.geography.spatial.elections import as_election

VOTES = np.random.default_rng(0).dirichlet([9, 7, 4], 20) * 11_000
ELECTION = as_election(VOTES.round().astype(int))
ELECTION["parties"][0] = {"id": "A", "aliases": ["first"]}
QUICK = {"geography": "polarization", "simulations": 256, "seed": 1}


@pytest.fixture(scope="module")
def fit(sqlite_api):
    return sqlite_api.run(f"/v1/elections/{sqlite_api.put_election(ELECTION)}/fits", QUICK)


def test_a_fit_is_kept_and_the_same_seed_gives_it_again(api, fit):
    again = api.run(f"/v1/elections/{api.put_election(ELECTION)}/fits", QUICK)
    assert api.expect(200, api.get(f"/v1/fits/{again['id']}")) == again
    assert again["parameters"] == fit["parameters"]
    gamma = again["parameters"]["gamma"]
    assert 0.5 < gamma["low"] < gamma["median"] < gamma["high"] < 1
    assert list(again["observed"]["seats"].values()) == np.bincount(VOTES.argmax(1), minlength=3).tolist()
    assert again["simulated"]["winner_percent"] == pytest.approx(again["observed"]["winner_percent"], abs=3)


def test_a_forecast_can_use_a_fit(sqlite_api, fit):
    model = {"type": "fixed", "percent": fit["observed"]["mean_percent"]}
    geography = {"type": "polarization", "fit": fit["id"]}
    forecast = sqlite_api.forecast(fit["election"], model=model, geography=geography, draws=256)
    assert forecast["geography"] == geography
    assert forecast["warnings"] == []
    assert {party["id"]: party["seats"]["mean"] for party in forecast["parties"]} == pytest.approx(
        fit["simulated"]["seats"], abs=0.7
    )
    assert forecast["statistics"]["winner_percent"] == pytest.approx(
        fit["simulated"]["winner_percent"], abs=1
    )


def test_a_sweep_comes_as_data_and_as_a_chart(sqlite_api, fit):
    request = {
        "party": "first",
        "percent": [15, 50],
        "concentration": [0.5, 1],
        "geography": "polarization",
        "draws": 64,
    }
    sweep = sqlite_api.run(f"/v1/elections/{fit['election']}/sweeps", request)
    seats = {(point["percent"], point["concentration"]): point["seats"]["mean"] for point in sweep["points"]}
    # Clustering wins a small party seats, and wastes a large one's votes.
    assert seats[15, 0.5] < 0.5 < 1.5 < seats[15, 1] < seats[50, 1] < 14 < 17 < seats[50, 0.5]
    chart = f"/v1/sweeps/{sweep['id']}/chart"
    assert "brings A" in "".join(ElementTree.fromstring(sqlite_api.get(f"{chart}.svg").content).itertext())
    rows = csv.DictReader(io.StringIO(sqlite_api.get(f"{chart}.csv").content.decode("utf-8-sig")))
    assert [float(row["seats_mean"]) for row in rows] == pytest.approx(list(seats.values()))


@pytest.mark.slow
def test_a_sweep_varies_only_the_party_s_own_eta(sqlite_api, fit):
    request = {"party": "C", "percent": [25], "geography": {"type": "concentration", "eta": 0.5}}
    sweep = sqlite_api.run(f"/v1/elections/{fit['election']}/sweeps", request)
    seats = [point["seats"]["mean"] for point in sweep["points"]]
    assert seats == sorted(seats)
    assert seats[0] < 0.1 < 1 < seats[-1]
    assert sqlite_api.get(f"/v1/sweeps/{sweep['id']}/chart.png").content.startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_comparison_ranks_the_three_models(sqlite_api, fit):
    comparison = sqlite_api.run(
        f"/v1/elections/{fit['election']}/comparisons", {"simulations": 256, "seed": 1}
    )
    assert sqlite_api.expect(200, sqlite_api.get(f"/v1/comparisons/{comparison['id']}")) == comparison
    models = {model["geography"]: model for model in comparison["models"]}
    assert len(models) == 3
    assert comparison["best"] == min(models, key=lambda kind: models[kind]["distance"])
    assert models["polarization"]["fit"]["parameters"] == fit["parameters"]


@pytest.mark.parametrize(
    ("path", "election", "body", "field"),
    [
        ("fits", small.ELECTION, {}, "districts"),
        ("fits", ELECTION | {"parties": ["A"]}, {}, "parties"),
        ("fits", ELECTION, {"geography": "swing"}, "geography"),
        ("fits", ELECTION, {"method": "guess"}, "method"),
        ("comparisons", small.ELECTION, {}, "districts"),
        ("sweeps", ELECTION, {"party": "Z"}, "party"),
        ("sweeps", ELECTION, {"party": "A", "concentration": [2]}, "concentration"),
        (
            "sweeps",
            ELECTION,
            {"party": "A", "geography": {"type": "community", "fit": "none"}},
            "geography.fit",
        ),
        ("sweeps", small.ELECTION, {"party": "A"}, "base_percent"),
    ],
)
def test_a_bad_request_is_refused_and_names_its_field(sqlite_api, path, election, body, field):
    response = sqlite_api.post(f"/v1/elections/{sqlite_api.put_election(election)}/{path}", json=body)
    assert sqlite_api.expect(422, response)["detail"].startswith(field)


def test_a_fit_of_another_model_is_refused(sqlite_api, fit):
    request = small.REQUEST | {"election": ELECTION, "geography": {"type": "community", "fit": fit["id"]}}
    assert (
        "fit of `polarization`"
        in sqlite_api.expect(422, sqlite_api.post("/v1/forecasts", json=request))["detail"]
    )
