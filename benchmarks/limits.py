"""How fast each limit refuses under a memory cap, and how time and memory grow with ten times the input."""

import datetime
import gzip
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from tests.running import WAIT, Service
from tests.small import ELECTION, POLL, REQUEST

CAP = 2 * 2**30


def election(districts=1, parties=3, seats=1):
    names = [f"P{number}" for number in range(parties)]
    random = np.random.default_rng(0)
    tables = (
        dict(zip(names, random.integers(500, 9000, parties).tolist(), strict=True)) for _ in range(districts)
    )
    rows = [
        {"id": f"D{at}", "seats": seats, "region": f"R{at % 9}", "votes": votes}
        for at, votes in enumerate(tables)
    ]
    return {"rules": "dhondt", "parties": names, "districts": rows}


def polls(count):
    first = datetime.date(2020, 1, 1)
    return [
        POLL
        | {
            "pollster": f"H{n % 17}",
            "end_date": str(first + datetime.timedelta(n % 365)),
            "sample_size": 500 + n,
        }
        for n in range(count)
    ]


def frame(rows):
    return (
        "area,age,count\n" + "".join(f"A{n % 500},G{n // 500},{n % 97 + 1}\n" for n in range(rows))
    ).encode()


def past_the_limits(url):
    return {
        "JSON body": ("POST", "/v1/forecasts", b" " * 9 * 2**20),
        "Nesting": ("POST", "/v1/forecasts", b"[" * 2**22),
        "Wide JSON": ("POST", "/v1/forecasts", b'{"polls": [' + b"[]," * 490_000 + b"[]]}"),
        "Faulty entries": (
            "PUT",
            url,
            ELECTION | {"districts": [{"id": "D", "seats": 1, "votes": dict.fromkeys(range(9000), -1)}] * 50},
        ),
        "Unpacked size": ("PUT", f"{url}/frame", gzip.compress(b"area,count\n" + b"a,1\n" * 2**27, 1)),
        "Rows": ("PUT", f"{url}/frame", b"area,count\n" + b"a,1\n" * 6_000_000),
        "Polls": ("POST", f"{url}/polls", polls(21_000)),
        "Parties": ("PUT", url, election(parties=100_000)),
        "Districts": ("PUT", url, election(districts=50_000)),
        "Candidacies": ("PUT", url, election(districts=500, parties=500)),
        "Seats": ("PUT", url, election(districts=10, seats=5000)),
        "Work": (
            "POST",
            "/v1/forecasts",
            REQUEST
            | {
                "election": election(600, 8),
                "polls": None,
                "draws": 10**9,
                "model": {"type": "fixed", "percent": {"P0": 9}},
            },
        ),
    }


def scaled(url, times):
    fixed = {"model": {"type": "fixed", "percent": {"P0": 30}}, "draws": 10_000}
    return {
        f"{1000 * times:,} polls, forecast": (
            "POST",
            "/v1/forecasts",
            {"election": ELECTION, "polls": polls(1000 * times), "draws": 10_000},
        ),
        f"{50 * times:,} districts, forecast": (
            "POST",
            "/v1/forecasts",
            {"election": election(50 * times, 6), **fixed},
        ),
        f"{400 * times:,} districts, forecast": (
            "POST",
            "/v1/forecasts",
            {"election": election(400 * times, 6), **fixed},
        ),
        f"{400 * times:,} districts, count": ("POST", "/v1/allocations", election(400 * times, 6)),
        f"{times * 10**7:,} draws": ("POST", "/v1/forecasts", REQUEST | {"draws": times * 10**7}),
        f"{times * 10**5:,} frame rows": ("PUT", f"{url}/frame", frame(times * 10**5)),
    }


def measure(service, method, path, body):
    """The status, the seconds, and the peak memory of the service's largest process."""
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    parent = psutil.Process(service.process.pid)
    for process in (parent, *parent.children()):
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    start = time.perf_counter()
    status = service.api.request(method, path, content=content, headers=WAIT).status_code
    seconds = time.perf_counter() - start
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in (parent, *parent.children()))
    return status, seconds, max(int(text.split("VmHWM:")[1].split()[0]) for text in statuses) / 1024


def show(service, label, request, repeats=1):
    statuses, times, peaks = zip(*(measure(service, *request) for _ in range(repeats)), strict=True)
    print(f"{label}: {max(statuses)} in {np.median(times):.2f} s, {max(peaks):.0f} MB", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        with Service(folder, prefix=("prlimit", f"--data={CAP}")) as service:
            url = f"/v1/elections/{service.api.put_election(ELECTION)}"
            for label, request in past_the_limits(url).items():
                show(service, label, request)
        with Service(folder) as service:
            for times in (1, 10):
                for label, request in scaled(url, times).items():
                    measure(service, *request)
                    show(service, label, request, repeats=5)


if __name__ == "__main__":
    main()
