import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.running import WAIT, until
from tests.small import ELECTION, ENDLESS, OPTIONS, POLL, REQUEST


def start(api, request):
    url = api.post("/v1/forecasts", json=request).headers["location"]
    until(lambda: api.get(url).json()["progress"] > 0.05)
    return url


def long_children(service):
    """Those that are computing a long job, which run at the lowest priority."""
    lowest, busy = min(psutil.Process().nice() + 12, 19), []
    for child in psutil.Process(service.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            if child.nice() == lowest and child.cpu_percent(0.3) > 0:
                busy.append(child)
    return busy


def test_a_long_job_shows_progress_holds_up_no_other_and_stops_when_cancelled(postgres_service):
    api = postgres_service.api
    url = start(api, ENDLESS)

    assert api.run("/v1/forecasts", REQUEST)["draws"] == REQUEST["draws"]
    assert api.get(url).json()["status"] == "running"
    assert long_children(postgres_service)

    assert api.expect(200, api.delete(url))["status"] == "cancelled"
    until(lambda: not long_children(postgres_service), 10)
    assert api.get(url).json()["result"] is None


def test_a_wait_that_runs_out_gives_the_job(api):
    accepted = api.post("/v1/forecasts", json=ENDLESS, headers={"Prefer": "wait=1"})
    assert api.expect(202, accepted)["status"] in ("queued", "running")
    assert api.delete(accepted.headers["location"]).json()["status"] == "cancelled"


def test_cancelling_a_finished_job_keeps_its_result(api):
    id = api.run("/v1/forecasts", REQUEST)["id"]
    job = api.delete(f"/v1/jobs/{id}").json()
    assert (job["status"], job["progress"], job["result"]) == ("succeeded", 1, f"/v1/forecasts/{id}")


@pytest.mark.slow
def test_a_job_that_keeps_killing_its_process_fails_and_harms_no_other(sqlite_service):
    api = sqlite_service.api
    url = start(api, ENDLESS)

    def kill_until_it_ends():
        for child in long_children(sqlite_service):
            child.kill()
        return api.get(url).json()["error"]

    assert "killed its process 3 times" in until(kill_until_it_ends)["detail"]
    assert api.run("/v1/forecasts", REQUEST)["draws"] == REQUEST["draws"]


def test_an_idempotency_key_makes_one_job_however_often_it_is_sent(api):
    headers = WAIT | {"Idempotency-Key": uuid.uuid4().hex}
    assert api.post("/v1/forecasts", json=REQUEST | {"polls": []}, headers=headers).status_code == 422

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: api.post("/v1/forecasts", json=REQUEST, headers=headers), range(4)))

    assert len({api.expect(201, answer)["id"] for answer in answers}) == 1
    other = api.post("/v1/forecasts", json=REQUEST | {"seed": 5}, headers=headers)
    assert "Idempotency-Key" in api.expect(422, other)["detail"]


def test_an_idempotency_key_serves_a_request_that_has_no_body(api):
    path = f"/v1/forecasts/{api.run('/v1/forecasts', REQUEST)['id']}/reruns"
    headers = WAIT | {"Idempotency-Key": uuid.uuid4().hex}
    assert len({api.expect(201, api.post(path, headers=headers))["id"] for _ in range(2)}) == 1


@pytest.mark.slow
def test_fifty_readers_and_writers_at_once(api):
    id = api.put_election(ELECTION, [POLL])
    api.forecast(id, **OPTIONS)

    def visit(number):
        polls = f"/v1/elections/{id}/polls"
        return [
            api.post(polls, json=POLL | {"pollster": f"P{number}"}).status_code,
            api.get(polls).status_code,
            api.put(f"/v1/elections/{id}", json=ELECTION | {"name": str(number)}).status_code,
            api.post("/v1/forecasts", json={"election": id, **OPTIONS}, headers=WAIT).status_code,
            api.get(f"/v1/elections/{id}/forecasts/latest").status_code,
        ]

    with ThreadPoolExecutor(50) as pool:
        assert list(pool.map(visit, range(50))) == [[201, 200, 200, 201, 200]] * 50
    assert len(api.get(f"/v1/elections/{id}/polls").json()["items"]) == 51
