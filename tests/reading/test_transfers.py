import csv
import io

import pandas as pd
import pytest

from tests.reading.files import election, in_two_calls, read, refusal, xlsx
from tests.shared_data import DATA, needs_data

RANKED = {"rules": "stv", "parties": ["A", "B", "C"], "districts": [{"id": "North", "seats": 3}]}
ELECTION = election(**RANKED)
RATES = "from,to,percent\nC,A,25\nC,B,60\nC,,15\n"
COUNTS = "district,count,from,to,votes\nOld,2,C,A,1200\nOld,2,C,A,0\nOld,2,C,B,300\nOld,2,C,,50\n"
SHEET = "district,count,candidate,party,votes\nOld,1,Al,A,50\nOld,1,Bo,B,40\nOld,1,Cy,C,20\n"
SHEET += "Old,2,Al,A,55\nOld,2,Bo,B,55\n"


def rows(content, columns, **options):
    table = in_two_calls("transfers", content, ELECTION, **options)[0][columns.split()]
    return [tuple(None if pd.isna(cell) else cell for cell in row) for row in table.itertuples(index=False)]


@pytest.mark.parametrize(
    "content",
    [
        RATES,
        "Second round\n\nFrom;To;Rate\nC;A;0,25\nC;B;0,6\nC;Abstain;0,15\nC;Total;1\n",
        "from,A,B,Stay home\nC,25%,60%,15%\n",
        '[{"from": "C", "to": "A", "percent": 25}, {"from": "C", "to": "B", "percent": 60}, '
        '{"from": "C", "percent": 15}]',
        xlsx([["First round", "A", "B", "Exhausted"], ["C", 25, 60, 15]]),
    ],
    ids=["plain", "fractions", "matrix", "json", "workbook"],
)
def test_rates(content):
    assert rows(content, "from to percent") == [("C", "A", 25), ("C", "B", 60), ("C", None, 15)]


def test_transfer_polls_stay_apart():
    text = (
        "pollster,end_date,from,to,percent\nP,2022-04-10,C,A,70\nP,2022-04-12,C,A,60\nQ,2022-04-12,C,A,65\n"
    )
    assert [(firm, day.day) for firm, day in rows(text, "pollster end_date")] == [
        ("P", 10),
        ("P", 12),
        ("Q", 12),
    ]


@pytest.mark.parametrize(
    "content",
    [
        COUNTS,
        COUNTS.replace("1200", '"1,200"').replace("C,,", "C,Non-transferable,")
        + "Old,2,C,C,-1550\nOld,1,,A,9\n",
        "district,count,from,to,from_party,to_party,votes\nOld,2,4,1,C,A,1200\nOld,2,4,2,C,A,0\nOld,2,4,3,C,B,300\nOld,2,4,,C,,50\n",
    ],
)
def test_a_count_keeps_running_mates_apart_and_those_who_got_nothing(content):
    moved = [("A", 1200), ("A", 0), ("B", 300), (None, 50)]
    assert rows(content, "district count from to votes") == [("Old", 2, "C", *move) for move in moved]


def test_a_pollsters_two_polls_of_one_day_are_averaged():
    text = "pollster,end_date,from,to,percent\n" + "".join(
        f"P,2022-04-18,C,{to},{rate}\n" for to, rate in (("A", 60), ("A", 70), ("B", 30), ("B", 26))
    )
    assert rows(text, "to percent") == [("A", 65), ("B", 28)]


def test_two_elections_counts_stay_apart():
    text = "year,district,count,from,to,votes\n2016,Old,2,C,A,5\n2019,Old,2,C,A,7\n"
    assert rows(text, "district") == [("Old 2016",), ("Old 2019",)]


def test_a_count_sheet_of_running_totals():
    totals = {"1,A": (500, 400, 400), "2,A": (200, 290, 420), "3,B": (300, 310, 330), "4,C": (160, 160, 0)}
    text = "DivisionNm,CountNumber,CandidateID,PartyAb,CalculationType,CalculationValue\n" + "".join(
        f"Old,{count},{who},Preference Count,{n}\nOld,{count},{who},Preference Percent,{n / 11.6:.2f}\n"
        for who, figures in totals.items()
        for count, n in enumerate(figures)
    )
    assert rows(text, "count from to votes") == [
        *((1, "A", *move) for move in (("A", 90), ("B", 10), ("C", 0))),
        *((2, "C", *move) for move in (("A", 130), ("B", 20), (None, 10))),
    ]


