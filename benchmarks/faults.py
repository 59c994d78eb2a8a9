"""200 jobs on Postgres while workers, the API and the database are killed at random.

Each forecast must be stored once, and equal the one that the same request gives undisturbed.
"""

import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress

import httpx
import psycopg

from tests.running import Postgres, Process, Service, until
from tests.small import REQUEST

JOBS = 200
SEEDS = 20
REQUESTS = [REQUEST | {"seed": number % SEEDS, "draws": 3_000_000} for number in range(JOBS)]


def submit(api, number):
    """The job's id. The request is repeated, under one key, until it is accepted."""

    def attempt():
        with suppress(httpx.TransportError):
            answer = api.post(
                "/v1/forecasts", json=REQUESTS[number], headers={"Idempotency-Key": str(number)}
            )
            assert answer.status_code in (202, 503), answer.text
            return answer.json().get("id")

    return until(attempt, 300)


def disturb(victim, database):
    if victim is database:
        database.stop()
        time.sleep(2)
        database.start()
    else:
        victim.stop(signal.SIGKILL)
        victim.start()


def main():
    with tempfile.TemporaryDirectory() as folder, Postgres() as database, ExitStack() as stack:
        settings = {"database_url": database.new_database(), "worker_timeout_seconds": 4}
        service = stack.enter_context(Service(folder, "--no-worker", **settings))
        workers = [stack.enter_context(Process(folder, "worker", **settings)) for _ in range(2)]
        victims = {"API": service, "database": database, "worker 1": workers[0], "worker 2": workers[1]}
        api, lottery = service.api, random.Random(0)
        order = lottery.sample(list(victims) * 3, 3 * len(victims))
        ids, interrupted = [], Counter()
        for number in range(JOBS):
            ids.append(submit(api, number))
            if number % 16 == 15:
                until(lambda: _count(settings, "jobs WHERE status = 'running'"), 120)
                time.sleep(lottery.random())
                interrupted[name := order.pop()] += 1
                disturb(victims[name], database)
                if name != "database":
                    victims[name].await_line("Listening" if name == "API" else "Worker started")
        until(lambda: not _count(settings, "jobs WHERE status IN ('queued', 'running')"), 600)

        calm = [api.run("/v1/forecasts", request)["parties"] for request in REQUESTS[:SEEDS]]
        equal = sum(
            api.get(f"/v1/forecasts/{id}").json().get("parties") == calm[n % SEEDS]
            for n, id in enumerate(ids)
        )
        stored = _count(settings, "forecasts") - SEEDS
        print(
            f"Killed: {dict(interrupted)}. Jobs started more than once: {_count(settings, 'jobs WHERE attempts > 1')}."
        )
        print(f"Of {JOBS} jobs, {stored} are stored and {equal} equal their undisturbed result.")
        assert equal == stored == JOBS == _count(settings, "jobs") - SEEDS


def _count(settings, rows):
    with psycopg.connect(settings["database_url"]) as connection:
        return connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


if __name__ == "__main__":
    main()
