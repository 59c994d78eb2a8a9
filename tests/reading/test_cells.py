import datetime

import pytest

from tests.reading.files import read, refusal


def counts(*cells, **options):
    text = "area;count\n" + "".join(f"X;{cell}\n" for cell in cells)
    return read("frame", text, **options)[0]["count"].tolist()


def dates_file(*cells):
    return "date;A\n" + "".join(f"{cell};40\n" for cell in cells)


def fieldwork(*cells, **options):
    polls, _ = read("polls", dates_file(*cells), **options)
    return [" ".join(str(day) for day in (poll.start_date, poll.end_date) if day) for poll in polls]


@pytest.mark.parametrize(
    "cell",
    [
        "1234567.5",
        "1,234,567.5",
        "1.234.567,5",
        "1 234 567,5",
        "1\u202f234\xa0567.5",
        "1’234’567.5",
        "12,34,567.5",
        "1.2345675E+06",
        "+1234567,50",
        "１２３４５６７.５",
    ],
)
def test_a_number_is_read_however_it_is_marked(cell):
    assert counts(cell) == [1234567.5]


def test_the_column_settles_an_ambiguous_number():
    assert counts("1.234", "5.5") == [1.234, 5.5]
    assert counts("1.234", "5,5") == [1234, 5.5]
    assert counts("1,234", "1,000,000") == [1234, 1e6]


def test_other_columns_settle_an_ambiguous_number():
    assert read("frame", "area;x;count\nX;0,5;1.234\n")[0]["count"].tolist() == [1234]


def test_a_truly_ambiguous_number_names_the_option():
    assert "row 3, column B ('count'): '1.234' is ambiguous" in refusal("frame", "area;count\nX;7\nY;1.234\n")
    assert counts("1.234", decimal="comma") == [1234]
    assert counts("1.234", decimal="point") == [1.234]


@pytest.mark.parametrize(
    "cell", ["inf", "1e999", "-5", "12²", "1,23,4", "about 5", "5-7", "#REF!", "", "NaN", "5%"]
)
def test_a_cell_that_is_no_count_is_refused(cell):
    assert refusal("frame", f"area;count\nX;1\nY;{cell}\n").startswith("row 3, column B ('count')")


def test_a_number_with_the_other_mark_is_refused():
    assert "row 4" in refusal("frame", "area;count\nX;1,234,567\nY;2,345,678\nZ;1,23\n")


@pytest.mark.parametrize(
    "cell",
    [
        "2021-12-28",
        "2021/12/28",
        "20211228",
        "2021年12月28日",
        "28/12/2021",
        "12/28/21",
        "28.12.2021",
        "28. 12. 21",
        "28/12-2021",
        "28 Dec 2021",
        "28-Dec-21",
        "Dec. 28, 2021",
        "Tuesday, December 28th, 2021",
        "28. Dezember 2021",
        "28 de diciembre de 2021",
        "28 déc. 2021",
        "44558",
        "2021-12-28T23:30:00-05:00",
        "12/28/2021 5:43 PM",
        "28 Dec 2021[a]",
    ],
)
def test_a_date_is_read_however_it_is_spelled(cell):
    assert fieldwork(cell) == ["2021-12-28"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("6-8 Dec 2021", "2021-12-06 2021-12-08"),
        ("Dec 16–18, 2021", "2021-12-16 2021-12-18"),
        ("6.-8.12.2021", "2021-12-06 2021-12-08"),
        ("06.12.–08.12.2021", "2021-12-06 2021-12-08"),
        ("16-18/12/2021", "2021-12-16 2021-12-18"),
        ("2021-12-06 to 2021-12-08", "2021-12-06 2021-12-08"),
        ("2021-12-06/2021-12-08", "2021-12-06 2021-12-08"),
        ("29-1 Oct 2021", "2021-09-29 2021-10-01"),
        ("11–12, 18–19 Apr 2026", "2026-04-11 2026-04-19"),
        ("1-2 Mar & 4-5 Apr 2026", "2026-03-01 2026-04-05"),
        ("Nov 29 - Dec 2, 2021", "2021-11-29 2021-12-02"),
        ("28 Dec – 2 Jan 2022", "2021-12-28 2022-01-02"),
        ("30-2 Jan 2022", "2021-12-30 2022-01-02"),
        ("28 Dec 2021 – 2 Jan 2022", "2021-12-28 2022-01-02"),
    ],
)
def test_a_range_gives_both_ends_of_the_fieldwork(cell, expected):
    assert fieldwork(cell) == [expected]


def test_the_whole_column_settles_the_order_of_day_and_month():
    assert fieldwork("01/02/2027", "13/02/2027") == ["2027-02-01", "2027-02-13"]
    assert fieldwork("01/02/2027", "02/13/2027") == ["2027-01-02", "2027-02-13"]
    [poll], _ = read("polls", "start,end,A\n1/30/27,2/3/27,40\n")
    assert poll.end_date == datetime.date(2027, 2, 3)


def test_truly_ambiguous_dates_name_the_option():
    assert "date_order=dmy" in refusal("polls", dates_file("01/02/2027", "03/04/2027"))
    assert fieldwork("01/02/2027", date_order="mdy") == ["2027-01-02"]
    assert fieldwork("27/02/01", date_order="ymd") == ["2027-02-01"]
    assert "row 2 has the day first" in refusal("polls", dates_file("13/02/2027", "02/13/2027"))


@pytest.mark.parametrize("cell", ["16-18 Dec", "Dec 16-18"])
def test_a_range_without_a_year_is_not_taken_for_2018(cell):
    assert "`year`" in refusal("polls", dates_file(cell))
    assert fieldwork(cell, year=2021) == ["2021-12-16 2021-12-18"]


@pytest.mark.parametrize(
    "cell", ["2027-02-30", "0225-03-04", "Dec 2021", "2027", "8 Dec - 6 Dec 2021", "soon"]
)
def test_a_cell_that_is_no_date_is_refused(cell):
    assert refusal("polls", dates_file(cell)).startswith("row 2, column A ('date')")