def test_a_count_stays_whole_however_its_labels_are_typed():
    columns = "district count from to votes"
    assert rows(COUNTS.replace("Old,2,C,B", "OLD.,2,c,B"), columns) == rows(COUNTS, columns)
    assert rows(SHEET.replace("Old,2,Al", "old,2,AL"), "from to votes") == [("C", "A", 5), ("C", "B", 15)]


def test_a_name_that_the_election_lacks_is_noted():
    [note] = read("transfers", COUNTS + "Old,3,Cee+IND,Others,4\n", ELECTION)[1].notes
    assert "parties: Cee." in note


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (RATES.replace("60", "80"), "add up to 120%"),
        (RATES + "C,A,0\n", "Give each rate once"),
        (RATES.replace("C,A", ",A"), "This cell is empty"),
        (COUNTS.replace("C,", "4,"), "`from_party` and `to_party`"),
        (COUNTS.replace("300", "-300"), "row 4"),
        (COUNTS.replace("Old,2,C,B", "Old,,C,B"), "This cell is empty"),
        ("from,to,votes\nC,A,5\n", "`district` and `count`"),
        ("from,to,percent\nC,,25\nB,,60\n", "No row names a recipient"),
        (SHEET.replace("2,Al", "2,Alf"), "'Alf' is not in the first count of Old"),
        ("party,share\nC,5\n", "no `from` column"),
    ],
)
def test_refusals(content, words):
    assert words in refusal("transfers", content, ELECTION)


def test_a_rule_without_transfers_takes_none():
    assert "transfers no votes" in refusal("transfers", RATES)


def test_they_are_stored_and_an_upload_can_be_undone(sqlite_api):
    path = f"/v1/elections/{sqlite_api.put_election(RANKED)}"
    for content in (RATES, COUNTS):
        assert sqlite_api.put(f"{path}/transfers", content=content).status_code == 200
    latest = sqlite_api.get(f"{path}/log").json()["items"][0]
    assert latest["action"] == "transfers.put"
    assert sqlite_api.post(latest["undo"]).is_success
    assert sqlite_api.get(f"{path}/transfers").json()["items"][2] == {"from": "C", "to": None, "percent": 15}


def test_candidates_numbers_are_read_by_their_districts_key(sqlite_api):
    path = f"/v1/elections/{sqlite_api.put_election(RANKED)}"
    key = "district,party,candidate,number\nOld,A,Al,1.0\nOld,,Ida,2\nOld,C,Cy,3\nFar,B,Bo,1\nFar,A,Ann,3\n"
    counts = "district,count,from,to,votes\nOld,2,2+3,1,90\nOld,2,2+3,,10\nFar,2,3,1,50\n"
    assert sqlite_api.put(f"{path}/candidate-numbers", content=key).is_success
    stored = sqlite_api.put(f"{path}/transfers", content=counts).json()["preview"]
    moves = [("Independent+C", "A"), ("Independent+C", None), ("A", "B")]
    assert [(row["from"], row["to"]) for row in stored] == moves
    assert "row 5" in sqlite_api.put(f"{path}/transfers", content=counts + "Far,2,3,2,5\n").json()["detail"]


@needs_data
@pytest.mark.parametrize("name", ["australia-2022", "ireland-2016"])
def test_published_counts_with_their_parties(name):
    folder = DATA / "further" / "ranked" / name
    people, moves = (
        list(csv.DictReader(io.StringIO((folder / file).read_text("utf-8"))))
        for file in ("votes.csv", "transfers.csv")
    )
    party = {(row["district"], row["number"]): row["party"] for row in people}
    for row in moves:
        for end in ("from", "to"):
            row[f"{end}_party"] = "+".join(party.get((row["district"], n), "") for n in row[end].split("+"))
    found = rows(pd.DataFrame(moves).to_csv(index=False), "from to votes")
    assert found == [(row["from_party"], row["to_party"] or None, int(row["votes"])) for row in moves]
