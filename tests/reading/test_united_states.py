import datetime

from seatcast.reading.counties import read_counties
from seatcast.reading.options import ReadOptions
from seatcast.reading.source import open_source
from tests.made_up_states import election
from tests.reading.files import read, refusal
from tests.shared_data import DATA, needs_data

HEADER = (
    "poll_id,question_id,pollster,state,start_date,end_date,sample_size,population,partisan,cycle,"
    "office_type,seat_number,seat_name,stage,party,answer,candidate_name,pct"
)


def file(*questions, office="U.S. Senate"):
    """Each is a poll's id, its state and seat, its day, its population and its answers."""
    rows = [
        f"{poll},{number},Firm {poll},{state},{day},{day},800,{population},,20{day[-2:]},{office},"
        f"{seat},general,{party},{name},Al {name},{percent}"
        for number, (poll, state, seat, day, population, answers) in enumerate(questions)
        for party, name, percent in map(str.split, answers.split(", "))
    ]
    return "\n".join([HEADER, *rows])


def test_of_a_polls_questions_those_of_the_nominees_and_the_likeliest_voters_are_averaged():
    seat = "0,Class I"
    content = file(
        (1, "Ohio", seat, "3/2/24", "lv", "DEM Ash 45, REP Loser 40"),
        (2, "Ohio", seat, "10/2/24", "rv", "DEM Ash 50, REP Birch 40"),
        (2, "Ohio", seat, "10/2/24", "lv", "DEM Ash 48, REP Birch 46"),
        (2, "Ohio", seat, "10/2/24", "lv", "DEM Ash 46, REP Birch 44, LIB Cedar 4"),
        (3, "Ohio", "0,Class III", "10/3/22", "lv", "DEM Old 44, REP Older 49"),
        (4, "Utah", seat, "10/4/24", "lv", "DEM Elm 30, REP Fir 60"),
        (5, "Wyoming", seat, "10/5/24", "lv", "IND Oak 44, REP Pine 46"),
    )

    polls, report = read("polls", content, election("senate"))

    assert [(poll.area, poll.end_date, poll.population, poll.percent) for poll in polls] == [
        ("OH", datetime.date(2024, 10, 2), "lv", {"DEM": 47, "REP": 45, "others": 2}),
        ("WY", datetime.date(2024, 10, 5), "lv", {"DEM": 44, "REP": 46}),
    ]
    assert all(text in " ".join(report.notes) for text in ("Al Birch (OH)", "Utah", "Al Oak for DEM"))
    assert read("polls", content, election("senate"), label=["Loser:REP"])[0][0].percent == {
        "DEM": 45,
        "REP": 40,
    }


def test_a_file_that_was_saved_again_reads_the_same():
    content = file(
        (1, "Ohio", "0,Class I", "10/2/24", "rv", "DEM Ash 50, REP Birch 40"),
        (1, "Ohio", "0,Class I", "10/2/24", "lv", "DEM Ash 48, REP Birch 46"),
    )
    saved = content.replace(HEADER, HEADER.replace("_", " ").title())
    saved = saved.replace(",2024,", ",2024.0,").replace(",lv,", ",Likely voters,")

    [poll], _ = read("polls", saved, election("senate"))

    assert (poll.area, poll.population, poll.percent) == ("OH", "lv", {"DEM": 48, "REP": 46})


def test_seats_are_found_by_class_by_number_and_by_part():
    answers = ("10/2/24", "lv", "DEM A 48, REP B 46")
    for office, ids, seats in (
        ("Senate", ["NE-S1", "NE-S2"], [("Nebraska", "0,Class I"), ("Nebraska", "0,Class II")]),
        ("Senate", ["NE", "NE special"], [("Nebraska", "0,Class I"), ("Nebraska", "0,Class II")]),
        ("House", ["AK-AL", "ME-02"], [("Alaska", "1,District 1"), ("Maine", "2,District 2")]),
        ("President", ["ME", "ME-2"], [("Maine", "0,"), ("Maine CD-2", "0,")]),
    ):
        content = file(*((n, *seat, *answers) for n, seat in enumerate(seats)), office=f"U.S. {office}")

        polls, _ = read("polls", content, election(office.lower(), {id: {} for id in ids}))

        assert [poll.area for poll in polls] == ids


def test_the_generic_ballot_serves_the_senate_and_a_file_of_another_office_is_refused():
    generic = (
        "poll_id,question_id,pollster,state,start_date,end_date,cycle,office_type,dem,rep,ind\n"
        "1,1,F,,9/1/24,9/3/24,2024,U.S. House,47,45,\n"
    )

    [poll], _ = read("polls", generic, election("senate"))

    assert (poll.area, poll.percent) == (None, {"DEM": 47, "REP": 45})
    assert "another office" in refusal(
        "polls", file((1, "Ohio", "0,", "9/1/24", "lv", "DEM A 48, REP B 46")), election("house")
    )


@needs_data
def test_a_published_file_is_read_as_it_is():
    content = (DATA / "raw-polls" / "us-538-long.csv").read_bytes()
    states = {id: {} for id in ("NC", "SC", "VA")}
    parties = [{"id": "DEM", "aliases": ["Biden"]}, "REP"]

    unsure, _ = read("polls", content, election("president", states, date="2020-11-03"))
    polls, _ = read("polls", content, election("president", states, date="2020-11-03", parties=parties))

    assert len(unsure) == len(polls) == 7
    assert (polls[0].area, polls[0].percent) == ("CA", {"DEM": 62.1, "REP": 26.2})


def test_counties_and_modes_keep_their_rows_in_the_previous_votes_and_in_results():
    previous = (
        "state,county,mode,DEM,REP\nOhio,St. Mary,Mail,60,40\nOhio,St. Mary,Day,30,70\n"
        "Ohio,St. Mary,Total,90,110\nUtah,Salt,Mail,5,5\n"
    )
    options = ReadOptions()
    given, _ = read_counties(open_source(previous.encode(), options, ()), options, election("senate"))
    counties = [vars(one) for one in given["OH"]["counties"]]
    senate = election("senate", {"OH": {"counties": counties}})
    tonight = (
        "district,county,mode,party,votes,counted_percent\n"
        "OH,ST MARY COUNTY,MAIL,DEM,33,50\nOH,ST MARY COUNTY,MAIL,REP,17,50\n"
    )

    results, _ = read("results", tonight, senate)

    assert [(one["mode"], one["votes"]["DEM"]) for one in counties] == [("Mail", 60), ("Day", 30)]
    assert results[["constituency", "votes", "counted_percent"]].values.tolist() == [
        ["St. Mary | mail", 33, 50],
        ["St. Mary | mail", 17, 50],
    ]
    assert read("results", tonight.replace("MARY", "MÁRY"), senate)[0].equals(results)
    assert "`counties`" in refusal("results", tonight.replace("MARY", "JOHN"), senate)
