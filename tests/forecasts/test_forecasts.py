import json

import pytest

from tests import brasilia
from tests.running import WAIT, seatcast
from tests.small import ELECTION, OPTIONS, POLL, REQUEST, by_id


def latest(api, id):
    return api.get(f"/v1/elections/{id}/forecasts/latest").json().get("id")


def test_a_seed_fixes_the_draws(sqlite_api):
    first, again, other = (sqlite_api.run("/v1/forecasts", REQUEST | {"seed": seed}) for seed in (7, 7, 8))
    assert first["parties"] == again["parties"] != other["parties"]


def test_a_forecast_is_served_with_an_etag(api):
    made = api.post("/v1/forecasts", json=REQUEST, headers=WAIT)
    read = api.get(made.headers["location"])
    assert read.json() == api.expect(201, made)
    assert (
        api.get(made.headers["location"], headers={"If-None-Match": read.headers["etag"]}).status_code == 304
    )


def test_others_count_towards_the_threshold_and_win_no_seat(sqlite_api):
    # C has 4.8% of all votes, but 5.2% of those for the named parties.
    election = ELECTION | {"rules": {"preset": "sainte-lague", "threshold_percent": 5}}
    model = {"type": "fixed", "percent": {"A": 50, "B": 37.2, "C": 4.8}}

    parties = sqlite_api.forecast(election, model=model, draws=100)["parties"]

    assert {party["id"]: party["seats"]["mean"] for party in parties} == {"A": 6, "B": 4, "C": 0}


def test_polls_after_as_of_or_the_election_are_left_out_and_named(sqlite_api):
    later = {
        "Late": {"end_date": "2020-04-01"},
        "Held": {"published": "2020-04-02"},
        "After": {"end_date": "2020-06-01"},
    }
    polls = [POLL, *(POLL | {"pollster": name} | dates for name, dates in later.items())]

    forecast = sqlite_api.forecast(
        ELECTION | {"date": "2020-05-01"}, polls=polls, as_of="2020-03-20", **OPTIONS
    )

    assert forecast["polls_used"] == 1
    assert all(name in " ".join(forecast["warnings"]) for name in later)
    assert {
        "code": "polls_ended_later",
        "audience": "operator",
        "values": {"day": "2020-03-20", "polls": ["Late, 2020-04-01"]},
    } in forecast["notices"]


def test_a_what_if_is_never_latest(api):
    id = api.put_election(ELECTION, [POLL])
    real = api.forecast(id, **OPTIONS)["id"]
    what_if = api.forecast(id, polls=[POLL | {"pollster": "Q"}], **OPTIONS)["id"]
    api.forecast(id, model={"type": "fixed", "percent": POLL["percent"]}, draws=100)

    assert latest(api, id) == real
    assert api.put(f"/v1/forecasts/{what_if}/published").status_code == 409
    history = api.get(f"/v1/elections/{id}/forecasts").json()["items"]
    assert [entry["what_if"] for entry in history] == [True, True, False]


def test_a_forecast_can_be_held_approved_and_withdrawn(api):
    id = api.put_election(ELECTION, [POLL])
    first, held = api.forecast(id, **OPTIONS)["id"], api.forecast(id, publish=False, **OPTIONS)["id"]
    assert latest(api, id) == first
    api.expect(200, api.put(f"/v1/forecasts/{held}/published"))
    assert latest(api, id) == held
    api.expect(200, api.delete(f"/v1/forecasts/{held}/published"))
    assert latest(api, id) == first


def test_filling_in_the_history_leaves_latest_alone(sqlite_api):
    id = sqlite_api.put_election(ELECTION, [POLL])
    current = sqlite_api.forecast(id, as_of="2020-04-01", **OPTIONS)["id"]
    sqlite_api.forecast(id, as_of="2020-03-10", **OPTIONS)
    assert latest(sqlite_api, id) == current


def test_the_command_prints_what_the_service_gives(sqlite_api):
    printed = seatcast("forecast", "-", "--json", input=json.dumps(REQUEST))
    assert json.loads(printed.stdout)["parties"] == sqlite_api.run("/v1/forecasts", REQUEST)["parties"]


def test_the_command_prints_a_table():
    printed = seatcast("forecast", brasilia.EXAMPLE)
    [row] = [line.split() for line in printed.stdout.splitlines() if line.split()[:1] == ["PT"]]
    assert row[2:6] == ["4.6", "4", "to", "5"]


def test_the_command_names_a_fault():
    printed = seatcast("forecast", "-", input=json.dumps(REQUEST | {"draws": -1}))
    assert (printed.returncode, printed.stderr.split(":")[:2]) == (1, ["Error", " draws"])


def test_tied_leaders_have_equal_odds(sqlite_api):
    poll = POLL | {"percent": {"A": 35, "B": 35, "C": 29}}
    forecast = sqlite_api.forecast(ELECTION, polls=[poll], model="dirichlet", draws=400_000)
    parties, [district] = by_id(forecast["parties"]), forecast["districts"]
    assert parties["A"]["p_largest"] == pytest.approx(parties["B"]["p_largest"], abs=0.005)
    assert by_id(district["parties"])["A"]["p_win"] == pytest.approx(0.5, abs=0.005)


@pytest.mark.slow
def test_the_command_takes_tables(tmp_path):
    (results := tmp_path / "results.csv").write_text("district;party;votes\nAll;A;1000\nAll;B;9000\n")
    printed = seatcast("forecast", "-", "--json", "--table", f"results={results}", input=json.dumps(REQUEST))
    assert by_id(json.loads(printed.stdout)["parties"])["B"]["seats"]["mean"] == 9
