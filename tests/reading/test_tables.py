import json

import pandas as pd
import pytest

from tests.reading.files import read, refusal, xlsx


def rows(table, *columns):
    return [tuple(row) for row in table[list(columns)].to_numpy().tolist()]


def test_codes_and_labels_stay_text():
    frame, _ = read("frame", "Area,Age Group,education,Count\n01001,18-24,none,5\n01003,,NA,7.5\n")
    assert frame["area"].tolist() == ["01001", "01003"]
    assert frame["education"].tolist() == ["none", "NA"]
    assert frame["age_group"].isna().tolist() == [False, True]
    assert frame["count"].tolist() == [5, 7.5]
    assert frame["area"].dtype == "category"


def test_a_json_list_of_rows_reads_like_the_table():
    listed = [
        {"area": "01", "age": 3, "vote": "A", "turnout": True, "weight": 1.234, "date": "2027-01-05"},
        {"area": "02", "vote": None, "turnout": 0},
    ]
    table = "area,age,vote,turnout,weight,date\n01,3,A,yes,1.234,5 Jan 2027\n02,,,No,,\n"
    survey, _ = read("survey", table)
    pd.testing.assert_frame_equal(read("survey", json.dumps(listed))[0], survey)
    assert rows(survey[:1], "turnout", "weight", "date") == [(1, 1.234, pd.Timestamp("2027-01-05"))]


def test_an_alias_is_a_trait_beside_the_field_itself():
    assert set(read("frame", "state,area,count\nS,X,1\n")[0]) == {"state", "area", "count"}
    assert set(read("frame", "state,n\nS,1\n")[0]) == {"area", "count"}


def test_subtotals_are_not_counted_twice():
    text = "income,area,sex,rural,count\nlow,X,f,Total,5\nlow,X,Total,Total,5\naverage,X,m,Total,7\n"
    frame, report = read("frame", text)
    assert (frame["count"].tolist(), [skipped.row for skipped in report.skipped]) == ([5, 7], [3])


def test_predictors_are_numbers_where_they_can_be():
    areas, _ = read("areas", "area;zone;code;share\nX;coast;01;41,5%\nY;hills;12;-3\nZ;coast;13;\n")
    assert [str(dtype) for dtype in areas[["zone", "code", "share"]].dtypes] == [
        "category",
        "category",
        "float64",
    ]
    assert areas["share"].tolist()[:2] == [41.5, -3]
    assert "row 4, column B" in refusal("areas", "area,share\nX,0.4\nY,0.5\nZ,O.6\n")
    assert "in row 2 too" in refusal("areas", "area,share\nX,0.4\nx,0.5\n")


def test_another_column_can_be_the_turnout():
    table, _ = read("turnout-survey", "area,turnout,voted_2014\nX,0,1\n", column=["voted_2014:turnout"])
    assert table.to_dict("list") == {"area": ["X"], "turnout": [1]}


@pytest.mark.parametrize(
    "text",
    [
        "area,religion,vote,weight\nX,secret,A,secret\n",
        "area,religion,vote,date\nX,secret,A,secret\n",
        "area,religion,vote\nX,secret,A,secret\n",
        "X,secret,A\nY,secret,B\n",
        '[{"area": "X", "vote": ["secret"]}]',
    ],
)
def test_no_error_quotes_a_respondent(text):
    assert "secret" not in refusal("survey", text)


def test_a_skipped_respondent_leaves_no_trace():
    survey, report = read("survey", "area,vote,weight\nX,A,1\nsecret,secret,secret\n", skip_bad_rows=True)
    assert "secret" not in repr(report)
    assert survey["vote"].cat.categories.tolist() == ["A"]


def test_results_long_and_wide():
    long = "district,party,votes,counted_percent\nnorth,a,600,50%\nNorth,Local,40,\n1,Blues,10,\n"
    wide = "district,% counted,A,B,Local\nNorth,50,600,,40\n01,,,10,\n"
    expected = [("North", "A", 600, 50), ("North", "Local", 40, 50), ("01", "B", 10, 100)]
    for text in (long, wide):
        assert rows(read("results", text)[0], "district", "party", "votes", "counted_percent") == expected


def test_times_of_results_are_in_utc():
    text = "district,party,votes,reported_at\nNorth,A,5,2027-09-26T23:30:00-05:00\nNorth,A,9,27/09/2027 6:15 pm\n"
    times = read("results", text)[0]["reported_at"].tolist()
    assert times == [pd.Timestamp("2027-09-27 04:30Z"), pd.Timestamp("2027-09-27 18:15Z")]


def test_a_call_needs_no_votes_and_declares_nothing():
    results, _ = read("results", "district,party,called\nNorth,A,yes\n")
    assert rows(results, "votes", "counted_percent", "called") == [(0, 0, True)]


def test_faulty_results_name_their_row():
    assert "row 2, column A ('district'): Unknown district 'Nort'" in refusal(
        "results", "district,party,votes\nNort,A,5\n"
    )
    assert "row 3, column C" in refusal("results", "district,party,votes\nNorth,A,5\nNorth,B,\n")
    assert "row 3, column D" in refusal(
        "results", "district,party,votes,counted\nNorth,A,5,10\nNorth,B,4,20\n"
    )


def test_an_unknown_share_counted_does_not_declare_a_district():
    assert "row 2, column D" in refusal("results", "district,party,votes,counted\nNorth,A,5,n/a\n")


def test_a_column_of_long_decimals_serves_as_numbers_or_as_labels():
    values = [f"{number / 7:.6f}" for number in range(200)] * 2
    text = "area,level,count\n" + "".join(f"X,{value},{value}\n" for value in values) + "Source: census\n"
    frame, _ = read("frame", text)
    assert rows(frame, "level", "count") == [(value, float(value)) for value in values]
    assert "row 402" in refusal("frame", text.replace("Source: census", "X,1,nan"))


def test_a_spreadsheets_hundred_percent_is_not_one_percent():
    book = xlsx([["district", "party", "votes", "counted_percent"], ["North", "A", 5, 1]])
    assert "unit=fraction" in refusal("results", book)
    assert read("results", book, unit="fraction")[0]["counted_percent"].tolist() == [100]
