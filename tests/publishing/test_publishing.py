import json
import time

from tests.running import until
from tests.small import ELECTION, OPTIONS, POLL


def history(api, id):
    return api.get(f"/v1/elections/{id}/forecasts").json()["items"]


def test_a_burst_of_polls_gives_one_refresh(api):
    id = api.put_election(ELECTION)
    api.expect(
        200, api.put(f"/v1/elections/{id}/publishing", json={"refresh": OPTIONS | {"quiet_seconds": 1}})
    )

    for number in range(4):
        api.expect(201, api.post(f"/v1/elections/{id}/polls", json=POLL | {"pollster": f"P{number}"}))

    until(lambda: history(api, id))
    time.sleep(1.5)
    assert len(history(api, id)) == 1
    assert api.get(f"/v1/elections/{id}/forecasts/latest").json()["polls_used"] == 4


def test_a_refresh_that_cannot_start_says_why_and_recovers(sqlite_api, sqlite_service):
    url = f"/v1/elections/{sqlite_api.put_election(ELECTION)}"
    sqlite_api.put(f"{url}/publishing", json={"refresh": OPTIONS | {"quiet_seconds": 0}})
    sqlite_api.put(url, json=ELECTION | {"name": "Renamed"})
    assert "No poll" in until(lambda: sqlite_api.get(f"{url}/publishing").json()["last_refresh"])["error"]
    until(lambda: "warning" in sqlite_api.expect(200, sqlite_api.get("/ready")))
    assert "seatcast_failing_refreshes 1.0" in sqlite_api.get("/metrics").text
    assert any(event["message"] == "A refresh cannot start" for event in sqlite_service.events())

    sqlite_api.post(f"{url}/polls", json=POLL)

    until(lambda: sqlite_api.get("/ready").json() == {"status": "ready"})


def next_event(lines):
    return json.loads(next(line for line in lines if line.startswith("data: ")).removeprefix("data: "))


def test_the_stream_tells_of_published_forecasts_and_of_one_that_was_missed(api):
    id = api.put_election(ELECTION, [POLL])
    old = api.forecast(id, **OPTIONS)["id"]

    with api.stream("GET", f"/v1/elections/{id}/events", timeout=30) as stream:
        api.forecast(id, publish=False, **OPTIONS)
        new = api.forecast(id, **OPTIONS)["id"]
        assert next_event(stream.iter_lines())["url"] == f"/v1/forecasts/{new}"

    with api.stream(
        "GET", f"/v1/elections/{id}/events", headers={"Last-Event-ID": old}, timeout=30
    ) as stream:
        assert next_event(stream.iter_lines())["id"] == new
