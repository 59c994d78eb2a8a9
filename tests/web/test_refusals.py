import json
import socket

import pytest

from tests.small import ELECTION, POLL, REQUEST


def changed(**fields):
    return json.dumps(REQUEST | fields)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (changed(drawz=5), "drawz: Unknown field"),
        (changed(draws=True), "draws: Give a number"),
        (changed(draws=10**12), "draws:"),
        (changed(model="dirichlat"), "'dirichlet'"),
        (changed(model={"type": "dirichlet", "prior": 0}), "model.prior:"),
        (changed(model={"type": "fixed"}), "model.percent: This field is required"),
        (changed(model={"type": "fixed", "percent": {"Z": 5}}, polls=None), "model.percent.Z: Unknown party"),
        (changed(polls=[]), "polls: No poll"),
        (changed(polls=[POLL | {"percent": {"A": float("nan")}}]), "polls[0].percent.A:"),
        (changed(polls=[POLL | {"pollster": "a\0b"}]), "polls[0].pollster:"),
        (changed(polls=[POLL | {"pollster": "\ud800"}]), "polls[0].pollster:"),
        (changed(as_of="03/04/2020"), "as_of: Give a date"),
        (
            changed(election=ELECTION | {"districts": [{"id": "x", "seats": -1}]}),
            "election.districts[0].seats:",
        ),
        (
            changed(election=ELECTION | {"coalitions": {"G": ["A", "Z"]}}),
            "election.coalitions.G: Unknown party",
        ),
        ('{"seed": 1, "seed": 2}', "seed: This key appears twice"),
        ('{"election": ', "line 1, column 14"),
        ("[" * 40 + "]" * 40, "nested more than 32"),
        ("[" * 100_000, "nested more than 32"),
        (b"\xff\xff", "UTF-8"),
        ("", "Send a JSON object"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_input_gets_a_problem_that_names_the_field_and_stores_nothing(sqlite_api, body, words):
    newest = sqlite_api.get("/v1/jobs?limit=1").json()["items"]

    refusal = sqlite_api.post("/v1/forecasts", content=body)

    assert words in sqlite_api.expect(422, refusal)["detail"]
    assert refusal.headers["content-type"] == "application/problem+json"
    assert [job["id"] for job in sqlite_api.get("/v1/jobs?limit=1").json()["items"]] == [
        job["id"] for job in newest
    ]


def test_json_is_read_under_curls_default_content_type(sqlite_api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert sqlite_api.put("/v1/elections/curl", content=json.dumps(ELECTION), headers=form).status_code == 201


def test_an_unknown_query_option_is_refused(sqlite_api):
    assert "'limit'" in sqlite_api.expect(422, sqlite_api.get("/v1/elections?limt=3"))["detail"]


@pytest.mark.parametrize("path", ["/nowhere", "/v1/jobs/x", "/v1/forecasts/x", "/v1/elections/a%00b"])
def test_what_is_not_there_is_a_404_problem(api, path):
    assert api.expect(404, api.get(path))["status"] == 404


def test_a_large_body_is_refused_before_it_is_sent(sqlite_api):
    with socket.create_connection(("127.0.0.1", sqlite_api.base_url.port), timeout=10) as connection:
        connection.sendall(
            b"POST /v1/forecasts HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_large_body_of_unstated_length_is_refused(sqlite_api):
    assert sqlite_api.post("/v1/forecasts", content=(b" " * 2**20 for _ in range(9))).status_code == 413


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"X-Forwarded-For": "x"},
    ],
)
@pytest.mark.parametrize("path", ["/v1/elections", "/health"])
def test_without_keys_a_web_page_or_proxy_cannot_reach_the_service(sqlite_api, header, path):
    assert sqlite_api.get(path, headers=header).status_code == 403


def test_a_request_id_is_kept_or_made_and_logged(sqlite_service):
    kept = sqlite_service.api.get("/v1/jobs/x", headers={"X-Request-Id": "trace-17"})
    made = sqlite_service.api.get("/v1/jobs/x", headers={"X-Request-Id": '"}{'})
    assert kept.headers["x-request-id"] == "trace-17"
    assert made.headers["x-request-id"].isalnum()
    assert any(
        line.get("request_id") == "trace-17" and line["status"] == 404 for line in sqlite_service.events()
    )


def test_metrics_count_requests_by_route(api):
    api.get("/v1/jobs/x")
    metrics = api.get("/metrics").text
    assert 'http_requests_total{handler="/v1/jobs/{id}",method="GET",status="404"}' in metrics
    assert "seatcast_workers 1.0" in metrics
