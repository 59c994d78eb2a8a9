import pandas as pd
import pytest

from tests.running import WAIT, until
from tests.synthetic_census import ELECTION, people, tables


def upload(api, named):
    path = f"/v1/elections/{api.put_election(ELECTION)}"
    for name, table in named.items():
        api.expect(200, api.put(f"{path}/{name}", content=table.to_csv(index=False)))
    return path


def read_frame(api, path):
    return pd.DataFrame(api.expect(200, api.get(f"{path}/frame", params={"limit": 100}))["items"])


def test_a_built_frame_becomes_the_elections_and_a_survey_is_held_against_it(api):
    path = upload(api, tables())
    request = {
        "previous_result": {"vote": "last", "turnout": "voted"},
        "correct": {"study": ["previous-result"]},
    }
    report = api.run(f"{path}/frame-builds", request)
    assert api.expect(200, api.get(f"/v1/frame-builds/{report['id']}")) == report
    assert [margin["largest_gap"] for margin in report["margins"]] == pytest.approx([0, 0], abs=1e-3)
    frame = read_frame(api, path)
    assert (len(frame), frame["count"].sum()) == (report["cells"], pytest.approx(100_000))

    assert "no survey" in api.expect(409, api.get(f"{path}/representativeness"))["detail"]
    survey = people(500, 3).rename(columns={"last": "vote"})
    api.expect(200, api.put(f"{path}/survey", content=survey.to_csv(index=False)))
    (whole,) = api.expect(200, api.get(f"{path}/representativeness"))["samples"]
    voted = next(level for level in whole["levels"] if (level["trait"], level["level"]) == ("voted", "1"))
    assert voted["frame_percent"] == pytest.approx(62)
    assert voted["sample_percent"] == pytest.approx(100 * survey["voted"].mean())


def test_a_build_needs_no_options(sqlite_api):
    path = upload(sqlite_api, tables())
    report = sqlite_api.expect(201, sqlite_api.post(f"{path}/frame-builds", headers=WAIT))
    assert [source["name"] for source in report["sources"]] == ["household", "study", "census"]


def test_a_faulty_build_is_refused_before_it_is_queued(sqlite_api):
    api = sqlite_api
    refused = api.post(f"{upload(api, {})}/frame-builds", json={})
    assert "PUT /v1/elections/{id}/samples/{name}" in api.expect(422, refused)["detail"]
    path = upload(api, tables())
    for request in ({"traits": ["tenur"]}, {"cap": 0.5}, {"imputation": {"tres": 5}}, {"margins": ["x"]}):
        assert api.expect(422, api.post(f"{path}/frame-builds", json=request))["detail"].startswith(*request)
    api.expect(404, api.get(f"{path}/frame"))
    api.expect(404, api.post("/v1/elections/nowhere/frame-builds", json={}))


def test_a_frame_uploaded_during_a_build_is_kept(sqlite_api):
    api, path = sqlite_api, upload(sqlite_api, tables())
    job = api.expect(202, api.post(f"{path}/frame-builds", json={"imputation": {"trees": 200}}))
    api.expect(200, api.put(f"{path}/frame", content="area,count\nNorth,1\nSouth,2\nIsles,3\n"))
    error = until(lambda: api.get(f"/v1/jobs/{job['id']}").json()["error"])
    assert (error["status"], "newer frame" in error["detail"]) == (409, True)
    assert read_frame(api, path)["count"].tolist() == [1, 2, 3]
