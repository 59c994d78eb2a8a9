import signal
from contextlib import ExitStack

import pytest

from tests.running import Process, Service, until
from tests.small import REQUEST

# Seconds of work, which is enough to be split among workers.
LARGE = REQUEST | {"draws": 250_000_000}


@pytest.fixture(scope="module")
def cluster(database, tmp_path_factory):
    """An API and two workers, started together on an empty database."""
    folder = tmp_path_factory.mktemp("cluster")
    settings = {"database_url": database.new_database(), "worker_timeout_seconds": 3}
    service = Service(folder, "--no-worker", **settings)
    workers = [Process(folder, "worker", drain_seconds=60, **settings) for _ in range(2)]
    with ExitStack() as stack:
        for process in (service, *workers):
            stack.push(process.start())
        service.await_line("Listening")
        yield service.api, [worker.await_line("Worker started") for worker in workers]


def finished(api, url):
    job = api.get(url, headers={"Prefer": "wait=200"}).json()
    assert job["status"] == "succeeded", job
    return api.get(job["result"]).json()


def shards_done(worker):
    return sum(line.get("kind") == "shard" for line in worker.events())


@pytest.mark.slow
def test_the_service_outlives_its_database(cluster, database):
    api, _ = cluster
    expected = api.run("/v1/forecasts", REQUEST)["parties"]
    url = api.post("/v1/forecasts", json=REQUEST).headers["location"]

    database.stop()
    refusals = [api.get("/ready"), api.get(url), api.post("/v1/forecasts", json=REQUEST)]
    health = api.get("/health")
    database.start()

    assert [(refusal.status_code, refusal.headers["retry-after"]) for refusal in refusals] == [(503, "2")] * 3
    assert health.status_code == 200
    until(lambda: api.get("/ready").is_success)
    assert finished(api, url)["parties"] == expected


@pytest.mark.slow
def test_shards_outlive_a_killed_worker_and_give_the_draws_of_one_worker_that_drains(cluster):
    api, (killed, survivor) = cluster
    url = api.post("/v1/forecasts", json=LARGE).headers["location"]
    until(lambda: shards_done(killed) and shards_done(survivor))
    killed.stop(signal.SIGKILL)
    sharded = finished(api, url)

    until(lambda: "seatcast_workers 1.0" in api.get("/metrics").text)
    url, before = api.post("/v1/forecasts", json=LARGE).headers["location"], shards_done(survivor)
    until(lambda: api.get(url).json()["status"] == "running")
    assert survivor.stop(signal.SIGTERM) == 0
    whole = finished(api, url)

    assert shards_done(survivor) == before
    assert sharded["parties"] == whole["parties"]
    draws = [api.get(f"/v1/forecasts/{forecast['id']}/draws").json() for forecast in (sharded, whole)]
    assert draws[0] == draws[1]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
@pytest.mark.slow
def test_the_metrics_show_that_the_last_worker_is_gone(tmp_path, ending):
    with Service(tmp_path, "--no-worker", worker_timeout_seconds=3) as service:
        with Process(tmp_path, "worker") as worker:
            assert "seatcast_workers 1.0" in service.api.get("/metrics").text
            worker.stop(ending)
        until(lambda: "seatcast_workers 0.0" in service.api.get("/metrics").text, 15)
