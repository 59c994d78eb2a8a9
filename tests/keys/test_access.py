import datetime
import re

import pytest
from fastapi import APIRouter

from seatcast.app import describe_app
from seatcast.platform.database import Storage
from seatcast.platform.keys import store as keys
from seatcast.platform.problems import Refusal
from seatcast.platform.settings import Settings
from seatcast.platform.web.access import RateLimit
from seatcast.platform.web.routing import Route
from tests import made_up_states
from tests.running import WAIT, Service, seatcast, until
from tests.small import ELECTION, ENDLESS, OPTIONS, POLL

OPERATIONS = [
    (method.upper(), path, operation.get("x-scope"))
    for path, methods in describe_app().openapi()["paths"].items()
    for method, operation in methods.items()
]
PARTNER = "https://paper.example"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    storage = Storage(Settings(data_dir=folder))
    storage.migrate()
    with storage.transaction() as db:
        secrets = {scope: keys.create(db, scope, scope)[1] for scope in keys.SCOPES}
    settings = {"cors_origins": PARTNER, "max_queued_jobs": 2, "log_level": "DEBUG"}
    with Service(folder, **settings) as service:
        service.api.headers["Authorization"] = f"Bearer {secrets['admin']}"
        service.secrets = secrets
        yield service


def call(service, scope, method, path, **options):
    request = service.api.build_request(method, path, **options)
    del request.headers["Authorization"]
    if scope:
        request.headers["Authorization"] = f"Bearer {service.secrets.get(scope, scope)}"
    return service.api.send(request)


def test_every_route_against_every_scope(service):
    ranks = {None: 0, "open": 0, "public": 0, "read": 1, "write": 2, "admin": 3}
    for method, path, needed in OPERATIONS:
        url = re.sub(r"\{\w+\}", "absent", path)
        for held in (None, *keys.SCOPES):
            status = call(service, held, method, url).status_code
            if ranks[held] < ranks[needed]:
                assert status == (403 if held else 401), (method, path, held)
            elif held or needed == "open":
                assert status not in (401, 403), (method, path, held)
                assert status < 500, (method, path, held)
        if needed != "open":
            assert call(service, "wrong", method, url).status_code == 401, (method, path)


def test_only_health_checks_and_static_files_are_open_and_no_read_scope_writes():
    assert {path for _, path, scope in OPERATIONS if scope == "open" and path.startswith("/v1")} == set()
    changing = [(path, scope) for method, path, scope in OPERATIONS if method in ("PUT", "PATCH", "DELETE")]
    assert {scope for _, scope in changing} == {"write", "admin"}
    assert all(scope for _, _, scope in OPERATIONS)


def test_a_route_without_a_scope_cannot_be_declared():
    with pytest.raises(TypeError, match="declares no scope"):
        APIRouter(route_class=Route).get("/new")(lambda: None)


def test_no_public_route_shows_a_private_forecast(service):
    id = service.api.put_election(ELECTION | {"name": "Secret name"}, [POLL])
    forecast = [service.api.forecast(id, **OPTIONS)["id"] for _ in range(2)][-1]
    service.api.put(f"/v1/elections/{id}/assets/logo", content="<svg/>")
    senate = service.api.put_election(
        made_up_states.declared("senate"), [POLL | {"percent": {"DEM": 46, "REP": 46}}]
    )
    joint = service.api.run("/v1/joint-forecasts", {"elections": [senate], "draws": 64})["id"]
    ids = {"rules": "dhondt", "elections": id, "joint": joint, "": forecast}
    for method, path, _ in (operation for operation in OPERATIONS if operation[2] == "public"):
        asked = {"election": senate, "parties": ["DEM"]} if "joint" in path else {"parties": ["A"]}
        question = {"ask": [asked | {"largest": True}]}
        url = path.format(
            id=next(ids[kind] for kind in ids if kind in path),
            name="seats" if "charts" in path else "logo" if "assets" in path else "parties",
            district=ELECTION["districts"][0]["id"],
            suffix="csv",
            kind="charts",
            file="seats.svg",
        )
        # The key shows that the request is a sound one, so that a refusal is for want of it.
        with service.api.stream(method, url, json=question) as keyed:
            assert keyed.status_code in (200, 307), path
        answer = call(service, None, method, url, json=question)
        assert answer.status_code == (401 if id in url or forecast in url or joint in url else 200), path
        assert "Secret name" not in answer.text, path


