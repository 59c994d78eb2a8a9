import json

import pytest

from tests.made_up_survey import AREAS, election, interview, population, shares, tables
from tests.shared_data import needs_data
from tests.survey_sets import BASELINES, survey_set

CELLS = population()


def upload(api, declared, **replaced):
    id = api.put_election(declared)
    for name, table in tables(CELLS, **replaced).items():
        api.expect(200, api.put(f"/v1/elections/{id}/{name}", content=table.to_csv(index=False)))
    return id


def test_a_survey_becomes_areas_seats_and_scores_without_its_respondents(sqlite_api):
    survey = interview(CELLS).assign(email="someone@example.org")
    forecast = sqlite_api.forecast(
        upload(sqlite_api, election(CELLS), survey=survey), model="multilevel", draws=4000
    )
    truth = shares(CELLS)[AREAS]
    assert [area["id"] for area in forecast["areas"]] == AREAS
    assert forecast["parties"][0]["seats"]["mean"] == pytest.approx((truth > 50).sum(), abs=1)
    assert "someone" not in json.dumps(forecast)

    results = [{"id": id, "percent": {"Left": p, "Right": 100 - p}, "turnout": 60} for id, p in truth.items()]
    scores = sqlite_api.expect(
        200, sqlite_api.post(f"/v1/forecasts/{forecast['id']}/scores", json={"areas": results})
    )
    assert scores["areas"]["mae"] < 2
    assert scores["areas"]["parties"][0]["correlation"] > 0.98
    assert [zone["id"] for zone in scores["zones"]["zone"]["errors"]] == ["North", "South"]


def test_a_frame_of_other_places_is_refused_before_a_job_starts(sqlite_api):
    declared = election(CELLS)
    declared["districts"][-1]["id"] = "Overseas"
    request = {"election": upload(sqlite_api, declared), "model": "multilevel"}
    assert "Overseas" in sqlite_api.expect(422, sqlite_api.post("/v1/forecasts", json=request))["detail"]


def test_polls_reach_the_seats_and_the_inputs_outlast_their_tables(sqlite_api):
    api, declared = sqlite_api, election(CELLS, date="2026-09-20")
    declared["districts"].append({"id": "Overseas", "seats": 1, "votes": {"Left": 12_000, "Right": 3000}})
    id = upload(api, declared)
    polls = [
        {
            "pollster": name,
            "end_date": "2026-09-18",
            "sample_size": 1500,
            "percent": {"Left": 46, "Right": 54},
        }
        for name in "ABCDEFGH"
    ]
    api.post(f"/v1/elections/{id}/polls", json=polls).raise_for_status()
    first = api.forecast(id, model="multilevel", draws=4000)
    assert first["polls_used"] == first["level"]["polls"] == 8
    assert first["level"]["survey_percent"]["Left"] > 53
    assert first["parties"][0]["percent"]["mean"] == pytest.approx(47, abs=1.5)
    assert first["districts"][-1]["parties"][0]["percent"]["mean"] == pytest.approx(75, abs=4)

    other = interview(population(swing=-0.5)).to_csv(index=False)
    api.expect(200, api.put(f"/v1/elections/{id}/survey", content=other))
    inputs = api.get(f"/v1/forecasts/{first['id']}/inputs").json()
    again = api.run("/v1/forecasts", inputs)
    assert (again["areas"], again["parties"]) == (first["areas"], first["parties"])

    late = polls[0] | {"end_date": "2026-09-19", "pollster": "I", "percent": {"Left": 43, "Right": 57}}
    api.post(f"/v1/elections/{id}/polls", json=late).raise_for_status()
    after = api.forecast(id, model="multilevel", draws=4000)
    moved = api.expect(200, api.get(f"/v1/forecasts/{after['id']}/changes", params={"since": first["id"]}))
    causes, [left] = moved["causes"], (party for party in moved["parties"] if party["id"] == "Left")
    by_poll, by_survey = causes["polls"][0]["points"]["Left"], causes["survey"]["Left"]
    # The first survey was discounted as far from the polls. The second lies a little above them.
    assert by_poll < -0.3 < 0.1 < by_survey
    assert causes["time"]["Left"] + by_poll + by_survey == pytest.approx(left["percent"]["change"], abs=0.25)

    mixed_up = inputs | {"tables": inputs["tables"] | {"areas": inputs["tables"]["survey"]}}
    assert "tables.areas" in api.expect(422, api.post("/v1/forecasts", json=mixed_up))["detail"]
    api.delete(f"/v1/elections/{id}/survey").raise_for_status()
    assert "deleted" in api.expect(422, api.post("/v1/forecasts", json=inputs))["detail"]


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize("votes", [True, False], ids=["districts", "columns"])
@pytest.mark.parametrize("name", BASELINES)
def test_multilevel_beats_the_best_baseline_by_a_tenth_with_honest_intervals(sqlite_api, name, votes):
    data = survey_set(name, votes=votes)
    data.upload(sqlite_api)
    forecast = sqlite_api.forecast(name, model="multilevel", draws=4000, seed=2)
    response = sqlite_api.post(f"/v1/forecasts/{forecast['id']}/scores", json={"areas": data.results})
    areas = sqlite_api.expect(200, response)["areas"]
    assert areas["mae"] <= 0.9 * BASELINES[name][0]
    assert 0.80 <= areas["coverage"] <= 0.97
    if name == "india_2019":
        assert forecast["turnout"]["mean"] == pytest.approx(67.5, abs=4)
    for alliance, won in zip(forecast["coalitions"], (354, 99), strict=False):
        assert alliance["seats"]["low"] <= won <= alliance["seats"]["high"]
