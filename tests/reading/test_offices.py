"""Votes as election offices and news agencies publish them."""

import pytest

from seatcast.engine.declared.presets import PRESETS
from seatcast.reading.founding import founded, stand_in
from tests.reading import offices
from tests.reading.files import election, in_two_calls, proposal, read, refusal
from tests.reading.offices import RIGHT

SEATS = election(
    rules="plurality",
    date="2026-05-07",
    parties=list(offices.PARTIES),
    districts=[{"id": id, "seats": 1, "votes": votes} for id, votes in RIGHT.items()],
)
BARE = election(
    rules="plurality", parties=list(offices.PARTIES), districts=[{"id": id, "seats": 1} for id in RIGHT]
)
LISTS = election(
    parties=["Harbour", "Summit"], districts=[{"id": id, "seats": 8} for id in ("Alder", "Birch")]
)
CANDIDATES = "district,candidate,party,votes\n"


def previous(content, declared=BARE, reader=read, **options):
    return {district.id: district.votes for district in reader("districts", content, declared, **options)[0]}


def votes_of(results):
    return {
        id: dict(zip(rows["party"], rows["votes"], strict=True)) for id, rows in results.groupby("district")
    }


def alder(content, **options):
    return votes_of(read("results", content, SEATS, **options)[0])["Alder"]


@pytest.mark.parametrize("layout", offices.LAYOUTS)
def test_an_offices_layout_is_read_in_two_calls(layout):
    assert previous(layout(), SEATS, in_two_calls) == RIGHT
    results, _ = in_two_calls("results", layout(), SEATS)
    factor = 2 if layout is offices.every_year else 1
    assert votes_of(results) == {id: {p: factor * n for p, n in votes.items()} for id, votes in RIGHT.items()}
    assert set(results["counted_percent"]) == {100}


@pytest.mark.parametrize("layout", [one for one in offices.LAYOUTS if one not in offices.NEED_AN_ELECTION])
def test_an_election_starts_from_any_of_them(layout):
    districts, _ = in_two_calls("districts", layout(), stand_in("plurality"))
    assert {one.id: list(one.votes.values()) for one in districts} == dict(
        zip(RIGHT, offices.VOTES, strict=True)
    )
    assert len(founded(stand_in("plurality"), districts).parties) == 3


@pytest.mark.parametrize("preset", PRESETS)
def test_any_preset_can_start_an_election(preset):
    assert stand_in(preset).rules == preset


def test_under_lists_the_seats_won_give_a_new_districts_size():
    text = "district,party,votes,seats\nX,Harbour,900,3\nX,Summit,500,1\nY,Harbour,300,0\nY,Summit,800,2\n"
    assert [one.seats for one in in_two_calls("districts", text, stand_in("dhondt"))[0]] == [4, 2]


def test_bookkeeping_under_any_name_is_asked_about():
    text = "district,Karty niewykorzystane,Harbour,Summit\nAlder,31000,52000,40000\nBirch,24000,36000,33000\n"
    assert proposal("districts", text, LISTS) == {"column": ["Karty niewykorzystane:ignore"]}
    assert previous(text, LISTS, column=["B:list"])["Birch"]["Karty niewykorzystane"] == 24000


def test_a_small_column_is_asked_about_if_it_keeps_a_list_under_the_threshold():
    text = "district,Harbour,Summit,Zzz\nAlder,9400,500,{}\n"
    strict = election(
        rules={"preset": "dhondt", "threshold_percent": 5},
        parties=["Harbour", "Summit"],
        districts=[{"id": "Alder", "seats": 30}],
    )
    assert previous(text.format(50), strict)["Alder"]["Zzz"] == 50
    assert "change who wins" in refusal("districts", text.format(150), strict)


def test_others_cannot_win_but_the_winner_among_them_can():
    text = "district,Harbour,Summit,All other candidates,Of which other winner\n"
    text += "Alder,9000,4000,9800,0\nBirch,9000,8000,12700,12000\nCedar,7000,9000,300,0\n"
    found = previous(text, BARE, in_two_calls)
    assert (found["Alder"]["others"], found["Birch"]["others"]) == (9800, 700)
    assert found["Birch"]["Of which other winner"] == 12000


@pytest.mark.parametrize("label", ["Total Votes Cast", "Głosy ważne"])
def test_a_row_that_adds_up_the_others_is_no_candidate(label):
    text = f"district,party,votes\nAlder,Harbour,9000\nAlder,Summit,8600\nAlder,{label},17600\n"
    assert votes_of(in_two_calls("results", text, SEATS)[0]) == {"Alder": {"Harbour": 9000, "Summit": 8600}}


