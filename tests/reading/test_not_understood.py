"""What is not understood is asked about, and the proposal errs towards an unfinished count."""

import io

import pytest
from openpyxl import Workbook

from seatcast.reading.founding import stand_in
from tests.reading.files import election, in_two_calls, proposal, read, refusal

SEATS = election(
    rules="plurality",
    parties=["Harbour", "Summit"],
    districts=[
        {"id": id, "seats": 1, "votes": {"Harbour": harbour, "Summit": 40_000 - harbour}}
        for id, harbour in (("North", 22_000), ("South", 19_000))
    ],
)
WIDE = "district,Harbour,Summit"


def counted(text, **options):
    results, _ = in_two_calls("results", text, SEATS, **options)
    assert set(results["party"]) == {"Harbour", "Summit"}
    return list(results.groupby("district")["counted_percent"].first().round())


def north(content, reader=in_two_calls):
    results = reader("results", content, SEATS)[0].query("district == 'North'")
    return dict(zip(results["party"], results["votes"], strict=True))


@pytest.mark.parametrize(
    ("header", "short", "full", "expected"),
    [
        ("Notes", "Still counting", "Final", [80, 100]),
        ("Huomautus", "kesken", "valmis", [80, 100]),
        ("Huomautus", "kesken", "", [80, 100]),
        ("% outstanding", "1", "0", [99, 100]),
        ("Postal votes outstanding", "4200", "0", [80, 100]),
        ("Jäljellä %", "22", "3", [78, 97]),
        ("Round,Total Rounds", "1,20", "20,20", [5, 100]),
        ("% escrutado", "71", "88", [71, 88]),
        ("% in", "<1%", ">95%", [1, 95]),
        ("Briefwahl votes awaited", "4200", "0", [80, 100]),
    ],
)
def test_progress_under_any_header(header, short, full, expected):
    assert counted(f"{WIDE},{header}\nNorth,17000,15000,{short}\nSouth,19500,20500,{full}\n") == expected


def test_a_text_is_asked_about_though_the_votes_are_all_there():
    text = WIDE + ",Tyyppi\nNorth,{},18000,osittainen\n"
    assert proposal("results", text.format(22_000), SEATS) == {"column": ["Tyyppi:ignore"]}
    assert counted(text.format(17_600)) == [89]


def test_columns_that_name_a_party_or_a_source_and_small_lists_are_not_asked_about():
    text = f"{WIDE},Ferry,Gewinner,Source\nNorth,20000,19900,300,Harbour,Town hall\n"
    assert north(text, read)["Ferry"] == 300


def test_the_first_round_is_no_yes():
    assert counted(f"{WIDE},Round\nNorth,1100,900,1\n", column=["Round:finished"]) == [5]


def test_precincts_are_added_up_over_a_districts_parts():
    text = "district,county,Harbour,Summit,Precincts reporting,Precincts total\n"
    assert counted(text + "North,Adams,11000,9000,20,20\nNorth,Brown,1000,900,2,20\n") == [55]


@pytest.mark.parametrize(
    ("title", "votes", "percent"),
    [
        ("90% of precincts reporting", "21000,18000", 90),
        ("Laskettu 12/40", "6500,5500", 30),
        ("Tilanne illalla", "6500,5500", 30),
        ("Final result; turnout 61%", "21000,18000", 100),
    ],
)
def test_a_title_may_say_how_far_the_count_has_come(title, votes, percent):
    text = f"{title}\n\n{WIDE}\nNorth,{votes}\n"
    assert (counted(text), counted(text, counted_percent=100)) == ([percent], [100])


def test_offices_in_different_districts_are_not_stored_together():
    text = "Office,{}\n{},North,22000,18000\n{},South,19000,21000\n"
    assert proposal("results", text.format(WIDE, "Senate", "House"), SEATS).keys() == {"where"}
    assert counted(text.format(WIDE, "House North", "House South")) == [100, 100]


@pytest.mark.parametrize(("name", "meaning"), [("Hrabour", "Harbour"), ("Speaker", "list")])
def test_a_large_stranger_where_a_large_party_is_missing(name, meaning):
    text = "district,party,votes\nNorth,{},22000\nNorth,Summit,18000\n"
    assert proposal("results", text.format(name), SEATS) == {"label": [f"{name}:{meaning}"]}
    assert north(text.format("Independent"), read)["Independent"] == 22_000


