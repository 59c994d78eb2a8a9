import pytest

from tests.small import ELECTION, OPTIONS, POLL, by_id


def stored(api, id):
    return api.get(f"/v1/elections/{id}/polls").json()["items"]


def test_the_same_poll_sent_twice_is_stored_once(api):
    id = api.put_election(ELECTION, [POLL])
    retyped = POLL | {"pollster": "p ", "percent": {"c": 15.0, "B": 35, "A": 45}}

    api.expect(200, api.post(f"/v1/elections/{id}/polls", json=retyped))

    assert len(stored(api, id)) == 1


def test_a_repeated_inline_poll_adds_no_certainty(sqlite_api):
    once, twice = (sqlite_api.forecast(ELECTION, polls=[POLL] * times, **OPTIONS) for times in (1, 2))
    assert twice["parties"] == once["parties"]
    assert "more than once" in twice["warnings"][0]


def test_two_polls_by_one_pollster_on_one_day_are_both_kept(sqlite_api):
    polls = [POLL | {"percent": {"A": 60, "B": 40}}, POLL | {"percent": {"A": 50, "B": 50}}]
    id = sqlite_api.put_election(ELECTION, polls)

    parties = by_id(sqlite_api.forecast(id, **OPTIONS)["parties"])

    assert len(stored(sqlite_api, id)) == 2
    assert parties["A"]["percent"]["mean"] == pytest.approx(55, abs=0.2)
    assert sum(party["percent"]["mean"] for party in parties.values()) == pytest.approx(100, abs=1e-3)


def test_correcting_a_poll_changes_no_past_forecast(api):
    id = api.put_election(ELECTION, [POLL])
    before = api.forecast(id, **OPTIONS)
    [poll] = stored(api, id)
    url = f"/v1/elections/{id}/polls/{poll['id']}"
    guard = {"If-Match": api.get(url).headers["etag"]}

    api.expect(200, api.put(url, json=poll | {"percent": {"A": 25, "B": 55, "C": 15}}, headers=guard))

    assert api.delete(url, headers=guard).status_code == 412
    assert api.get(f"/v1/forecasts/{before['id']}").json() == before
    assert by_id(api.forecast(id, **OPTIONS)["parties"])["B"]["p_largest"] > 0.99
    replayed = api.run("/v1/forecasts", api.get(f"/v1/forecasts/{before['id']}/inputs").json())
    assert replayed["parties"] == before["parties"]


def test_a_deleted_poll_is_gone(api):
    id = api.put_election(ELECTION, [POLL, POLL | {"pollster": "Q"}])
    first, second = stored(api, id)
    assert api.delete(f"/v1/elections/{id}/polls/{first['id']}").status_code == 204
    assert stored(api, id) == [second]


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"percent": None, "sample_size": 800, "counts": {"A": 2_000_000}}, "counts"),
        ({"start_date": "2025-03-01", "end_date": "0225-03-04"}, "end_date"),
        ({"percent": {"A": 80, "B": 70}}, "percent"),
        ({"percent": {"A": 0.45, "B": 0.35}}, "percent"),
        ({"percent": {"A": 40, "Z": 30}}, "percent.Z"),
        ({"area": "Nowhere"}, "area"),
    ],
)
def test_one_bad_poll_is_named_and_none_is_stored(sqlite_api, fault, field):
    id = sqlite_api.put_election(ELECTION)
    refusal = sqlite_api.expect(422, sqlite_api.post(f"/v1/elections/{id}/polls", json=[POLL, POLL | fault]))
    assert f"[1].{field}" in refusal["detail"]
    assert stored(sqlite_api, id) == []
