import io
import math

import pandas as pd
import pytest

from tests.made_up_states import EVE, LEANS, declared, votes
from tests.running import until

DEM = {"parties": ["DEM"], "majority": True}
OPTIONS = {"draws": 8000, "as_of": "2024-11-06"}


@pytest.fixture(scope="module")
def ids(sqlite_api):
    polls = [{"pollster": f"P{n}", "end_date": str(EVE), "percent": {"DEM": 47, "REP": 47}} for n in range(5)]
    return [sqlite_api.put_election(declared(office), polls) for office in ("president", "senate")]


@pytest.fixture(scope="module")
def joint(sqlite_api, ids):
    return sqlite_api.run("/v1/joint-forecasts", {"elections": ids, **OPTIONS})


def part(api, joint, id):
    return api.get(f"/v1/forecasts/{joint['forecasts'][id]}").json()


def ask(api, joint, **question):
    return api.expect(200, api.post(f"/v1/joint-forecasts/{joint['id']}/queries", json=question))


def test_the_parts_are_ordinary_forecasts_whose_rows_are_the_same_worlds(sqlite_api, ids, joint):
    president, senate = (
        pd.read_csv(
            io.StringIO(
                sqlite_api.get(
                    f"/v1/forecasts/{joint['forecasts'][id]}/draws.csv?shares=true&winners=true"
                ).text
            )
        )
        for id in ids
    )
    won = president["winner.PA"] == "DEM"
    close = president["percent.PA.DEM"] - president["percent.PA.REP"] >= 2

    holds = ask(
        sqlite_api,
        joint,
        ask=[{"election": ids[1], "parties": ["DEM"], "seats": {"min": 16}}],
        given=[{"election": ids[0], "district": "Pennsylvania", "winner": "DEM"}],
    )
    by_two = ask(
        sqlite_api,
        joint,
        ask=[{"election": ids[0], "district": "PA", "parties": ["DEM"], "margin": {"min": 2}}],
    )

    assert sqlite_api.get(f"/v1/elections/{ids[1]}/forecasts/latest").json()["joint"] == joint["id"]
    assert (senate["seats.DEM"] + senate["seats.REP"] == 30).all()
    assert holds["probability"] == pytest.approx((senate["seats.DEM"][won] >= 16).mean())
    assert holds["probability"] > (senate["seats.DEM"] >= 16).mean() + 0.04
    assert by_two["probability"] == pytest.approx(close.mean(), abs=0.002)


def test_a_tied_senate_goes_to_the_party_that_wins_the_presidency(sqlite_api, ids, joint):
    tied = {"election": ids[1], "parties": ["DEM"], "seats": {"min": 15, "max": 15}}

    overall = ask(sqlite_api, joint, ask=[{"election": ids[1], **DEM}])["probability"]
    assert part(sqlite_api, joint, ids[1])["parties"][0]["p_majority"] == pytest.approx(overall)
    for wins in (True, False):
        given = [tied, {"election": ids[0], **DEM, "majority": wins}]
        assert ask(sqlite_api, joint, ask=[{"election": ids[1], **DEM}], given=given)["probability"] == wins


def test_margins_are_scored_and_an_even_college_is_nobodys(sqlite_api, ids, joint):
    forecast = part(sqlite_api, joint, ids[0])
    [dem] = (one for one in forecast["districts"][0]["parties"] if one["id"] == "DEM")

    scores = sqlite_api.post(
        f"/v1/forecasts/{forecast['id']}/scores", json={"votes": {"PA": votes(3)}}
    ).json()

    assert scores["margin_rmse"] == pytest.approx(abs(3 - dem["margin"]["mean"]))
    assert scores["log_loss"] == pytest.approx(-math.log(dem["p_win"]))
    assert forecast["house"]["p_hung"] == forecast["parties"][0]["p_half"] > 0.05
    assert len(forecast["district_trends"]["districts"]) == len(LEANS)


