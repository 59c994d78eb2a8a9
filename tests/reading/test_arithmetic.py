"""Which figures are the votes, where only the table's sums and the election's turnout can tell."""

import pytest

from seatcast.reading.founding import stand_in
from tests.reading.files import election, in_two_calls, proposal, read, xlsx
from tests.reading.offices import DISTRICTS, PARTIES, RIGHT, written

SEATS = election(
    rules="plurality",
    parties=list(PARTIES),
    districts=[
        {"id": id, "seats": 1, "votes": {party: count + 300 for party, count in votes.items()}}
        for id, votes in RIGHT.items()
    ],
)
CELLS = [(id, party, count) for id, votes in RIGHT.items() for party, count in votes.items()]


def under_each_party(kinds, figures):
    header = [["district", *(name for party in PARTIES for name in (party, *[""] * (len(kinds) - 1)))]]
    rows = [[id, *(one for count in votes.values() for one in figures(count))] for id, votes in RIGHT.items()]
    return [*header, ["", *kinds * len(PARTIES)], *rows]


def by_station(parts):
    return [["district", "station", *PARTIES]] + [
        [id, name, *map(part, votes.values())]
        for id, votes in RIGHT.items()
        for name, part in parts(id).items()
    ]


def two_stations_or_one(id):
    parts = {"Hall": lambda n: n // 3, "School": lambda n: n - n // 3} if id != "Elm" else {"Hall": int}
    return parts | {f"{id} yhteen": int}


FILES = {
    "ways of voting and their total": under_each_party(
        ["Urne", "Brief", "Alle"], lambda n: (n - 900, 900, n)
    ),
    "ways of voting alone": under_each_party(["Urne", "Brief"], lambda n: (n - n // 3, n // 3)),
    "a part beside the whole": under_each_party(["Davon Brief", "Alle"], lambda n: (n // 3, n)),
    "two columns of votes": [
        ["district", "party", "legenda", "nominais"],
        *([id, party, n // 4, n - n // 4] for id, party, n in CELLS),
    ],
    "an empty column of votes": [
        ["district", "party", "Votes", "Votes (provisional)", "Previous"],
        *([id, party, "", n, n + 300] for id, party, n in CELLS),
    ],
    "the last election first": [
        ["district", "party", "Forrige", "Nå"],
        *([id, party, n + 300, n] for id, party, n in CELLS),
    ],
    "a total of one station": by_station(two_stations_or_one),
    "rounds of one count": by_station(
        lambda id: {"1st": lambda n: n // 3, "2nd": lambda n: n - 990, "3rd": int}
    ),
    "a total with parts left out": by_station(
        lambda id: {"a": lambda n: n // 2, "b": lambda n: n // 3, "Σ": int}
    ),
    "a part of the parts": by_station(
        lambda id: {
            "Σ": int,
            "a": lambda n: n // 3,
            "b": lambda n: n - n // 3,
            "of which post": lambda n: n // 5,
        }
    ),
    "a count and its check": [
        ["district", "type", "party", "votes"],
        *(
            [id, kind, party, n - less]
            for id, party, n in CELLS
            for kind, less in (("prelim", 7), ("checked", 0))
        ),
    ],
    "a district pasted twice": [["district", "party", "votes"], *CELLS, *CELLS[:3]],
    "shares in the cells": [["district", "party", "votes"], *([*at, f"{n:,} (33.3%)"] for *at, n in CELLS)],
}


def votes_in(results):
    assert set(results["counted_percent"]) == {100}
    return {
        id: dict(zip(rows["party"], rows["votes"], strict=True)) for id, rows in results.groupby("district")
    }


@pytest.mark.parametrize("name", FILES)
def test_the_proposal_gives_the_right_votes(name):
    assert votes_in(in_two_calls("results", written(FILES[name]), SEATS)[0]) == RIGHT


@pytest.mark.parametrize(("header", "more"), [("Previous votes", 0), ("Votes 2019", 0), ("Last votes", 300)])
def test_an_empty_column_of_votes_is_not_filled_from_the_last_election(header, more):
    text = written([["district", "party", "Votes", header], *([*at, "", n + more] for *at, n in CELLS)])
    assert not read("results", text, SEATS)[0]["votes"].any()


def test_shares_beside_votes_need_no_question():
    rows = [[id, *(one for n in votes.values() for one in (n, n / 500))] for id, votes in RIGHT.items()]
    text = written(
        [["district", *(f"{party} {kind}" for party in PARTIES for kind in ("votes", "%"))], *rows]
    )
    assert votes_in(read("results", text, SEATS)[0]) == RIGHT


def test_a_percent_in_brackets_is_the_progress():
    results, _ = read("results", "district,Harbour,Summit,reporting\nElm,5000,6000,12 (30%)\n", SEATS)
    assert set(results["counted_percent"]) == {30}


def test_a_sheet_for_each_district():
    book = xlsx(
        *([["party", "votes"], *RIGHT[id].items()] for id in DISTRICTS), [["a", "b"]], names=DISTRICTS
    )
    assert votes_in(in_two_calls("results", book, SEATS)[0]) == RIGHT


def test_allies_in_a_partys_place_need_no_question():
    rows = [[id, f"Ally of {id}" if party == "Summit" and id < "E" else party, n] for id, party, n in CELLS]
    assert len(read("results", written([["district", "party", "votes"], *rows]), SEATS)[0]) == len(CELLS)


def test_the_numbers_of_rows_are_no_districts():
    numbered = election(parties=list(PARTIES), districts=[{"id": str(n + 1), "seats": 3} for n in range(6)])
    rows = [[row, DISTRICTS.index(id) + 1, party, n] for row, (id, party, n) in enumerate(CELLS, 1)]
    text = written([["line", "okrug", "party", "votes"], *rows])
    assert proposal("results", text, numbered) == {"column": ["okrug:district"]}


def test_seats_under_an_unknown_header():
    text = "Okręg;Mandaty;Alfa;Beta\n1;12;250000;150000\n2;8;110000;150000\n3;14;260000;190000\n"
    districts, _ = in_two_calls("districts", text, stand_in("dhondt"))
    assert [(one.seats, one.votes["Beta"]) for one in districts] == [
        (12, 150_000),
        (8, 150_000),
        (14, 190_000),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Party,Tide 3 Dec 2026,Beacon 5 Dec 2026\nA,40,41\nB,38,37\n",
        "Institut;Tide;Beacon\nDatum;03.12.2026;05.12.2026\nA;40 %;41 %\nB;38 %;37 %\n",
        "pollster,date,A,+/-,B,+/-,others\nTide,2026-12-03,40,+1,38,-1,20\nBeacon,2026-12-05,41,0,37,-2,20\n",
        "pollster,date,party,lo,mid,hi\nTide,2026-12-03,A,38,40,42\nTide,2026-12-03,B,36,38,40\n"
        "Beacon,2026-12-05,A,39,41,43\nBeacon,2026-12-05,B,35,37,39\n",
    ],
)
def test_polls_in_columns_or_beside_changes_and_ranges(text):
    polls, _ = in_two_calls("polls", text)
    assert [(one.pollster, one.end_date.day, one.percent["A"], one.percent["B"]) for one in polls] == [
        ("Tide", 3, 40, 38),
        ("Beacon", 5, 41, 37),
    ]
    assert {one.percent.get("others", 20) for one in polls} == {20}


def test_an_average_under_any_name_is_no_poll():
    text = "pollster,date,A,B\nP,2026-12-01,40,38\nQ,2026-12-02,43,36\nR,2026-12-03,41,39\nSnitt,2026-12-03,41.3,37.7\n"
    assert proposal("polls", text) == {"skip": ["pollster:Snitt"]}
