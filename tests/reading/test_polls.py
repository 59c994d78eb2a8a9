import datetime

import pytest

from tests.reading.files import election, in_two_calls, proposal, read, refusal


def figures(text, **options):
    return [poll.figures for poll in read("polls", text, **options)[0]]


def test_a_long_table_reads_like_the_wide_one():
    wide = "pollster,date,n,A,B,Others,Undecided\nP,2027-01-05,900,40,30,5,20\nQ,2027-01-05,800,41,,,\n"
    long = "pollster,date,n,party,pct\n" + "".join(
        f"{poll},{answer}\n"
        for poll, answers in (
            ("P,2027-01-05,900", ("a,40", "Blues,30", "Other,5", "Don't know,20")),
            ("Q,2027-01-05,800", ("A,41", "B,")),
        )
        for answer in answers
    )
    polls, _ = read("polls", wide)
    assert read("polls", long)[0] == polls
    assert (polls[0].percent, polls[0].undecided) == ({"A": 40, "B": 30, "others": 5}, 20)
    assert polls[1].percent == {"A": 41}


def test_two_polls_of_one_pollster_on_one_day_are_both_kept():
    rows = "pollster,party,percent\nP,A,60\nP,B,40\nP,A,50\n"
    assert figures(rows + "P,B,50\n") == [{"A": 60, "B": 40}, {"A": 50, "B": 50}]
    assert "row 4, column B ('party'): 'A' is in row 2 too" in refusal("polls", rows)


def test_a_mistyped_row_does_not_become_a_poll_of_its_own():
    text = "n,party,percent\n900,A,40\n900,B,30\n990,Grüne,9\n"
    assert refusal("polls", text).startswith("row 4: No other row belongs")


def test_counts_are_known_by_the_sample_size_or_the_option():
    [poll], _ = read("polls", "n,A,B,blank\n1000,412,335,203\n")
    assert (poll.counts, poll.blank) == ({"A": 412, "B": 335}, 203)
    assert "unit=counts" in refusal("polls", "A,B\n412,335\n")
    assert read("polls", "A;B\n1.412;335\n", unit="counts")[0][0].counts == {"A": 1412, "B": 335}
    assert read("polls", "party,count\nA,41\nB,33\n")[0][0].counts == {"A": 41, "B": 33}


def test_seats_are_refused_as_seats():
    house = election(districts=[{"id": "all", "seats": 150}])
    assert "look like seats" in refusal("polls", "n,A,B\n200,80,70\n200,79,71\n", house)


def test_one_figure_over_a_hundred_is_a_typing_error():
    assert refusal("polls", "A,B\n40,30\n41,310\n42,32\n").startswith("row 3, column B ('B')")


def test_numbers_under_an_unknown_name_are_never_dropped_unasked():
    text = "A,Grün,C,D\n40,9,3,2\n"
    assert "Did you mean 'Grüne'?" in refusal("polls", text)
    mapping = ["Grün:Grüne", "C:others", "D:others"]
    assert figures(text, column=mapping) == [{"A": 40, "Grüne": 9, "others": 5}]
    assert figures(text, column=["*:ignore"]) == [{"A": 40}]


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [("Z:A", "No column is named 'Z'"), ("X:polster", "Did you mean 'pollster'?"), ("X", "HEADER:MEANING")],
)
def test_a_mapping_that_does_nothing_is_refused(mapping, cause):
    assert cause in refusal("polls", "A,X\n40,x\n", column=[mapping])


def test_a_party_named_twice_is_refused():
    assert "so does column A" in refusal("polls", "B,Blues\n30,31\n")


def test_a_bad_row_refuses_the_file_unless_it_is_to_be_skipped():
    text = "start_date,end_date,A\n2027-03-01,2027-03-04,40\n2027-03-09,2027-03-04,41\n"
    assert refusal("polls", text).startswith("row 3, column B ('end_date')")
    polls, report = read("polls", text, skip_bad_rows=True)
    assert [poll.percent for poll in polls] == [{"A": 40}]
    assert [skipped.row for skipped in report.skipped] == [3]


