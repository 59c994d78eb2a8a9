import pytest


def stored(api, year, parties, result=None, counted=100, **fields):
    """An election whose polls all say 40, 35 and 20."""
    election = {
        "date": f"{year}-06-01",
        "rules": "dhondt",
        "parties": parties,
        "districts": [{"id": "All", "seats": 100}],
    }
    percent = dict(zip((party["id"] for party in parties), (40, 35, 20), strict=True))
    polls = [
        {"pollster": "PQR"[day % 3], "end_date": f"{year}-05-{day}", "percent": percent}
        for day in range(20, 31)
    ]
    id = api.put_election(election | fields, polls)
    if result:
        rows = [
            f"All,{name},{votes},{counted}" for name, votes in zip([*percent, "Others"], result, strict=True)
        ]
        table = "\n".join(["district,party,votes,counted_percent", *rows])
        api.expect(
            200, api.put(f"/v1/elections/{id}/results", content=table, headers={"Content-Type": "text/csv"})
        )
    return id


def roster(*ids):
    return [{"id": id} for id in ids]


def test_a_countrys_stored_elections_teach_its_next_forecast(api):
    parties, upset = roster("Oak", "Ash", "Elm"), (48_000, 29_000, 18_000, 5000)
    id = stored(api, 2020, parties)
    alone = api.forecast(id, draws=4000)
    stored(api, 2004, roster("Rye", "Oat", "Elm"), upset)
    stored(api, 2006, parties, upset, districts=[{"id": "All", "seats": 30}])
    stored(api, 2008, parties, upset, counted=60)
    stored(api, 2024, parties, upset)
    assert api.forecast(id, draws=4000)["parties"] == alone["parties"]

    stored(api, 2012, parties, upset)
    earlier = stored(api, 2016, parties, upset)
    taught = api.forecast(id, draws=4000)

    was, now = (one["parties"][0]["percent"] for one in (alone, taught))
    assert taught["track_record"]["elections"] == 2
    assert now["mean"] > was["mean"] + 0.3
    assert now["high"] - now["low"] > 1.2 * (was["high"] - was["low"])
    assert api.forecast(id, draws=4000, record=[])["parties"] == alone["parties"]
    api.delete(f"/v1/elections/{earlier}")
    assert api.run(f"/v1/forecasts/{taught['id']}/reruns", None)["parties"] == taught["parties"]
    assert api.forecast(id, draws=4000)["track_record"]["elections"] == 1


def test_the_next_elections_previous_result_serves_as_a_result(sqlite_api):
    parties = roster("Fir", "Yew", "Box")
    stored(sqlite_api, 2016, parties)
    previous = [
        party | {"previous_percent": share} for party, share in zip(parties, (40, 35, 20), strict=True)
    ]
    id = stored(sqlite_api, 2020, previous, previous_date="2016-06-01")
    assert sqlite_api.forecast(id, draws=100)["track_record"] == {
        "elections": 1,
        "error_scale": pytest.approx(0.89, abs=0.01),
    }