def test_a_newcomer_for_whom_the_turnout_has_room_wins_with_no_question():
    text = "district,party,votes\nAlder,Harbour,12000\nAlder,Summit,11000\nAlder,Save the Ferry,{}\n"
    assert alder(text.format(17000))["Save the Ferry"] == 17000
    assert "far more votes" in refusal("results", text.format(70_000), SEATS)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Ana,Harbour,900\nBo,Summit,860\nBo,Tenants,90", {"Harbour": 900, "Summit": 950}),
        ("Ana,Harbour,900\nBo,Summit,860\nBo,IND,90", {"Harbour": 900, "Summit": 860, "IND": 90}),
        ("Ana,Harbour,900\nCy,,240", {"Harbour": 900, "Cy": 240}),
        ("Ana,Harbour,740\nBo,Harbour,910", {"Harbour": 910, "Ana (Harbour)": 740}),
        ("Ana,Harbour,900\n,IND,500\n,IND,450", {"Harbour": 900, "IND": 500, "IND (2)": 450}),
        ("Ana,Harbour[1],900\nBo,Summit*,860\nTotal,,1760", {"Harbour": 900, "Summit": 860}),
    ],
)
def test_a_candidate_is_one_name_however_many_lines_and_labels(rows, expected):
    assert alder(CANDIDATES + "".join(f"Alder,{row}\n" for row in rows.split("\n"))) == expected


def test_independents_are_no_list():
    text = CANDIDATES + "Alder,H1,Harbour,400\nAlder,H2,Harbour,80\nAlder,I1,{0},100\nAlder,I2,{0},90\n"
    apart = {"Harbour": 480, "I1 (Independent)": 100, "I2 (Independent)": 90}
    assert previous(text.format("Independent"), LISTS)["Alder"] == apart
    assert "'Bezpartyjny'" in refusal("districts", text.format("Bezpartyjny"), LISTS)
    assert len(previous(text.format("Bezpartyjny"), LISTS, label=["Bezpartyjny:independents"])["Alder"]) == 3


def test_a_name_is_matched_with_its_abbreviation_but_not_with_a_faction():
    declared = election(parties=[{"id": "HP", "name": "Harbour Party"}, "SU"])
    text = "district,party,votes\nNorth,HARBOUR PARTY (HP),900\nNorth,Summit Union (SU),800\n"
    text += "North,Harbour Party (Marxist),9\n"
    assert previous(text, declared)["North"] == {"HP": 900, "SU": 800, "Harbour Party (Marxist)": 9}


def test_a_table_that_names_no_declared_party_is_not_stored_as_it_is():
    assert "no declared party" in refusal(
        "districts", "district,Hafen,Gipfel\nAlder,52,40\nBirch,36,33\n", LISTS
    )


@pytest.mark.parametrize("header", ["state", "Bundesland"])
def test_district_numbers_may_repeat_by_state(header):
    text = f"{header},district,Harbour,Summit\nNorth,1,9000,8000\nNorth,2,7000,8000\nSouth,1,9500,6000\n"
    districts, _ = in_two_calls("districts", text, BARE)
    assert [one.id for one in districts] == ["North-1", "North-2", "South-1"]
    padded = election(
        districts=[{"id": id, "seats": 1} for id in ("North 01", "North 02", "South 01")],
        parties=["Harbour", "Summit"],
    )
    assert votes_of(read("results", text, padded)[0])["South 01"]["Harbour"] == 9500


def test_precincts_add_up_without_their_total_and_with_their_progress():
    text = "district,town,Harbour,Summit\nAlder,Upper,9000,8000\nAlder,Lower,8000,9500\n"
    for extra, counted in (("Alder,Ogółem,17000,17500\n", 100), ("Alder,Middle,,\nAlder,East,0,0\n", 50)):
        results, _ = in_two_calls("results", text + extra, SEATS)
        assert votes_of(results) == {"Alder": {"Harbour": 17000, "Summit": 17500}}
        assert set(results["counted_percent"]) == {counted}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        *((header, "30") for header in ("eevp", "% escrutado", "Ausgezählt", "開票率", "")),
        ("Opptalt", '"30,0 %"'),
        ("precinctsreportingpct", "0.3"),
        ("precinctsreporting,precinctstotal", "12,40"),
        ("Bezirke,Ausgezählte", "400,120"),
        ("Sezioni", "12 su 40"),
        ("Stand", "vorläufig"),
        ("Mesas", "312"),
    ],
)
@pytest.mark.parametrize(
    "shape",
    [
        "district,Harbour,Summit,Meadow,{0}\nAlder,5400,5100,1800,{1}\n",
        "district,party,votes,{0},note\nAlder,Harbour,6300,{1},\nAlder,Summit,6000,{1},\n",
    ],
)
def test_a_count_of_thirty_percent_is_never_final(shape, header, cells):
    results, _ = in_two_calls("results", shape.format(header, cells), SEATS)
    assert results["counted_percent"].tolist() == pytest.approx([30] * len(results), abs=1)
    assert results["votes"].sum() == 12_300