def test_a_poll_is_skipped_whole():
    text = "pollster,party,pct\nP,A,40\nP,B,30\nQ,A,41\nQ,B,x\n"
    assert figures(text, skip_bad_rows=True) == [{"A": 40, "B": 30}]


def test_areas_and_exit_polls():
    polls, _ = read("polls", "region,kind,A\ncoast,Exit poll,40\nNational,,41\n1,,42\n")
    assert [(poll.area, poll.kind) for poll in polls] == [("Coast", "exit"), (None, "poll"), ("01", "poll")]
    assert "Did you mean 'Coast'?" in refusal("polls", "region,A\nCost,40\n")


def test_an_election_result_among_the_polls_is_left_out():
    text = "pollster,A\nForschungsgruppe Wahlen,40\n2023 general election,38\n"
    assert figures(text) == [{"A": 40}]


def test_years_and_months_in_their_own_columns():
    polls, _ = read("polls", "Year,Month,Fieldwork,Published,A\n2026,Nov,8-9,10,40\n,Dec,30-2,4,41\n")
    assert (polls[1].start_date, polls[1].end_date, polls[1].published) == (
        datetime.date(2026, 12, 30),
        datetime.date(2027, 1, 2),
        datetime.date(2027, 1, 4),
    )
    assert read("polls", "Year,Dates,A\n2026,6-8 Dec,40\n")[0][0].end_date == datetime.date(2026, 12, 8)


def test_dates_are_found_under_any_header_or_asked_for():
    assert read("polls", "Kenttätyö,A\n2026-04-20,40\n")[0][0].end_date == datetime.date(2026, 4, 20)
    [poll], _ = in_two_calls("polls", "Do,Od,A\n2026-04-24,2026-04-20,40\n")
    assert (poll.start_date.day, poll.end_date.day) == (20, 24)
    assert "cannot be read" in refusal("polls", "Дата,A\n3 мая 2026,40\n9 мая 2026,40\n")


def test_a_poll_dated_by_its_month_covers_that_month():
    polls, _ = read("polls", "Poll,Month,Year,A\nP,January,2026,40\nP,March,2026,40\n")
    assert [(str(poll.start_date), poll.end_date.day) for poll in polls] == [
        ("2026-01-01", 31),
        ("2026-03-01", 31),
    ]


def test_the_elections_share_is_not_read_as_the_polls():
    rows = ("1,A,36,43.2", "1,B,60,56.1", "2,A,38,43.2", "2,B,59,56.1")
    text = "date,party,poll_share,vote_share\n" + "".join(f"2026-03-0{row}\n" for row in rows)
    assert proposal("polls", text) == {"column": ["poll_share:percent"]}


def test_footnotes_make_no_pollster_and_a_result_makes_no_poll():
    text = "Date,Pollster,n,A\n7 May 2026,Skutečnost,,45.2\n4 May 2026,Beacon[3],900,41\n"
    text += "1 May 2026,Beacon[6][a],900,40\n"
    held = election(date="2026-05-07")
    assert [poll.pollster for poll in in_two_calls("polls", text, held)[0]] == ["Beacon", "Beacon"]
    assert len(read("polls", text, held, label=["Skutečnost:poll"])[0]) == 3


@pytest.mark.parametrize("ids", ["poll_id", "reference code"])
def test_of_two_questions_the_likely_voters_count(ids):
    text = f"{ids},pollster,date,population,n,A\n71,P,2026-04-24,rv,1400,40\n71,P,2026-04-24,lv,1100,42\n"
    assert figures(text + "72,Q,2026-04-24,rv,900,39\n") == [{"A": 42}, {"A": 39}]


def test_a_quoted_cell_may_hold_lines_with_commas():
    assert figures('note,A,B\n"As printed:\nA 40,5\nby area, north, south, east",40.5,17\n') == [
        {"A": 40.5, "B": 17}
    ]


