import json

import pytest

from seatcast.engine.declared.presets import PRESETS
from tests.official import CONSTITUENCIES, RESULTS, official, rows, winners
from tests.running import seatcast
from tests.shared_data import needs_data

REQUEST = {"rules": "dhondt", "districts": [{"id": "North", "seats": 3, "votes": {"A": 90, "B": 0, "C": 40}}]}


def allocate(api, request):
    response = api.post("/v1/allocations", json=request)
    assert response.status_code == 200, response.text
    return response.json()


def test_a_count_needs_only_a_rule_and_votes(sqlite_api):
    answer = allocate(sqlite_api, REQUEST)
    assert answer["seats"] == answer["districts"][0]["seats"] == {"A": 2, "B": 0, "C": 1}
    assert answer["districts"][0]["last_seat"] == {"party": "C", "next": "A", "votes_needed": 31}
    assert answer["ties"] == []


def test_a_count_with_no_votes_is_a_problem_that_names_the_field(sqlite_api):
    response = sqlite_api.post("/v1/allocations", json=REQUEST | {"districts": [{"id": "N", "seats": 3}]})
    assert response.status_code == 422
    assert "districts[0].votes" in response.json()["detail"]


def test_a_listed_preset_can_be_sent_back(sqlite_api):
    items = sqlite_api.get("/v1/rules").json()["items"]
    assert [item["id"] for item in items] == list(PRESETS)
    spain = sqlite_api.get("/v1/rules/spain").json()
    assert spain in items
    assert allocate(sqlite_api, REQUEST | {"rules": spain["rules"]})["seats"]["A"] == 2
    assert sqlite_api.get("/v1/rules/atlantis").status_code == 404


def test_the_command_prints_the_count():
    done = seatcast("allocate", "-", input=json.dumps(REQUEST))
    assert ["North", "C", "A", "31"] in [line.split() for line in done.stdout.splitlines()]


def test_a_clause_that_acts_is_named_in_the_answer_and_by_the_command(sqlite_api):
    short = {"id": "NZ", "seats": 0, "votes": {"A": 500, "B": 400, "C": 100}, "list_lengths": {"C": 8}}
    request = {"rules": "new-zealand", "districts": [short]}
    [clause] = allocate(sqlite_api, request)["clauses"]
    assert (clause["id"], clause["parties"]) == ("short-list", ["C"])
    assert "short-list" in seatcast("allocate", "-", input=json.dumps(request)).stdout


@needs_data
@pytest.mark.parametrize("name", [*RESULTS, *CONSTITUENCIES])
def test_official_seats(sqlite_api, name):
    case = official(name)
    answer = allocate(sqlite_api, case.request)
    assert (winners(answer["seats"]), answer["ties"]) == (case.seats, [])
    if case.by_district is not None:
        assert {each["id"]: winners(each["seats"]) for each in answer["districts"]} == case.by_district
    elected = {(each["id"], person["id"]) for each in answer["districts"] for person in each["elected"]}
    assert elected == {(row["district"], row["number"]) for row in rows(name, "candidates") if row["elected"]}


@needs_data
def test_brazil_2022_after_the_ruling(sqlite_api):
    answer = allocate(sqlite_api, official("brazil-2022").request | {"rules": "brazil"})
    won = {(d["id"], party, n) for d in answer["districts"] for party, n in winners(d["seats"]).items()}
    assert won == {
        (r["district"], r["party"], int(r["seats"])) for r in rows("brazil-2022", "seats_after_ruling")
    }


@needs_data
def test_germany_2025_unseated_leaders(sqlite_api):
    request, leaders = official("germany-2025").request, rows("germany-2025", "constituencies")
    for district in request["districts"]:
        del district["constituency_seats"]
        district["constituencies"] = [
            {
                "id": row["constituency"],
                "votes": {
                    row["party"]: int(row["votes"]),
                    "Others": int(row["valid_votes"]) - int(row["votes"]),
                },
            }
            for row in leaders
            if row["district"] == district["id"]
        ]
    results = [
        each for district in allocate(sqlite_api, request)["districts"] for each in district["constituencies"]
    ]
    assert {each["id"]: each["seated"] for each in results} == {
        r["constituency"]: r["seated"] == "1" for r in leaders
    }
