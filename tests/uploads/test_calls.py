import datetime

import pytest

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.resolved.results import read_results as latest_reports
from seatcast.features.uploads.results import patch_results
from seatcast.reading.options import ReadOptions
from seatcast.reading.results import read_results
from seatcast.reading.source import open_source

ELECTION = Election(
    rules="plurality",
    parties=(Party(id="A"), Party(id="B")),
    districts=(District(id="North", seats=1), District(id="South", seats=1)),
)
CALL = "district,party,called\nNorth,A,true\n"


def count(percent, time):
    rows = (f"North,{party},{votes * percent},{percent},{time}\n" for party, votes in (("A", 6), ("B", 4)))
    return "district,party,votes,counted_percent,reported_at\n" + "".join(rows)


def north(*uploads):
    first, *patches = (
        read_results(open_source(text.encode(), ReadOptions()), ReadOptions(), ELECTION)[0]
        for text in uploads
    )
    for patch in patches:
        first = patch_results(ELECTION, first, datetime.datetime.now(datetime.UTC), patch)[0]
    report = latest_reports(ELECTION, first).districts[0]
    return report.votes.get("A"), report.counted, report.called


@pytest.mark.parametrize("times", [("", ""), ("2020-01-01T22:00Z", "2020-01-01T23:00Z")])
def test_a_feed_and_an_editor_do_not_undo_each_other(times):
    early, later = count(20, times[0]), count(50, times[1])
    assert north(early, CALL) == (120, 0.2, "A")
    assert north(CALL, early, later) == (300, 0.5, "A")
    assert north(early, CALL, CALL.replace(",A,", ",B,")) == (120, 0.2, "B")
    assert north(early, CALL, CALL.replace("true", "false")) == (120, 0.2, None)
    assert north(early, CALL, count(100, times[1])) == (600, 1, None)
    assert north(early, CALL, later.replace("North", "South")) == (120, 0.2, "A")


def test_votes_and_calls_each_keep_their_newest_report():
    def call(party, minute, called="true"):
        return f"district,party,called,reported_at\nNorth,{party},{called},2020-01-01T22:{minute}Z\n"

    first, second, last = (count(percent, f"2020-01-01T22:{percent // 2}Z") for percent in (20, 50, 100))
    uncalled = first.replace("reported_at", "reported_at,called").replace("Z\n", "Z,false\n")
    assert north(last, first) == north(last, call("B", 30)) == north(last, uncalled) == (600, 1, None)
    assert north(second, call("A", 20)) == north(first, call("A", 30), second) == (300, 0.5, "A")
    assert north(call("A", 30), uncalled) == north(first, call("A", 30), call("B", 20)) == (120, 0.2, "A")
    assert north(first, call("A", 30), CALL.replace("true", "false")) == (120, 0.2, None)
