import datetime
import gzip
import io

import pandas as pd
import pytest

from seatcast.engine.declared.polls import Poll
from tests.reading.files import election, in_two_calls, proposal, read, refusal, xlsx

HEADER = "pollster,start_date,end_date,sample_size,A,B,Grüne\n"
FIRST = "Sociométrica,2027-01-28,2027-02-03,1004,41.5,33,\n"
SECOND = "Ørn & Co,2027-02-04,2027-02-05,12000,40,34.25,9\n"
CLEAN = HEADER + FIRST + SECOND
DAY = datetime.date
POLLS = [
    Poll(
        pollster="Sociométrica",
        start_date=DAY(2027, 1, 28),
        end_date=DAY(2027, 2, 3),
        sample_size=1004,
        percent={"A": 41.5, "B": 33},
    ),
    Poll(
        pollster="Ørn & Co",
        start_date=DAY(2027, 2, 4),
        end_date=DAY(2027, 2, 5),
        sample_size=12000,
        percent={"A": 40, "B": 34.25, "Grüne": 9},
    ),
]
CELLS = [
    HEADER.strip().split(","),
    ["Sociométrica", DAY(2027, 1, 28), datetime.datetime(2027, 2, 3, 18), 1004, 41.5, 33, None],
    ["Ørn & Co", DAY(2027, 2, 4), DAY(2027, 2, 5), 12000, 40, 34.25, 9],
]
SAME_FILE = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "continental": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("1004", "1.004")
    .replace("12000", "12.000"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , ").replace("Ørn & Co", '"Ørn\xa0&\n Co"'),
    "quotes after spaces": CLEAN.replace("1004", ' "1,004"').replace("41.5", ' "41.5"'),
    "decomposed accents": CLEAN.replace("é", "e\u0301").replace("ü", "u\u0308"),
    "header spelling": "Polling Firm,fieldworkStart,END DATE,Sample size (n),a (%),Party B,GRUNE\n"
    + FIRST
    + SECOND,
    "percent signs": CLEAN.replace("41.5", "41.5%").replace("34.25", "34.25 %").replace("33,", "33,n/a"),
    "fractions": CLEAN.replace("41.5,33", "0.415,0.33").replace("40,34.25,9", "0.4,0.3425,0.09"),
    "title": "[Draft] Polls, 2027\nDate,2027-02-06\n\n" + CLEAN,
    "two header rows": "pollster,start_date,end_date,sample_size,Parties,,\n,,,,A,B,Grüne\n" + FIRST + SECOND,
    "units": HEADER + ",,,(n),%,%,%\n" + FIRST + SECOND,
    "empty rows": HEADER + "\n" + FIRST + "  \n,,,,,,\n" + SECOND + "\n\n",
    "notes": CLEAN + "Source: the pollsters, 2027\n* Online\n\nDraft\n",
    "total": CLEAN + "Average,,,6502,40.75,33.6,9\n",
    "repeated header": HEADER + FIRST + HEADER + SECOND,
    "trailing separators": HEADER + (FIRST + SECOND).replace("\n", ",\n"),
    "index column": f",{HEADER}0,{FIRST}1,{SECOND}",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("name", SAME_FILE)
def test_a_file_as_people_save_it_reads_like_the_clean_one(name):
    assert read("polls", SAME_FILE[name])[0] == POLLS


def test_workbooks_read_like_the_clean_file():
    ods = io.BytesIO()
    pd.DataFrame(CELLS[1:], columns=CELLS[0]).to_excel(ods, engine="odf", index=False)
    assert read("polls", ods.getvalue())[0] == POLLS
    polls, report = read("polls", xlsx([], [["Polls"], [], *CELLS], [["x"]]))
    assert polls == POLLS
    assert report.sheet == "Sheet2"
    assert "Sheet3" in report.notes[0]


def test_a_sheet_is_chosen_by_name_and_its_rows_keep_their_numbers():
    book = xlsx(CELLS, [[], [], [None, "A", "B"], [None, 41.125, "#DIV/0!"]])
    assert refusal("polls", book, sheet="sheet2").startswith(
        "row 4, column C ('B'): '#DIV/0!' is not a number"
    )
    assert "`sheet`" in refusal("polls", xlsx([["Read", "me"], ["Hello", "you"]], CELLS))
    assert "Did you mean" in refusal("polls", book, sheet="Shet2")


def test_a_number_in_a_sheet_is_never_read_as_thousands():
    districts, _ = read("districts", xlsx([["district", "seats", "A", "B"], ["X", 3, 3.125, 2]]))
    assert districts[0].votes == {"A": 3.125, "B": 2}


def test_another_code_page_is_named_by_the_caller():
    text = "pollster,A\nŁódź Badań,40\n"
    assert read("polls", text.encode("cp1250"), encoding="windows-1250")[0][0].pollster == "Łódź Badań"
    assert proposal("polls", CLEAN.encode("cp1252")) == {"encoding": "cp1252"}
    assert in_two_calls("polls", CLEAN.encode("cp1252"))[0] == POLLS
    assert "encoding" in refusal("polls", CLEAN.encode("cp1252"), encoding="utf-8")


def test_the_report_accounts_for_every_row_and_column():
    _, report = read("polls", "Polls\n\nA,Client,Lead,,b\n40,x,10,1,30\n\n,y,,,\nTotal,,,,30\n")
    assert [(row.row, row.reason) for row in report.skipped] == [
        (1, "It is above the header."),
        (2, "It is empty."),
        (5, "It is empty."),
        (6, "It has no party's figure."),
        (7, "It is a total of other rows."),
    ]
    assert (report.rows_read, report.rows_skipped) == (1, 5)
    assert [column.read_as for column in report.columns] == ["A", None, None, None, "B"]
    assert all(column.note for column in report.columns)


def test_rows_are_numbered_as_in_a_spreadsheet():
    text = 'Title\n\npollster,A\n"two\nlines",40\n\nSource: x\nP,forty\n'
    assert refusal("polls", text).startswith("row 7, column B ('A'): 'forty' is not a number")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("\n", ""), "--data-binary"),
        (b"", "empty"),
        (HEADER, "no rows"),
        (CLEAN.replace("41.5", "41,5"), "row 2: It has 8 cells, and the header has 7"),
        (CLEAN[:-15], "row 3: It has 4 cells"),
        (HEADER + ("1," + SECOND) * 2, "row 2: It has 8 cells"),
        ('A,B,client\n40,30,"x\n41,31,y\n42,32,z\n', "row 2: A quote opens here"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (b"PK\x03\x04 no more", "workbook"),
        ("// Polls\n[{}]\n", "not valid JSON"),
        (b"%PDF-1.7\n1\n", "PDF"),
        ("<!DOCTYPE html>\n<p>Sign in", "web page"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(content, cause):
    assert cause in refusal("polls", content)


def test_options_settle_the_header_and_the_separator():
    text = "A;B;Grüne\nA;B\n40;30\n"
    assert read("polls", text, header_row=2, separator="semicolon")[0][0].percent == {"A": 40, "B": 30}


def test_a_party_keeps_a_column_that_a_field_could_claim():
    [poll], _ = read("polls", "N,DK,sample\n40,30,900\n", election(parties=["N", "DK"]))
    assert (poll.percent, poll.sample_size) == ({"N": 40, "DK": 30}, 900)