@pytest.mark.parametrize(
    "header",
    [
        "district,Harbour,,Summit,\n,2023,2027,2023,2027",
        "district,Harbour,,Summit,\n,Viimeksi,Nyt,Viimeksi,Nyt",
        "district,Harbour 2023,Harbour 2027,Summit 2023,Summit 2027",
        "district,Harbour (then),Harbour,Summit (then),Summit",
        "district,Harbour,Harbour,Summit,Summit",
    ],
)
def test_the_last_election_is_not_read_as_tonights(header):
    assert north(f"{header}\nNorth,22000,17000,18000,21000\n") == {"Harbour": 17_000, "Summit": 21_000}


def test_a_long_table_gives_its_latest_year():
    text = "district,party,2023,2027\nNorth,Harbour,22000,17000\nNorth,Summit,18000,21000\n"
    assert north(text) == {"Harbour": 17_000, "Summit": 21_000}


@pytest.mark.parametrize(
    "text",
    [
        "district,Ann,Bob,Ann\n,Harbour,Summit,Tenants\nNorth,18000,19000,3000\n",
        "district,Ann (Harbour),Bob (Summit),Ann (Tenants)\nNorth,18000,19000,3000\n",
        "district,candidate,party,votes\nNorth,Ann Lee,Harbour,18000\nNorth,Bob Ray,Summit,19000\n"
        'North,"LEE, Ann M.",Tenants,3000\n',
    ],
)
def test_a_candidates_lines_are_added_up(text):
    assert north(text) == {"Harbour": 21_000, "Summit": 19_000}


def test_other_initials_are_another_candidate():
    text = "district,candidate,party,votes\nNorth,Ann M. Lee,Harbour,18000\nNorth,Ann B. Lee,Summit,19000\n"
    assert north(text, read) == {"Harbour": 18_000, "Summit": 19_000}


def test_merged_votes_count_once():
    def book(second):
        sheet = (workbook := Workbook()).active
        sheet.append(["district", "candidate", "party", "votes"])
        for row in (("Ann", "Harbour", 18_000), (second, "Tenants"), ("Bob", "Summit", 21_000)):
            sheet.append(["North", *row])
        sheet.merge_cells("D2:D3")
        workbook.save(file := io.BytesIO())
        return file.getvalue()

    assert north(book("Ann"), read) == {"Harbour": 18_000, "Summit": 21_000}
    assert "would count twice" in refusal("results", book("Cy"), SEATS)


@pytest.mark.parametrize(
    "text",
    [
        "district,electors,Ap,H,SV,Hjemme\nX,70000,20000,15000,5000,30000\nY,72000,14000,22000,6500,29500\n",
        "district,Ap,H,SV,Blokk\nX,40000,47000,10000,50000\nY,39000,35000,8000,47000\nZ,22000,18500,5000,27000\n",
    ],
)
def test_a_new_election_has_its_parties_and_no_non_voters_or_blocs(text):
    districts, _ = in_two_calls("districts", text, stand_in("plurality"))
    assert set(districts[0].votes) == {"Ap", "H", "SV"}


@pytest.mark.parametrize(
    "rows",
    [
        "P,2026-12-03,1000,If Smith led,38,40\nP,2026-12-03,1000,Headline,40,38",
        "P,2026-12-03,480,Men,43,35\nP,2026-12-03,1000,Everybody,40,38",
        "Q,2026-12-04,1000,London,25,52\nP,2026-12-03,1000,GB,40,38",
    ],
)
def test_only_the_headline_poll_is_proposed(rows):
    polls, _ = in_two_calls("polls", f"pollster,date,n,Ryhmä,A,B\n{rows}\n")
    assert [poll.percent for poll in polls] == [{"A": 40, "B": 38}]


def test_polls_that_agree_are_kept_whatever_sorts_them():
    text = "pollster,date,{},A,B\nP,2026-12-03,x,40,38\nQ,2026-12-04,y,41,36\n"
    assert proposal("polls", text.format("Ryhmä")) == {"column": ["Ryhmä:ignore"]}
    assert len(read("polls", text.format("Client"))[0]) == 2


def test_elections_are_no_polls():
    text = "pollster,date,n,A\nP,2026-12-03,1000,40\nLocal elections,2026-05-07,,30\n"
    text += 'Kansa,2024-07-04,"28,809,340",24\nWesttown by-election,2026-11-05,,20\n'
    assert [poll.pollster for poll in in_two_calls("polls", text)[0]] == ["P"]


def test_a_heading_gives_its_year_to_the_polls_below():
    polls, _ = read("polls", "pollster,dates,A\n2026,,\nP,3-5 Jan,40\n2025,2025,2025\nP,10-12 Dec,42\n")
    assert [str(poll.end_date) for poll in polls] == ["2026-01-05", "2025-12-12"]
