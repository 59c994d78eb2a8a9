"""Whatever is sent is read or refused, and a table survives any way of writing it."""

import csv
import datetime
import io
import json
import os

from hypothesis import given, settings
from hypothesis import strategies as st

from seatcast.engine.declared.election import District
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.platform import parquet
from seatcast.platform.validation import dump, to_json, validate
from tests.reading.files import READERS, read, refusal

often = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
SAMPLES = [
    (
        "polls",
        "pollster,start,end,published,n,A,B,blank,area,kind\nP,1/30/27,2/3/27,,900,40,30,2,Coast,\n"
        "Q,,6-8 Dec 2026,,,4.5,,,,exit",
    ),
    (
        "polls",
        "poll_id,question_id,year,month,date,party,pct,count\n1,1,2026,Dec,8-9,A,40,400\n1,1,,,8-9,B,30,300",
    ),
    ("districts", "district,seats,region,electors,blank,A,B,Local\nX,3,E,900,5,50,40,7\nY,2,E,,,5,4,"),
    (
        "more districts",
        "district,constituency,candidate,party,votes,earlier_votes,seats\nNorth,,x,A,5,4,1\nNorth,,y,B,4,3,0",
    ),
    (
        "results",
        "district,constituency,party,votes,counted,reported_at,called\n"
        "North,,A,5,50,2027-09-26 21:00,no\nNorth,,B,4,50,2027-09-26 21:00,",
    ),
    ("results", "district,counted,A,B,blank\nNorth,50,5,4,1\n01,,3,2,"),
    ("frame", "area,age,count\nX,18-24,5\nY,,7.5"),
    ("survey", "area,age,vote,turnout,weight,date\nX,3,A,1,0.5,2027-01-05\nY,,,no,,"),
    ("areas", "area,zone,share\nX,coast,0.4\nY,hills,0.5"),
]
WORDS = sorted({cell for _, text in SAMPLES for line in text.split("\n") for cell in line.split(",")})
ODD = [
    "Total",
    "others",
    "1.234",
    "1,234",
    "1e400",
    "1e-400",
    "-0",
    "0",
    "101",
    "9999-12-31",
    "0001-01-01",
    "31-1",
    "n/a",
    "٣",
    "²",
    "%",
    '"',
    "\0",
    "x" * 400,
    "9" * 400,
    "25:61",
    "00-00-00",
    "1-2 Jan 0001",
    "fixed_seats",
    "constituency_seats",
    "name",
]
cells = st.sampled_from(WORDS + ODD) | st.text("0123456789-./,: %e()TZ+", max_size=12) | st.text(max_size=6)
options = st.fixed_dictionaries(
    {},
    optional={
        "skip_bad_rows": st.booleans(),
        "column": st.lists(
            st.tuples(st.sampled_from(["*", "C", "D", *WORDS]), st.sampled_from(["ignore", *WORDS])).map(
                ":".join
            ),
            max_size=1,
        ),
        "date_order": st.sampled_from(["dmy", "mdy", "ymd"]),
        "decimal": st.sampled_from(["point", "comma"]),
        "unit": st.sampled_from(["percent", "fraction", "counts"]),
        "year": st.just(2027),
    },
)


def written(rows, separator=",", **dialect):
    csv.writer(text := io.StringIO(), delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def read_or_refuse(kind, content, given_options):
    """What is accepted must be fit to store, and to be read back."""
    try:
        result, report = read(kind, content, **given_options)
    except InvalidInput:
        return
    to_json(report)
    if kind in ("polls", "districts", "more districts"):
        shape = tuple[Poll if kind == "polls" else District, ...]
        assert result
        assert validate(shape, dump(tuple(result), shape)) == tuple(result)
    else:
        assert len(parquet.decode(parquet.encode(result))) == len(result)


@often
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 10), cells), max_size=4),
    st.sampled_from([",", ";", "json"]),
    options,
)
def test_a_table_with_stray_cells_is_read_or_refused(sample, edits, form, given_options):
    kind, text = sample
    rows = [line.split(",") for line in text.split("\n")]
    rows.append(list(rows[-1]) if len(edits) == 4 else [])
    for row, column, cell in edits:
        rows[row][column : column + 1] = [cell]
    records = [dict(zip(rows[0], row, strict=False)) for row in rows[1:] if row]
    read_or_refuse(
        kind, json.dumps(records) if form == "json" else written(rows, form, escapechar="\\"), given_options
    )


@often
@given(
    st.sampled_from(list(READERS)),
    st.sampled_from(SAMPLES),
    st.integers(0, 200),
    st.integers(0, 200),
    st.binary(max_size=12)
    | st.sampled_from([b'"', b"\r", b"\n\n", b"\x1f\x8b", b"PK\x03\x04", b"[", b"\xff\xfe", b"\xef\xbb\xbf"]),
    options,
)
def test_damaged_bytes_are_read_or_refused(other_kind, sample, start, length, noise, given_options):
    content = sample[1].encode()
    for kind in (sample[0], other_kind):
        read_or_refuse(kind, content[:start] + noise + content[start + length :], given_options)


polls = st.builds(
    Poll,
    pollster=st.from_regex(r'P[a-zé,;"|]{0,6}x', fullmatch=True),
    end_date=st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1)),
    sample_size=st.integers(200, 200_000),
    percent=st.fixed_dictionaries({name: st.integers(200, 5000).map(lambda n: n / 100) for name in "AB"}),
)


@often
@given(
    st.lists(polls, min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_polls_come_back_as_written_or_the_dates_are_ambiguous(
    sent, separator, marks, dates, encoding, quoting, end
):
    def number(value):
        return f"{value:,}".translate({ord(","): marks[0], ord("."): marks[1]})

    rows = [["Pollster", "Date", "Sample", "A", "B"]] + [
        [
            poll.pollster,
            poll.end_date.strftime(dates),
            *map(number, (poll.sample_size, poll.percent["A"], poll.percent["B"])),
        ]
        for poll in sent
    ]
    content = written(rows, separator, quoting=quoting, lineterminator=end).encode(encoding)
    days = [poll.end_date for poll in sent]
    if "/" in dates and all(day.day <= 12 for day in days) and any(day.day != day.month for day in days):
        assert "date_order" in refusal("polls", content)
    else:
        assert read("polls", content)[0] == sent