def test_every_question_comes_in_one_answer():
    text = "Firma;Datum;Próba;A;Grün\nŁódź;01/02/2026;1000;40;9\nŁódź;03/02/2026;1000;x;8\n"
    assert proposal("polls", text.encode("cp1250")) == {
        "encoding": "cp1252",
        "column": ["Próba:sample_size", "Grün:Grüne"],
        "date_order": "dmy",
        "skip_bad_rows": True,
    }


def test_seats_are_known_though_some_parties_are_not_declared():
    assert "seat projection" in refusal("polls", "A,B,C\n50,40,60\n51,41,58\n49,40,61\n")


def test_rows_that_name_their_own_parties():
    polls, _ = in_two_calls(
        "polls", "date,x,y,x_percent,y_percent\n2026-04-01,A,B,52,48\n2026-04-01,B,Grüne,60,40\n"
    )
    assert [poll.percent for poll in polls] == [{"A": 52, "B": 48}, {"B": 60, "Grüne": 40}]


def test_a_table_scraped_from_an_encyclopedia():
    text = "Dates,Pollster,Area,Sample size[b],A,B,Others\n"
    text += "Dates,Pollster,Area,Sample size[b],,Unnamed: 5_level_1,Others\n"
    text += '2-3 Jul 2024,P,GB,"~1,500",36.0 150,28.2 113/118,9% Workers on 1%\n1 Jul 2024,Q,UK,TBA,40%,<1%,8%[a]\n'
    polls, _ = in_two_calls("polls", text)
    assert [(poll.area, poll.sample_size, poll.percent) for poll in polls] == [
        (None, 1500, {"A": 36, "B": 28.2, "others": 9}),
        (None, None, {"A": 40, "others": 8}),
    ]


def test_the_pollster_is_asked_for_under_any_header():
    text = "date,Sondażownia,A\n2026-04-01,P,40\n2026-04-02,Q,41\n2026-04-09,P,42\n"
    assert proposal("polls", text) == {"column": ["Sondażownia:pollster"]}


def test_fieldwork_takes_its_year_from_the_publication():
    [poll], _ = in_two_calls(
        "polls", ",A,B,Befragte,Zeitraum\n07.01.2025,32 %,17 %,T • 1.501,30.12.–06.01.\n"
    )
    assert (str(poll.start_date), str(poll.published), poll.sample_size) == ("2024-12-30", "2025-01-07", 1501)


def test_year_month_and_day_in_three_columns():
    [poll], _ = read("polls", "year,month,day,party_a\n2022,10,3,35.1\n")
    assert (str(poll.end_date), poll.percent) == ("2022-10-03", {"A": 35.1})


def test_parties_below_two_kinds_of_figure():
    text = "Date,Primary,Primary,Primary,2pp,2pp\nDate,A,B,Grüne,B,A\n13 May 2022,35%,36%,12%,53%,47%\n"
    assert in_two_calls("polls", text)[0][0].percent == {"A": 35, "B": 36, "Grüne": 12}


def test_a_long_polls_rows_may_spell_its_pollster_differently():
    assert figures("pollster,party,percent\nBeacon,A,40\nBEACON.,B,35\n") == [{"A": 40, "B": 35}]


def test_a_name_in_every_poll_is_proposed_as_the_party_that_is_in_none():
    text = "date,party,percent\n2026-04-01,Hafen,40\n2026-04-01,B,35\n2026-04-01,Grüne,20\n"
    assert proposal("polls", text) == {"label": ["Hafen:A"]}


def test_a_polls_population_and_sponsor_are_read():
    rows = "P,2027-01-05,LV,a,40,30\nQ,2027-01-06,Registered voters,,41,30\nR,2027-01-07,,Union,42,30\n"
    polls, _ = read("polls", "pollster,date,population,partisan,A,B\n" + rows)
    assert [(poll.population, poll.partisan) for poll in polls] == [("lv", "A"), ("rv", None), (None, None)]
