"""Many callers at once. How fast they are served is for `benchmarks.crowd`."""

import asyncio
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext

import httpx
import pytest

from seatcast.platform.problems import Refusal
from seatcast.platform.web.downloads import MOST_AT_ONCE
from seatcast.platform.web.lanes import Lane
from tests import made_up
from tests.running import until
from tests.small import ELECTION, OPTIONS, POLL


@pytest.fixture(scope="module")
def public(newsroom):
    api = newsroom.api
    long_names = [ward | {"id": f"Ward {n}"} for n, ward in enumerate(made_up.SINGLE_SEATS["districts"] * 3)]
    id = api.put_election(made_up.SINGLE_SEATS | {"districts": long_names}, made_up.POLLS)
    api.put(f"/v1/elections/{id}/publishing", json={"public": True})
    return f"/v1/forecasts/{api.forecast(id, draws=20_000)['id']}"


def test_a_crowd_of_readers_is_answered_and_so_is_the_desk(newsroom, public):
    async def crowd():
        limits = httpx.Limits(max_connections=None)
        async with httpx.AsyncClient(
            base_url=newsroom.url, limits=limits, timeout=25, trust_env=False
        ) as client:
            paths = [f"{public}/charts/seats.svg", f"{public}/tables/parties.csv", "/v1/elections"]
            desk = client.put("/v1/elections/crowded", json=ELECTION, headers=newsroom.api.headers)
            return await asyncio.gather(
                *(client.get(path) for path in paths * 60), desk, client.get("/ready")
            )

    assert Counter(answer.status_code for answer in asyncio.run(crowd())) == {200: 181, 201: 1}


def test_a_full_lane_refuses_at_once_and_frees_up():
    async def outcomes():
        lane = Lane(nullcontext, at_once=1, most_waiting=2)
        first = await asyncio.gather(*(lane.run(lambda db: "done") for _ in range(5)), return_exceptions=True)
        return [one.status if isinstance(one, Refusal) else one for one in (*first, await lane.run(bool))]

    assert asyncio.run(outcomes()) == ["done"] * 3 + [429] * 2 + [False]


def test_downloads_wait_for_their_clients_and_end_when_those_leave(newsroom, public):
    path = f"{public}/draws.csv?winners=true"
    with ExitStack() as stalled:
        for _ in range(MOST_AT_ONCE):
            client = stalled.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.connect(("127.0.0.1", newsroom.settings["port"]))
            client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert client.recv(12) == b"HTTP/1.1 200"

        assert newsroom.keyless.get(path).status_code == 429
        assert newsroom.api.get(path).text.count("\n") == 20_001

    until(lambda: newsroom.keyless.get(f"{path}&limit=1").is_success)


def test_a_reader_without_a_key_cannot_send_a_large_question(newsroom, public):
    question = b'{"ask": [{"parties": ["Red"], "majority": true}]}' + b" " * 2**17
    statuses = [
        one.post(f"{public}/queries", content=question).status_code
        for one in (newsroom.keyless, newsroom.api)
    ]
    assert statuses == [413, 200]


def test_deletes_that_race_with_anything_give_no_server_error(api):
    statuses = Counter()
    with ThreadPoolExecutor(8) as pool:
        for _ in range(6):
            id = api.put_election(ELECTION, [POLL])
            election, made = f"/v1/elections/{id}", f"/v1/forecasts/{api.forecast(id, **OPTIONS)['id']}"
            calls = [
                ("GET", f"{made}/inputs", None),
                ("DELETE", made, None),
                ("DELETE", f"{made}/published", None),
                ("GET", f"{made}/charts/hemicycle.svg", None),
                ("POST", f"{made}/scores", {"seats": {"A": 5, "B": 4, "C": 1}}),
                ("POST", "/v1/forecasts", {"election": id, **OPTIONS}),
                ("DELETE", election, None),
                ("GET", election, None),
                ("POST", f"{election}/polls", POLL | {"pollster": "Q"}),
                ("PUT", election, ELECTION),
            ]
            for answer in pool.map(lambda call: api.request(call[0], call[1], json=call[2]), calls * 2):
                statuses[answer.status_code] += 1
    # An election that is made again has no polls to forecast from.
    assert set(statuses) <= {200, 201, 202, 204, 404, 422}
    assert statuses[404] > 0
