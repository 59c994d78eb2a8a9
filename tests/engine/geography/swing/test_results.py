import pandas as pd
import pytest

from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.results import read_results
from tests.engine.geography.swing.drawing import TODAY, election

DISTRICTS = [{"id": "One", "seats": 1}, {"id": "Many", "seats": 5}]
ELECTION = election([{"id": "A", "aliases": ["Alpha"]}, "B"], DISTRICTS, rules="dhondt", date=TODAY)


def table(*rows):
    return pd.DataFrame([{"district": "One", "party": "A", "votes": 10} | row for row in rows])


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ([{"district": "Onne"}], "Did you mean 'One'"),
        ([{"constituency": "c"}], "results.constituency"),
        ([{}, {"party": "alpha"}], "'A' appears twice"),
        ([{"counted_percent": 40}, {"party": "B", "counted_percent": 60}], "40, 60 percent"),
        ([{"counted_percent": 0}], "above 0"),
        ([{"called": True}, {"party": "B", "called": True}], "called for A and B"),
        ([{"district": "Many", "called": True}], "only a single seat"),
        ([{"party": "Others", "called": True}], "cannot win"),
        ([{"votes": 0}], "no candidate has a vote"),
    ],
)
def test_results_that_cannot_be_right_are_refused(rows, fault):
    with pytest.raises(InvalidInput, match=fault):
        read_results(ELECTION, table(*rows))


def test_the_last_report_counts_and_a_later_call_keeps_its_votes():
    early, late, later = (pd.Timestamp(f"{TODAY}T{hour}:00", tz="UTC") for hour in (20, 21, 22))
    rows = table(
        {"votes": 80, "counted_percent": 50, "reported_at": late},
        {"votes": 10, "counted_percent": 5, "reported_at": early},
        {"party": "Blank", "votes": 3, "counted_percent": 50, "reported_at": late},
        {"votes": 0, "counted_percent": 0, "called": True, "reported_at": later},
    )
    report = read_results(ELECTION, rows).districts[0]
    assert (report.votes, report.counted, report.blank, report.called) == ({"A": 80}, 0.5, 3, "A")
