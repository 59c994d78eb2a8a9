from seatcast.engine.declared.election import Candidate, Constituency, District
from tests.reading.files import ELECTION, election, read, refusal

SINGLE_SEATS = election(rules="plurality", districts=[{"id": "North", "seats": 1}])
WON = "district,party,votes,seats\nNorth,A,1500,5\nNorth,B,700,2\n"


def test_long_and_wide_tables_give_the_same_districts():
    wide = "District;Seats;Region;A;Blues;Local;Valid votes\n"
    wide += "X;3;East;12.000;9.000;;21.000\nY;2;East;800;900;70;1.770\n"
    wide += "Total;5;;12.800;9.900;70;22.770\n"
    long = "district,seats,region,party,votes\nX,3,East,A,12000\nX,3,East,b.,9000\n"
    long += "Y,2,East,A,800\nY,2,,B,900\nY,2,EAST,Local,70\nY,2,East,Total,1770\n"
    expected = (
        District(id="X", seats=3, region="East", votes={"A": 12000, "B": 9000}),
        District(id="Y", seats=2, region="East", votes={"A": 800, "B": 900, "Local": 70}),
    )
    assert read("districts", wide)[0] == expected
    assert read("districts", long)[0] == expected


def test_a_winners_column_does_not_make_a_wide_table_long():
    [north], _ = read("districts", "district,party,votes,A,B\nNorth,A,90,50,40\n")
    assert north.votes == {"A": 50, "B": 40}


def test_seats_won_are_never_a_districts_size():
    [north], report = read("districts", WON.replace(",2\n", ",1\n"))
    assert north.seats == 7
    assert "seats won" in report.columns[3].note
    assert "seats won" in refusal("districts", WON.replace("North", "New"))
    assert read("more districts", "district,party,votes,seats\nNorth,Grüne,50,0\n")[0][0].seats == 7


def test_new_districts_have_one_seat_under_plurality():
    districts, _ = read("districts", WON.replace("North", "New"), SINGLE_SEATS)
    assert [(district.id, district.seats) for district in districts] == [("New", 1)]


def test_fixed_seats_are_the_size_where_both_are_given():
    assert read("districts", "district,seats,fixed_seats\nX,9,8\n")[0][0].seats == 8


def test_a_patch_keeps_what_it_does_not_name():
    text = "district,seats,electors,Grüne\nnorth,,5000,100\nNew,2,,\n"
    north, capital, new = read("more districts", text)[0]
    assert north == District(
        id="North", seats=7, region="Coast", electors=5000, votes={"A": 1200, "B": 900, "Grüne": 100}
    )
    assert (capital, new) == (ELECTION.districts[1], District(id="New", seats=2))


def test_a_district_is_found_by_its_name_or_by_a_code_that_lost_its_zero():
    for written in ("1", "capital"):
        districts, _ = read("more districts", f"district,electors\n{written},300\n")
        assert [district.electors for district in districts] == [None, 300]


def test_earlier_votes_and_constituencies():
    north, _ = read("more districts", WON, column=["votes:earlier_votes"])[0]
    assert (north.votes["A"], north.earlier_votes["A"]) == (1200, 1500)
    north, _ = read("more districts", "district,constituency,party,votes\nNorth,N1,A,5\nNorth,N1,B,4\n")[0]
    assert north.constituencies == (Constituency(id="N1", votes={"A": 5, "B": 4}),)
    north, _ = read("more districts", "district,constituency,party\nNorth,N1,A\nNorth,N2,A\n")[0]
    assert north.constituency_seats == {"A": 2}


def test_candidates_on_open_lists():
    text = "district,party,candidate,votes\nNorth,A,Ana,700\nNorth,A,Rui,300\nNorth,Grüne,Eva,50\n"
    north, _ = read("more districts", text)[0]
    assert north.candidates[1] == Candidate(id="Rui", party="A", votes=300)
    assert north.votes == {"A": 1200, "B": 900, "Grüne": 50}


def test_independents_stand_under_their_own_names():
    text = "district,party,candidate,votes\nNorth,A,Ana,700\nNorth,IND,Rui,400\nNorth,IND,Eva,400\n"
    assert read("districts", text, SINGLE_SEATS)[0][0].votes == {"A": 700, "Rui (IND)": 400, "Eva (IND)": 400}


def test_blank_and_invalid_ballots_are_no_lists():
    [north], _ = read("districts", "party,votes\nA,70\nBlank votes,9\nSpoilt,80\n", SINGLE_SEATS)
    assert (north.votes, north.blank) == ({"A": 70}, 9)


def test_rows_that_contradict_each_other_are_refused():
    assert "'A' is in row 2 too" in refusal("districts", "district,party,votes\nNorth,A,5\nNorth,A,4\n")
    assert "'x' is in row 2 too" in refusal("districts", "district,seats\nX,3\nx,4\n")
    assert "row 3, column B" in refusal(
        "districts", "district,region,party,votes\nNorth,E,A,5\nNorth,W,B,4\n"
    )


def test_a_stray_column_of_numbers_does_not_become_a_winning_list():
    assert "would win seats" in refusal("districts", "district,seats,A,Residents\nX,3,50,900\nY,2,40,800\n")
    assert "much like 'Grüne'" in refusal("districts", "district,seats,A,Grüen\nX,3,50,9\n")


def test_a_district_with_a_bad_row_is_skipped_whole():
    text = WON + "01,A,x,3\n01,B,10,2\n"
    _, capital = read("more districts", text, skip_bad_rows=True)[0]
    assert capital.votes == {}
