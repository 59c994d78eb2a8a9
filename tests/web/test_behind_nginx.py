"""Behind a real nginx that caches as a CDN does by default, and serves under a path prefix."""

import re
import shutil
import subprocess
from contextlib import suppress
from urllib.parse import urljoin

import httpx
import pytest

from seatcast.app import describe_app
from tests import synthetic_census
from tests.running import WAIT, Api, Service, free_port, until
from tests.small import ELECTION, OPTIONS, POLL

CONFIG = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  proxy_cache_path cache keys_zone=edge:1m; proxy_cache edge; proxy_cache_valid any 10m;
  add_header X-Cache $upstream_cache_status always;
  server { listen 127.0.0.1:%d; location /elections/ { proxy_pass %s/; } }
  server { listen 127.0.0.1:%d; location /elections/ { proxy_pass %s; } }
}
"""
PREFIX = "/elections"


@pytest.fixture(scope="module")
def proxies(tmp_path_factory):
    """The key, and the origins of a proxy that strips the prefix and of one that does not."""
    folder, ports = tmp_path_factory.mktemp("nginx"), (free_port(), free_port())
    with Service(folder / "data", root_path=PREFIX).with_key() as service:
        (folder / "nginx.conf").write_text(CONFIG % (ports[0], service.url, ports[1], service.url))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            origins = [f"http://127.0.0.1:{port}" for port in ports]

            def listening():
                with suppress(httpx.TransportError):
                    return httpx.get(f"{origins[0]}{PREFIX}/health", trust_env=False).is_success

            try:
                until(listening)
                yield service.api.headers["Authorization"], origins
            finally:
                nginx.terminate()


def clients(proxies, which=0):
    key, origins = proxies
    options = {"base_url": origins[which] + PREFIX, "timeout": 120, "trust_env": False}
    return Api(headers={"Authorization": key}, **options), Api(**options)


def test_no_answer_to_a_key_is_passed_on_to_a_reader_without_one(proxies):
    desk, reader = clients(proxies)
    id = desk.put_election(ELECTION, [POLL, POLL | {"pollster": "Hush", "published": "2999-01-01"}])
    desk.put(f"/v1/elections/{id}/publishing", json={"public": True})
    held = desk.forecast(id, publish=False, **OPTIONS)["id"]
    answered = 0

    for path, methods in describe_app().openapi()["paths"].items():
        if "get" in methods and not path.endswith("/events"):
            name = "seats" if "charts" in path else "parties"
            names = {"id": id if "elections" in path else held, "name": name, "suffix": "json"}
            url = re.sub(r"\{(\w+)\}", lambda step, names=names: names.get(step[1], "absent"), path)
            private, public = desk.get(url), reader.get(url)
            answered += private.is_success
            assert private.headers["cache-control"] == "private, no-store" or held in url, url
            assert private.headers["cache-control"].startswith("private"), url
            assert public.headers["x-cache"] != "HIT", url
            assert "Hush" not in public.text, url
            assert held in url or held not in public.text, url
            assert not (held in url and public.is_success), url
    assert answered > 20


def test_a_404_does_not_stick_and_a_public_forecast_is_shared(proxies):
    desk, reader = clients(proxies)
    id = desk.put_election(ELECTION, [POLL])
    desk.put(f"/v1/elections/{id}/publishing", json={"public": True})
    assert reader.get(f"/v1/elections/{id}/forecasts/latest").status_code == 404

    made = desk.forecast(id, **OPTIONS)

    assert reader.get(f"/v1/elections/{id}/forecasts/latest").json() == made
    states = [
        client.get(f"/v1/forecasts/{made['id']}").headers["x-cache"] for client in (reader, reader, desk)
    ]
    assert states == ["MISS", "HIT", "MISS"]


@pytest.mark.parametrize("which", [0, 1], ids=["stripped", "kept"])
def test_every_link_leads_through_the_prefix(proxies, which):
    desk, _ = clients(proxies, which)
    id = desk.put_election(ELECTION, [POLL, POLL | {"pollster": "Q"}])
    desk.forecast(id, **OPTIONS)
    job = desk.post("/v1/forecasts", json={"election": id, **OPTIONS}).headers["location"]
    links = {
        job,
        desk.get(urljoin(str(desk.base_url), job), headers=WAIT).json()["result"],
        desk.post(f"/v1/elections/{id}/polls", json=POLL | {"pollster": "R"}).headers["location"],
        desk.get(f"/v1/elections/{id}/polls?limit=1").json()["next"],
        desk.get(f"/v1/elections/{id}/forecasts").json()["items"][0]["url"],
        desk.get(f"/v1/elections/{id}/forecasts/latest/charts/seats.svg").headers["location"],
    }
    for page in ("/", f"/elections/{id}", "/docs"):
        links |= set(re.findall(r"""(?:href=|src=|url: )["'](/[^"']*)""", desk.get(page).text))

    assert len(links) > 15
    assert [link for link in links if not desk.get(urljoin(str(desk.base_url), link)).is_success] == []
    assert desk.get("/openapi.json").json()["servers"] == [{"url": PREFIX}]


def test_a_frame_build_leads_to_its_frame_through_the_prefix(proxies):
    desk, _ = clients(proxies)
    path = f"/v1/elections/{desk.put_election(synthetic_census.ELECTION)}"
    for name, table in synthetic_census.tables().items():
        desk.put(f"{path}/{name}", content=table.to_csv(index=False))

    built = desk.run(f"{path}/frame-builds", {})

    assert built["frame"] == f"{PREFIX}{path}/frame"
    assert desk.get(f"/v1/frame-builds/{built['id']}").json() == built
