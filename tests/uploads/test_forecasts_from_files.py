"""What a forecast makes of polls and results as files give them."""

import pytest

PARTIES = ["Harbour", "Meadow", "Summit"]
LISTS = {
    "date": "2026-05-07",
    "rules": "dhondt",
    "parties": PARTIES,
    "districts": [{"id": "All", "seats": 50}],
}
HEADER = "pollster,end_date,sample_size,Harbour,Meadow,Summit\n"


def forecast(api, polls, model="dirichlet"):
    id = api.put_election(LISTS)
    api.expect(201, api.post(f"/v1/elections/{id}/polls", content=HEADER + polls))
    found = api.forecast(id, model=model, draws=2000)
    return found["parties"][0]["percent"]["mean"], " ".join(found["warnings"])


def test_a_corrected_poll_counts_once(sqlite_api):
    share, warnings = forecast(
        sqlite_api, "Beacon,2026-04-26,2000,41,15,44\nBeacon,2026-04-26,2000,44,15,41\n"
    )
    assert share == pytest.approx(44, abs=0.5)
    assert "corrected" in warnings


def test_a_large_remainder_is_the_undecided_if_like_polls_have_none(sqlite_api):
    share, warnings = forecast(sqlite_api, "Beacon,2026-04-26,1000,32,10,28\nTide,2026-04-26,1000,45,14,40\n")
    assert share == pytest.approx(45, abs=1)
    assert "undecided: Beacon" in warnings
    share, _ = forecast(sqlite_api, "Beacon,2026-04-26,1000,32,10,28\nTide,2026-04-26,1000,32,11,29\n")
    assert share == pytest.approx(32, abs=1)


def test_one_undated_poll_does_not_block_a_forecast(sqlite_api):
    share, warnings = forecast(sqlite_api, "Beacon,2026-05-05,1000,44,15,41\nTide,,1000,20,15,65\n", "trend")
    assert share == pytest.approx(44, abs=2)
    assert "no `end_date`" in warnings


def test_a_call_settles_a_declared_tie(sqlite_api):
    seats = [{"id": id, "seats": 1, "votes": {"Harbour": 8800, "Summit": 8200}} for id in ("Alder", "Birch")]
    declared = LISTS | {"rules": "plurality", "parties": ["Harbour", "Summit"], "districts": seats}
    id = sqlite_api.put_election(
        declared, [{"end_date": "2026-05-05", "percent": {"Harbour": 50, "Summit": 49}}]
    )
    results = "district,party,votes,called\nAlder,Harbour,8800,\nAlder,Summit,8800,yes\n"
    results += "Birch,Harbour,8801,\nBirch,Summit,8800,yes\n"
    sqlite_api.expect(200, sqlite_api.put(f"/v1/elections/{id}/results", content=results))
    harbour, summit = (party["seats"]["mean"] for party in sqlite_api.forecast(id, draws=500)["parties"][:2])
    assert (harbour, summit) == (1, 1)