def test_an_independents_win_is_a_win_for_the_party_that_they_sit_with(sqlite_api):
    parties = ["DEM", "REP", {"id": "Kay", "sits_with": "DEM"}]
    senate = declared("senate", {"NY": {"standing": ["Kay", "REP"]}}, parties=parties)
    forecast = sqlite_api.run("/v1/forecasts", {"election": sqlite_api.put_election(senate), **OPTIONS})
    path, kay = f"/v1/forecasts/{forecast['id']}", forecast["districts"][4]["parties"][0]

    for name in ("Kay", "DEM"):
        for test in ({"winner": name}, {"parties": [name], "margin": {"min": 0}}):
            answer = sqlite_api.post(f"{path}/queries", json={"ask": [{"district": "NY", **test}]}).json()
            assert answer["probability"] == pytest.approx(kay["p_win"])
        scores = sqlite_api.post(f"{path}/scores", json={"winners": {"NY": name}}).json()
        assert scores["log_loss"] == pytest.approx(-math.log(kay["p_win"]))
    assert kay["id"] == "Kay"


def test_a_condition_must_name_one_of_the_elections_and_they_must_share_a_day(sqlite_api, ids, joint):
    later = sqlite_api.put_election(declared("senate", date="2026-11-03"))

    for condition in (DEM, {"election": "house", **DEM}):
        answer = sqlite_api.post(f"/v1/joint-forecasts/{joint['id']}/queries", json={"ask": [condition]})
        assert "ask[0].election" in sqlite_api.expect(422, answer)["detail"]
    assert (
        "2026-11-03"
        in sqlite_api.expect(
            422, sqlite_api.post("/v1/joint-forecasts", json={"elections": [ids[0], later]})
        )["detail"]
    )


def test_results_and_calls_in_one_election_move_the_other(sqlite_api, ids, joint):
    results = (
        "district,party,votes,counted_percent,called\nPA,DEM,440000,100,\nPA,REP,560000,100,\nMI,REP,,,yes\n"
    )
    sqlite_api.put(f"/v1/elections/{ids[0]}/results", content=results).raise_for_status()

    night = sqlite_api.run("/v1/joint-forecasts", {"elections": ids, **OPTIONS})

    pennsylvania, _, michigan = (
        one["parties"][0] for one in part(sqlite_api, night, ids[0])["districts"][:3]
    )
    before, after = (part(sqlite_api, one, ids[1])["parties"][0]["seats"]["mean"] for one in (joint, night))
    assert (pennsylvania["margin"]["low"], michigan["id"], michigan["p_win"]) == (pytest.approx(12), "REP", 1)
    assert after < before - 0.3


def test_evidence_in_one_election_refreshes_those_that_go_with_it(sqlite_api):
    first, second = (sqlite_api.put_election(declared(office)) for office in ("president", "senate"))
    refresh = {"together_with": [second], "quiet_seconds": 0, "draws": 1000}
    sqlite_api.put(f"/v1/elections/{first}/publishing", json={"refresh": refresh}).raise_for_status()

    sqlite_api.post(
        f"/v1/elections/{first}/polls", json={"end_date": str(EVE), "percent": {"DEM": 48, "REP": 46}}
    )

    assert until(lambda: sqlite_api.get(f"/v1/elections/{second}/forecasts/latest").json().get("joint"))


def test_a_table_of_races_with_no_votes_starts_an_election(sqlite_api):
    path, races = (
        "/v1/elections/races/districts?rules=us-president",
        "district,seats,part_of\nME,2,\nME-1,1,ME\n",
    )

    sqlite_api.expect(201, sqlite_api.put(path, content=races))

    stored = sqlite_api.get("/v1/elections/races").json()
    assert ([party["id"] for party in stored["parties"]], stored["districts"][1]["part_of"]) == (
        ["DEM", "REP"],
        "ME",
    )