def test_a_count_that_is_nearly_complete_is_not_final_either():
    text = "district,party,votes,eevp\nAlder,Harbour,19000,{0}\nAlder,Summit,18000,{0}\n"
    assert proposal("results", text.format(93), SEATS) == {"column": ["eevp:counted_percent"]}
    assert set(read("results", text.format(100), SEATS)[0]["counted_percent"]) == {100}


def test_a_status_in_any_language_is_learnt_from_the_turnout():
    text = "district,Harbour,Summit,Stand\nAlder,20000,19000,fertig\nBirch,6000,5000,läuft\n"
    results, _ = in_two_calls("results", text, SEATS)
    assert (results["counted_percent"] == 100).tolist() == [True, True, False, False]


@pytest.mark.parametrize("layout", [offices.three_header_rows, offices.levels_and_votes])
def test_lists_are_given_the_second_vote(layout):
    lists = election(parties=list(offices.PARTIES), districts=[{"id": id, "seats": 5} for id in RIGHT])
    first = RIGHT["Alder"]["Harbour"]
    assert previous(layout(), lists, in_two_calls)["Alder"]["Harbour"] in (2 * first, first + 11)


def test_the_level_of_the_elections_districts_is_proposed():
    text = "Art,Gebiet,Harbour,Summit\nLand,Alder,900,800\nKreis,Upper,500,300\nKreis,Lower,400,500\n"
    assert proposal("results", text + "Land,Birch,70,90\n", LISTS) == {"where": ["Art:Land"]}


def test_a_total_with_its_seats_is_no_list():
    text = "district,party,votes,seats\nAlder,Harbour,900,5\nAlder,Summit,500,3\nAlder,Yhteenveto,1400,8\n"
    assert previous(text, LISTS, in_two_calls)["Alder"] == {"Harbour": 900, "Summit": 500}


def test_others_in_a_few_districts_are_pooled_and_a_local_winner_is_not_dropped():
    rows = [
        f"{id},{votes['Harbour']},{votes['Summit']},{700 * (id < 'C')},{90_000 * (id == 'Fir')}"
        for id, votes in RIGHT.items()
    ]
    text = "\n".join(["district,Harbour,Summit,All other candidates,Ferry", *rows])
    found = votes_of(in_two_calls("results", text, SEATS)[0])
    assert (found["Alder"]["others"], found["Fir"]["Ferry"]) == (700, 90_000)


def test_the_towns_of_the_only_district_are_added_up():
    text = "ישוב,כשרים,Harbour,Summit,פסולים\nא,900,500,400,9\nב,700,200,500,8\nג,310,110,200,5\n"
    nation = election(parties=["Harbour", "Summit"], districts=[{"id": "all", "seats": 12}])
    assert previous(text, nation, in_two_calls) == {"all": {"Harbour": 810, "Summit": 1100}}


def test_a_state_and_a_number_are_found_among_a_feeds_columns():
    house = election(
        rules="plurality",
        parties=["Harbour", "Summit"],
        districts=[{"id": id, "seats": 1} for id in ("NY-1", "NY-2", "WY-1")],
    )
    seats = ("1,NY", "2,NY", "0,WY")
    rows = [
        f"r{n}{party},{seat},{party},{900 + n}" for n, seat in enumerate(seats) for party in house.party_ids
    ]
    results, _ = in_two_calls("results", "\n".join(["id,seatnum,statepostal,party,votes", *rows]), house)
    assert {id: votes["Summit"] for id, votes in votes_of(results).items()} == {
        "NY-1": 900,
        "NY-2": 901,
        "WY-1": 902,
    }


@pytest.mark.parametrize("figure", [0, 99])
def test_a_code_that_is_the_same_everywhere_is_not_proposed_as_progress(figure):
    rows = [",".join(map(str, (id, figure, *votes.values()))) for id, votes in RIGHT.items()]
    results, _ = in_two_calls("results", "\n".join(["district,Kode,Harbour,Summit,Meadow", *rows]), SEATS)
    assert set(results["counted_percent"]) == {100}


def test_a_partys_joint_label_is_asked_about():
    text = "district,party,votes\nAlder,Harbour,17000\nAlder,Summit,16000\n"
    text += "Birch,Harbour and Co-operative,21000\nBirch,Summit,14000\n"
    assert proposal("results", text, SEATS) == {"label": ["Harbour and Co-operative:Harbour"]}


def test_precincts_are_asked_about_where_no_votes_are_expected():
    text = "district,Harbour,Summit,Laskettu,Alueita\nAlder,5400,5100,110,200\nBirch,4000,4400,114,207\n"
    assert "how far the count has come" in refusal("results", text, BARE)
