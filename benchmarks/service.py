"""A small forecast, reads while a job runs, and a restart. Needs `wrk`, from Debian."""

import re
import statistics
import subprocess
import sys
import tempfile
import time

from fastapi import FastAPI, Response

from benchmarks.harness import seconds
from tests import brasilia
from tests.running import Service, free_port, until

SMALL = {"model": "dirichlet", "draws": 10_000}
bare = FastAPI()


@bare.get("/")
async def hello():
    return Response(b"{}", media_type="application/json")


def requests_a_second(url):
    printed = subprocess.check_output(
        ["wrk", "--threads=1", "--connections=32", "--duration=4s", url], text=True
    )
    assert "Non-2xx" not in printed, printed
    return float(re.search(r"Requests/sec:\s+([\d.]+)", printed)[1])


def bare_rate():
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "benchmarks.service:bare",
        "--port",
        str(port),
        "--no-access-log",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        until(lambda: b"running on" in server.stderr.readline())
        rate = requests_a_second(f"http://127.0.0.1:{port}/")
        server.terminate()
    return rate


def main():
    with tempfile.TemporaryDirectory() as folder:
        with Service(folder, reads_per_second=10**6) as service:
            api = service.api
            id = api.put_election(brasilia.ELECTION, [brasilia.POLL])
            print(f"First forecast, nothing compiled: {seconds(lambda: api.forecast(id, **SMALL)):.1f} s")
            warm = statistics.median(seconds(lambda: api.forecast(id, **SMALL)) for _ in range(30))
            print(f"10,000 draws with Prefer: wait, median of 30: {1000 * warm:.0f} ms")
            api.post(f"/v1/elections/{id}/polls", json={"counts": brasilia.PERFECT_SAMPLE})
            print(
                f"The same after a further poll: {1000 * seconds(lambda: api.forecast(id, **SMALL)):.0f} ms"
            )

            job = api.post("/v1/forecasts", json=brasilia.REQUEST | {"draws": 10**9}).headers["location"]
            until(lambda: api.get(job).json()["progress"] > 0.05)
            ours, theirs = requests_a_second(f"{service.url}/v1/elections/{id}/forecasts/latest"), bare_rate()
            assert api.delete(job).json()["status"] == "cancelled"
            print(
                f"Reads of latest while a job runs: {ours:,.0f} a second; a bare FastAPI route: {theirs:,.0f}"
            )

        start = time.perf_counter()
        with Service(folder) as service:
            service.api.forecast(id, **SMALL)
            print(f"From restart to first forecast: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
