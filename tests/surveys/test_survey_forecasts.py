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


def test_a_district_outside_the_frame_is_refused_before_a_job_starts(sqlite_api):
    declared = election(CELLS)
    declared["districts"].append({"id": "Overseas", "seats": 1})
    request = {"election": upload(sqlite_api, declared), "model": "multilevel"}
    assert "Overseas" in sqlite_api.expect(422, sqlite_api.post("/v1/forecasts", json=request))["detail"]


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
