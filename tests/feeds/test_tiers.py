import pytest

from seatcast.features.feeds.tables import flatten

SHARES = {"type": "fixed", "percent": {"A": 55, "B": 45}}


def rows(api, forecast, name):
    return api.get(f"/v1/forecasts/{forecast['id']}/tables/{name}").json()["items"]


def test_each_candidate_has_a_chance_and_they_add_up_to_the_seats(sqlite_api):
    people = [("Ann", "A", 4000), ("Al", "A", 800), ("Abe", "A", 700), ("Bo", "B", 4000), ("Bea", "B", 500)]
    district = {
        "id": "D",
        "seats": 3,
        "votes": {"A": 5500, "B": 4500},
        "candidates": [{"id": id, "party": party, "votes": votes} for id, party, votes in people],
    }
    election = {"rules": "dhondt", "parties": ["A", "B"], "districts": [district]}

    forecast = sqlite_api.forecast(election, model=SHARES, draws=1000)

    chances = {row["id"]: row["p_elected"] for row in rows(sqlite_api, forecast, "candidates")}
    assert sum(chances.values()) == pytest.approx(3)
    assert chances["Ann"] > chances["Al"] > chances["Abe"] > chances["Bea"]
    assert "<bdi>Abe</bdi>" in sqlite_api.get(f"/forecasts/{forecast['id']}").text


def test_each_constituency_of_a_mixed_system_has_its_odds(sqlite_api):
    seats = [{"id": f"C{a}", "votes": {"A": 100 * a, "B": 100 * (100 - a)}} for a in (20, 50, 80, 70)]
    election = {
        "rules": "scotland",
        "parties": ["A", "B"],
        "districts": [{"id": "D", "seats": 7, "votes": {"A": 22000, "B": 18000}, "constituencies": seats}],
    }

    forecast = sqlite_api.forecast(election, model=SHARES, draws=1000)

    chances = {
        (row["id"], row["party"]): row["p_win"] for row in rows(sqlite_api, forecast, "constituencies")
    }
    assert sum(chances.values()) == pytest.approx(4)
    assert min(chances["C20", "B"], chances["C80", "A"]) > 0.95
    assert 0.3 < chances["C50", "A"] < 0.7
    assert ">C50</a>" in sqlite_api.get(f"/forecasts/{forecast['id']}").text


def test_pairings_and_rounds_become_rows():
    shares = [{"mean": mean, "median": mean, "low": mean - 4, "high": mean + 4} for mean in (52, 48)]
    pairing = {"parties": ["A", "B"], "probability": 0.9, "p_win": [0.7, 0.3], "percent": shares}
    step = {"percent": {"A": 45, "C": 15}, "exhausted": 0, "elected": [], "excluded": ["C"]}
    document = {"districts": [{"id": "N", "runoff": {"pairings": [pairing]}, "rounds": [step]}, {"id": "S"}]}
    _, loser = flatten(document, "pairings").to_pylist()
    assert (loser["pairing"], loser["party"], loser["p_win"], loser["percent_low"]) == ("A v B", "B", 0.3, 44)
    assert [(row["round"], row["excluded"]) for row in flatten(document, "rounds").to_pylist()] == [
        (1, False),
        (1, True),
    ]
