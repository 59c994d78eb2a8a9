import pytest

from tests import made_up
from tests.small import ELECTION


def test_if_none_match_star_creates_and_never_replaces(api):
    path, guard = "/v1/elections/only-once", {"If-None-Match": "*"}
    table = "district,A,B\nAll,60,40"

    statuses = [
        api.put(path, json=ELECTION, headers=guard).status_code,
        api.put(path, json=ELECTION | {"name": "Other"}, headers=guard).status_code,
        api.put(f"{path}/results", content=table, headers=guard).status_code,
        api.put(f"{path}/results", content=table, headers=guard).status_code,
    ]

    assert statuses == [201, 412, 200, 412]
    assert "name" not in api.get(path).json()


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/v1/elections/x/results", "GET, HEAD, PUT, PATCH, DELETE"),
        ("/v1/elections/x/polls", "GET, HEAD, POST, DELETE"),
        ("/v1/forecasts/x/published", "PUT, DELETE"),
    ],
)
def test_allow_names_every_method_of_a_path(sqlite_api, path, allowed):
    refusal = sqlite_api.options(path)
    assert (refusal.status_code, refusal.headers["allow"]) == (405, allowed)


def test_json_and_csv_are_compressed_for_those_who_ask(sqlite_api):
    id = sqlite_api.put_election(made_up.SINGLE_SEATS, made_up.POLLS)
    base = f"/v1/forecasts/{sqlite_api.forecast(id, draws=500)['id']}"

    for path in (
        f"/v1/elections/{id}",
        base,
        f"{base}/tables/districts.csv",
        f"{base}/draws.csv",
        f"{base}/draws",
    ):
        packed, plain = (
            sqlite_api.get(path, headers={"Accept-Encoding": how}) for how in ("gzip", "identity")
        )
        assert packed.content == plain.content
        assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 1.5, path
        assert "Accept-Encoding" in plain.headers["vary"]
