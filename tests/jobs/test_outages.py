"""A database that is frozen, full or read-only shows in the answers, the log and the metrics, and work resumes."""

import asyncio
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import anyio
import psutil
import psycopg
import pytest
import sqlalchemy as sa

from seatcast.platform.database import EXTRA_CONNECTIONS, KEPT_CONNECTIONS, UNAVAILABLE, Storage
from seatcast.platform.jobs.heartbeat import Heartbeat
from seatcast.platform.jobs.readiness import Readiness
from seatcast.platform.pulse import ANSWER_SECONDS
from seatcast.platform.settings import Settings
from tests.running import Process, Service, until
from tests.small import REQUEST

FULL_DISK = """
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
CREATE TRIGGER refuse BEFORE INSERT ON results EXECUTE FUNCTION refuse();
"""


@pytest.fixture(scope="module")
def cluster(database, tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("cluster"), database.new_database()
    worker = Process(folder, "worker", database_url=url)
    with worker, Service(folder, "--no-worker", database_url=url) as service:
        yield service.api, worker, url


def status(api, url):
    return api.get(url, headers={"Prefer": "wait=100"}).json()["status"]


def causes(process):
    return [line["cause"] for line in process.events() if line["message"] == "The database is failing"]


def metric(api, name):
    return float(
        next(line for line in api.get("/metrics").text.splitlines() if line.startswith(name)).split()[-1]
    )


@pytest.mark.slow
def test_a_result_that_does_not_fit_shows_in_another_process_and_is_stored_later(cluster):
    api, worker, url = cluster
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(FULL_DISK)
        job = api.post("/v1/forecasts", json=REQUEST).headers["location"]
        until(lambda: not api.get("/ready").is_success)

        assert "disk is full" in api.expect(503, api.get("/ready"))["detail"]
        assert metric(api, "seatcast_ready") == 0
        assert metric(api, 'seatcast_oldest_job_seconds{status="running"}') > 0
        assert (api.get(job).json()["status"], api.get(job).json()["error"]) == ("running", None)
        connection.execute("DROP TRIGGER refuse ON results")

    assert status(api, job) == "succeeded"
    assert api.get("/ready").is_success
    assert causes(worker).count("full") == 1


def test_a_frozen_database_gives_503_even_in_mid_statement_and_work_resumes(cluster, database):
    api, worker, url = cluster
    job = api.post("/v1/forecasts", json=REQUEST).headers["location"]
    with ThreadPoolExecutor(100) as pool, psycopg.connect(url) as holder:
        holder.execute("LOCK TABLE elections")
        begun = pool.submit(api.get, "/v1/elections", timeout=20)
        until(lambda: holder.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0])
        with database.frozen():
            paths = ["/ready", job, "/v1/jobs"] * 30
            answers = [*pool.map(lambda path: api.get(path, timeout=20), paths), begun.result()]
            until(lambda: "unavailable" in causes(worker))

    assert {answer.status_code for answer in answers} == {503}
    until(lambda: api.get("/ready").is_success and api.get(job).is_success)
    assert status(api, job) == "succeeded"
    assert api.run("/v1/forecasts", REQUEST)["draws"] == REQUEST["draws"]
    assert causes(worker).count("unavailable") == 1


@pytest.mark.slow
def test_a_worker_stops_while_its_database_is_frozen(cluster, database):
    _, worker, _ = cluster
    with database.frozen():
        worker.stop()
    assert "Worker draining" in worker.log.read_text()


def test_connections_that_froze_are_left_for_new_ones(database, tmp_path):
    storage = Storage(Settings(data_dir=tmp_path, database_url=database.new_database()))
    with storage.transaction() as db, storage.reading() as reader:
        reader.execute(sa.select(1))
        found = db.scalars(sa.text("SELECT pid FROM pg_stat_activity WHERE datname = current_database()"))
        backends = [psutil.Process(pid) for pid in found]
    with ExitStack() as stack:
        for backend in backends:
            backend.suspend()
            stack.callback(backend.resume)

        # Callers are refused for the moment between finding the old connections frozen and making a new one.
        def answer(transaction):
            with suppress(*UNAVAILABLE), transaction() as db:
                return db.scalar(sa.select(1))

        for transaction in (storage.transaction, storage.reading):
            assert until(lambda transaction=transaction: answer(transaction)) == 1


def test_a_statement_may_be_silent_for_longer_than_a_frozen_server_is_borne(database, tmp_path):
    storage = Storage(Settings(data_dir=tmp_path, database_url=database.new_database()))
    with storage.reading() as db:
        assert db.scalar(sa.text(f"SELECT 1 FROM pg_sleep({ANSWER_SECONDS + 1.5})")) == 1


def test_a_read_only_database_is_unavailable_for_writes(database, tmp_path):
    settings = Settings(data_dir=tmp_path, database_url=database.new_database())
    (first := Storage(settings)).migrate()
    with first.transaction() as db:
        db.execute(sa.text(f"ALTER DATABASE {first.url.database} SET default_transaction_read_only = on"))

    async def fault_once_probed(readiness):
        await readiness.fault()
        await readiness.probe
        return await readiness.fault()

    assert asyncio.run(fault_once_probed(Readiness(Storage(settings)))) == "read_only"
    with pytest.raises(UNAVAILABLE):
        Heartbeat("worker", settings, Storage(settings)).announce()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs to limit another process")
def test_sqlite_that_cannot_grow_says_so_and_finishes_its_job_later(tmp_path):
    with Service(tmp_path) as service:
        api, process = service.api, psutil.Process(service.process.pid)
        job = api.post("/v1/forecasts", json=REQUEST).headers["location"]
        unlimited = process.rlimit(resource.RLIMIT_FSIZE)
        # Room for the log alone.
        process.rlimit(resource.RLIMIT_FSIZE, (2**16, unlimited[1]))

        until(lambda: not api.get("/ready").is_success)
        assert "may be full" in api.get("/ready").json()["detail"]
        assert api.post("/v1/forecasts", json=REQUEST).status_code == 503
        assert metric(api, 'seatcast_database_failures_total{cause="unwritable"}') > 0
        process.rlimit(resource.RLIMIT_FSIZE, unlimited)

        assert status(api, job) == "succeeded"
        until(lambda: api.get("/ready").is_success)
        service.await_line("The database has recovered")
        assert causes(service) == ["unwritable"]


def test_readiness_and_the_heartbeat_need_no_thread_or_connection_that_requests_hold(tmp_path):
    (storage := Storage(settings := Settings(data_dir=tmp_path))).migrate()
    readiness, threads = Readiness(storage), []
    probe = readiness._probe
    readiness._probe = lambda: threads.append(threading.current_thread().name) or probe()

    async def ask_together():
        anyio.to_thread.current_default_thread_limiter().total_tokens = 0
        return await asyncio.gather(*(readiness.fault() for _ in range(50)))

    with ExitStack() as held:
        for _ in range(KEPT_CONNECTIONS + EXTRA_CONNECTIONS):
            held.enter_context(storage.engine.connect())
        Heartbeat("worker", settings, storage).announce()
        assert asyncio.run(ask_together()) == [None] * 50
        readiness.thread.shutdown()

    assert (len(threads), readiness.has_read) == (1, True)
