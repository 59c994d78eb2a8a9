"""Small versions of published files. Each is read rightly as it is, or with the mapping that is proposed."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")
THREE = {"rules": "dhondt", "parties": list("ABC"), "districts": [{"id": id, "seats": 3} for id in "NSW"]}
VOTES = {
    "bookkeeping-column-wins-seats": {"North": {"Harbour": 52000, "Meadow": 14000, "Summit": 40000}},
    "pooled-others-win": {"Alder": {"Harbour": 9000, "Summit": 4000, "others": 9800}},
    "one-candidate-several-lines": {"Alder": {"Harbour": 9000, "Summit": 9500}},
    "total-row-wins-seat": {"Alder": {"Harbour": 9000, "Summit": 8600}},
    "no-votes-stored": {"2": {"Harbour": 36000, "Meadow": 15000, "Summit": 33000}},
    "name-with-abbreviation-unmatched": {"Birch": {"HP": 7000, "SU": 9100}},
    "blank-party-refused": {"Alder": {"Harbour": 9000, "Summit": 8600, "Candidate C": 240}},
    "two-candidates-of-one-party": {"Alder": {"Harbour": 9100, "Candidate B (Harbour)": 7400}},
    "district-names-repeat-across-regions": {
        "North-1": {"Harbour": 9000, "Summit": 8000},
        "South-1": {"Harbour": 9500, "Summit": 6000},
    },
    "data-row-taken-for-header": {"Nordmark": {"Harbour": 52000, "Meadow": 14000, "Summit": 40000}},
    "long-table-misleading-message": {"Birch": {"Harbour": 7000, "Summit": 9000}},
    "rows-by-precinct": {"Alder": {"Harbour": 9000, "Summit": 8000}},
}
POLLS = {
    "polls-stored-without-dates": "Beacon 01-31 40, Tide 02-28 41, Beacon 03-31 40, Tide 04-30 43",
    "result-column-read-as-poll": "Beacon 03-01 36, Tide 04-01 38",
    "footnotes-and-result-row": "Beacon 05-04 41, Tide 04-27 40, Beacon 04-13 41, Tide 04-03 39",
    "two-questions-wide": "Beacon 04-24 42, Tide 04-24 39",
    "quoted-line-breaks-refused": "Beacon 04-20 40.5, Tide 04-24 41",
    "two-weekend-fieldwork": "Beacon 04-19 41",
}


def send(api, id, table, content):
    """The rows that are stored."""
    method = "POST" if table == "polls" else "PUT"
    answer = api.request(method, f"/v1/elections/{id}/{table}", content=content)
    if answer.status_code == 422:
        answer = api.request(method, answer.json()["retry"], content=content)
    assert answer.is_success, answer.text
    return answer.json().get("items") or answer.json()["preview"]


def upload(api, name):
    [table] = (SAMPLES / name).glob("*.csv")
    id = api.put_election(json.loads((SAMPLES / name / "election.json").read_text()))
    return id, send(api, id, table.stem, table.read_bytes())


@pytest.mark.parametrize("name", VOTES)
def test_votes(sqlite_api, name):
    votes = defaultdict(dict)
    for row in upload(sqlite_api, name)[1]:
        votes[row.get("district") or row["id"]] |= (
            {row["party"]: row["votes"]} if "party" in row else row["votes"]
        )
    assert {id: votes[id] for id in VOTES[name]} == VOTES[name]


@pytest.mark.parametrize("name", POLLS)
def test_polls(sqlite_api, name):
    polls = upload(sqlite_api, name)[1]
    assert (
        ", ".join(f"{one['pollster']} {one['end_date'][5:]} {one['percent']['Harbour']:g}" for one in polls)
        == POLLS[name]
    )


def test_twelve_precincts_of_forty_are_no_declaration(sqlite_api):
    assert [row["counted_percent"] for row in upload(sqlite_api, "partial-count-read-as-declared")[1]] == [
        30,
        30,
    ]


def test_independents_win_no_seat_as_a_list(sqlite_api):
    id, _ = upload(sqlite_api, "independents-pooled-as-a-list")
    election = sqlite_api.get(f"/v1/elections/{id}").json()
    request = {field: election[field] for field in ("rules", "parties", "districts")}
    seats = sqlite_api.expect(200, sqlite_api.post("/v1/allocations", json=request))["seats"]
    assert {name: won for name, won in seats.items() if won} == {"Harbour": 3, "Summit": 1}


def test_a_call_settles_a_tie(sqlite_api):
    id, _ = upload(sqlite_api, "tie-ignores-the-called-winner")
    send(sqlite_api, id, "polls", "date,Harbour,Summit\n2026-05-01,50,49\n")
    alder = sqlite_api.forecast(id, draws=1000)["districts"][0]
    assert [party["id"] for party in alder["parties"] if party["p_win"]] == ["Summit"]


@pytest.mark.parametrize(
    ("name", "code"),
    [("undecided-left-in-no-warning", "undecided"), ("corrected-poll-kept-twice", "corrected")],
)
def test_a_poll_that_would_mislead_is_mended_and_named(sqlite_api, name, code):
    [warning] = sqlite_api.forecast(upload(sqlite_api, name)[0], draws=1000)["warnings"]
    assert code in warning
    assert "Beacon, 2026-04-26" in warning


@pytest.mark.parametrize(
    ("name", "table", "field", "shown"),
    [
        ("hidden-row", "polls", "pollster", ["P"]),
        ("merged-embargo", "polls", "published", ["2027-03-01"] * 2),
        ("pct-one-col", "polls", "percent", [{"A": 41, "B": 39, "C": 15}, {"A": 42, "B": 38, "C": 16}]),
        ("res-pct-mixed", "results", "counted_percent", [100] * 3 + [50] * 3 + [75] * 3),
    ],
)
def test_a_workbook_reads_as_it_shows(sqlite_api, name, table, field, shown):
    content = (SAMPLES / "workbooks" / f"{name}.xlsx").read_bytes()
    assert [row[field] for row in send(sqlite_api, sqlite_api.put_election(THREE), table, content)] == shown


def test_a_formula_with_no_value_is_named(sqlite_api):
    content = (SAMPLES / "workbooks" / "formula-nocache.xlsx").read_bytes()
    answer = sqlite_api.post(f"/v1/elections/{sqlite_api.put_election(THREE)}/polls", content=content)
    assert "column F ('C'): This formula has no stored value" in sqlite_api.expect(422, answer)["detail"]