def test_a_public_election_shows_only_its_published_forecasts(service):
    api = service.api
    id = api.put_election(ELECTION, [POLL])
    shown = api.forecast(id, **OPTIONS)["id"]
    tomorrow = str(datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days=2))
    api.expect(
        201, api.post(f"/v1/elections/{id}/polls", json=POLL | {"pollster": "Q", "published": tomorrow})
    )
    hidden = [
        api.forecast(id, publish=False, **OPTIONS)["id"],
        api.forecast(id, polls=[POLL], **OPTIONS)["id"],
        api.forecast(id, as_of=tomorrow, **OPTIONS)["id"],
    ]
    assert call(service, None, "GET", f"/v1/forecasts/{shown}").status_code == 401

    api.expect(200, api.put(f"/v1/elections/{id}/publishing", json={"public": True}))

    latest = call(service, None, "GET", f"/v1/elections/{id}/forecasts/latest")
    assert (latest.json()["id"], latest.headers["cache-control"].split(",")[0]) == (shown, "public")
    assert api.get(f"/v1/forecasts/{shown}").headers["cache-control"].startswith("private")
    assert [call(service, None, "GET", f"/v1/forecasts/{one}").status_code for one in hidden] == [401] * 3
    assert call(service, None, "GET", f"/v1/elections/{id}/polls").status_code == 401


def test_a_poll_under_embargo_neither_delays_the_forecast_nor_shows_in_it(service):
    embargoed = POLL | {"pollster": "Hush", "published": "2999-01-01"}
    id = service.api.put_election(ELECTION, [POLL, embargoed])
    service.api.put(f"/v1/elections/{id}/publishing", json={"public": True})
    service.api.forecast(id, **OPTIONS)

    public = call(service, None, "GET", f"/v1/elections/{id}/forecasts/latest")

    assert public.json()["polls_used"] == 1
    assert "Hush" not in public.text


def test_keys_are_made_and_revoked_by_the_command_and_kept_nowhere(service):
    folder = service.settings["data_dir"]
    secret = seatcast("keys", "create", "desk", "--scope", "read", data_dir=folder).stdout.strip()
    until(lambda: call(service, secret, "GET", "/v1/jobs").is_success, 2)

    assert seatcast("keys", "revoke", "desk", data_dir=folder).returncode == 0

    until(lambda: call(service, secret, "GET", "/v1/jobs").status_code == 401, 2)
    assert not any(secret.encode() in file.read_bytes() for file in folder.iterdir() if file.is_file())


def test_without_keys_the_service_will_not_leave_loopback(tmp_path):
    refusal = seatcast("serve", "--host", "0.0.0.0", "--port", "0", data_dir=tmp_path)
    assert refusal.returncode == 1
    assert "seatcast keys create" in refusal.stderr


def test_cors_is_for_listed_origins_only(service):
    allowed = [
        service.api.get("/v1/elections", headers={"Origin": origin}).headers.get(
            "access-control-allow-origin"
        )
        for origin in (PARTNER, "https://other.example")
    ]
    assert allowed == [PARTNER, None]


def test_a_full_queue_refuses_long_jobs_and_still_takes_quick_ones(service):
    answers = [service.api.post("/v1/forecasts", json=ENDLESS)]
    until(lambda: service.api.get(answers[0].headers["location"]).json()["status"] == "running")
    answers += [service.api.post("/v1/forecasts", json=ENDLESS) for _ in range(3)]
    quick = service.api.post("/v1/forecasts", json=ENDLESS | {"draws": 100}, headers=WAIT)
    for answer in reversed([answer for answer in answers if answer.is_success]):
        service.api.delete(answer.headers["location"])

    assert (answers[-1].status_code, answers[-1].headers["retry-after"]) == (429, "5")
    assert quick.status_code == 201


def test_a_caller_past_the_rate_is_refused_and_others_are_not():
    limit = RateLimit(per_second=0.5)
    for _ in range(6):
        limit.take("eager")
    with pytest.raises(Refusal) as refusal:
        limit.take("eager")
    limit.take("calm")
    assert (refusal.value.status, refusal.value.headers) == (429, {"Retry-After": "2"})
