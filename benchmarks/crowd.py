"""A UK election night under a crowd: `python -m benchmarks.crowd [postgres]`. It reads ../shared/data.

1,000 readers with no key each ask for one public route after another, with no pause but the one that a 429 asks
for, while a feed posts a result every half second and the forecast refreshes itself.
"""

import asyncio
import json
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import httptools
import psutil
import uvloop

from benchmarks.election_night import declaration_order, result_rows, stored_election
from benchmarks.harness import seconds
from benchmarks.past_seats import CASES
from seatcast.app import describe_app
from seatcast.pages.charts import raster
from tests.running import Postgres, Service, until

READERS, SECONDS, GIVE_UP_SECONDS = 1000, 60, 180
# As a load balancer's probe does, each check waits for a connection of its own.
AFRESH = {"Connection": "close"}
QUESTION = json.dumps({"ask": [{"parties": ["Con"], "majority": True}]}).encode()
CHARTS = ("seats", "hemicycle", "trend", "coalitions", "districts", "history")


def request_for(method, route, election, forecast, chance):
    path = route.format(
        id="plurality" if "rules" in route else election if "elections" in route else forecast,
        name=chance.choice(CHARTS if "charts" in route else ("parties", "districts", "trend")),
        suffix=chance.choice(("svg", "png") if "charts" in route else ("csv", "json", "parquet")),
        kind="charts",
        file="seats.svg",
    )
    if "/charts/" in route and chance.random() < 0.5:
        path += f"?width={chance.randint(300, 1600)}"
    path += "?winners=true" * ("/draws" in route)
    body = QUESTION * (method == "POST")
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    return (head + "Accept-Encoding: gzip\r\n" * (chance.random() < 0.9) + "\r\n").encode() + body


class Answer:
    begun = ended = False

    def on_headers_complete(self):
        self.begun = True

    def on_message_complete(self):
        self.ended = True


async def ask(port, request):
    """The status, once the whole answer is in. An event stream is left once it has begun."""
    incoming, outgoing = await asyncio.open_connection("127.0.0.1", port)
    parser = httptools.HttpResponseParser(answer := Answer())
    try:
        outgoing.write(request)
        while not (answer.begun if b"/events" in request else answer.ended):
            if not (data := await incoming.read(2**18)):
                raise ConnectionError
            parser.feed_data(data)
        return parser.get_status_code()
    finally:
        outgoing.close()


def crowd(port, routes, election, forecast):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    statuses, end = defaultdict(Counter), time.monotonic() + SECONDS

    async def read(chance):
        while time.monotonic() < end:
            method, route = chance.choice(routes)
            try:
                request = request_for(method, route, election, forecast, chance)
                status = await asyncio.wait_for(ask(port, request), GIVE_UP_SECONDS)
            except (TimeoutError, OSError) as error:
                status = type(error).__name__
            statuses[route][status] += 1
            await asyncio.sleep(2 * (status == 429))

    async def everyone():
        await asyncio.gather(*(read(random.Random(number)) for number in range(READERS)))

    uvloop.run(everyone())
    return statuses


def repeat(work, pause, reading):
    found = []
    while not reading.done():
        found.append(work())
        time.sleep(pause)
    return found


def api_megabytes(process):
    """With the process that paints PNGs, but not the worker's."""
    painters = (child for child in process.children() if child.nice() - process.nice() == raster.NICENESS)
    return [one.memory_info().rss / 2**20 for one in (process, *painters)]


def main(service):
    api, case = service.api, CASES["uk-2017"]
    path, order = (
        f"/v1/elections/{(id := stored_election(api, 'uk-2017'))}",
        declaration_order(case, "random", 0),
    )
    eve = [api.forecast(id, as_of=day, draws=20_000)["id"] for day in ("2017-06-01", "2017-06-07")][-1]
    api.put(f"{path}/publishing", json={"public": True, "refresh": {"draws": 20_000, "quiet_seconds": 0.5}})

    def post_result():
        api.expect(200, api.patch(f"{path}/results", json=result_rows(case, [order.pop()])))

    post_result()
    until(lambda: "count" in api.get(f"{path}/forecasts/latest").json())
    routes = [
        (method.upper(), route)
        for route, methods in describe_app().openapi()["paths"].items()
        for method, operation in methods.items()
        if operation["x-scope"] == "public"
    ]
    process = psutil.Process(service.process.pid)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart, ThreadPoolExecutor() as pool:
        reading = apart.submit(crowd, service.settings["port"], routes, id, eve)
        ready, posts, memory = pool.map(
            lambda watch: repeat(*watch, reading),
            [
                (
                    lambda: seconds(lambda: service.keyless.get("/ready", headers=AFRESH).raise_for_status()),
                    0.2,
                ),
                (lambda: seconds(post_result), 0.5),
                (lambda: api_megabytes(process), 0.2),
            ],
        )
    for route, statuses in sorted(reading.result().items()):
        print(f"{route:<55}{dict(statuses)}")
    total = sum(reading.result().values(), Counter())
    print(f"{READERS:,} readers on {len(routes)} routes: {dict(total)}")
    for label, times in (("/ready", ready), ("A posted result", posts)):
        print(f"{label}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s, of {len(times)}")
    print(f"Forecasts refreshed: {len(api.get(f'{path}/forecasts').json()['items']) - 3}")
    print(
        f"The API's peak memory: {sum(peak := max(memory, key=sum)):.0f} MB, {peak[0]:.0f} of it without the painter"
    )
    assert set(total) <= {200, 307, 429}
    assert max(ready) < 1
    assert sum(peak) < 1000


if __name__ == "__main__":
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if "postgres" in sys.argv else None
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        main(stack.enter_context(Service(folder, database_url=url).with_key()))
