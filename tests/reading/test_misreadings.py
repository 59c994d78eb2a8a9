from dataclasses import replace

import pytest

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.evidence import now
from seatcast.features.uploads.results import patch_results
from seatcast.reading.options import ReadOptions
from seatcast.reading.polls import read_polls
from seatcast.reading.results import read_results
from seatcast.reading.source import open_source

ELECTION = Election(
    rules="plurality",
    parties=(Party(id="A"), Party(id="C", name="Carrot Party")),
    districts=tuple(
        District(id=id, seats=1, region=region, electors=15_000, votes={"A": 6000, "C": 4000})
        for id, region in (("N", "Quebec"), ("S", "Ontario"))
    ),
)


def read(reader, text, election=ELECTION):
    return reader(open_source(text.encode(), ReadOptions()), ReadOptions(), election)


@pytest.mark.parametrize(
    "text",
    [
        "district,A,C,Electorate,Ballots cast\nN,3000,4000,15000,7050\n",
        "district,party,votes\nN,A,3000\nN,C,4000\nN,Turnout,7050\nN,Majority,1000\n",
        "district,A,C,Status\nN,3000,4000,Final\n",
        "district,A,C,Complete\nN,3000,4000,100\n",
        "district,party,votes,Status\nN,A,3000,Final\nN,C,4000,\nS,A,,\n",
        "district,A,C\nN,3000,4000\nS,0,0\n",
    ],
)
def test_only_candidates_and_counts_are_read(text):
    results, _ = read(read_results, text)
    declared = results[results["counted_percent"] == 100]
    assert dict(zip(declared["party"], declared["votes"], strict=True)) == {"A": 3000, "C": 4000}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("district,A,C,Precincts reporting\nN,200,210,3/60\n", "passes for declared"),
        ("district,party,votes,Declared\nN,A,200,no\nN,C,210,no\n", "passes for declared"),
        ("district,A,C,Declared\nN,6000,4000,yes\nS,2000,2100,\n", "passes for declared"),
        ("district,A,C,Afgivne\nN,3000,4000,7050\n", "no declared party"),
        ("district,party,votes\nN,A,3000\nN,Carot Party,5000\n", "label=Carot Party:C"),
        ("district,A,C\nN,3000,40100\n", "`electors`"),
        ("district,A,C,counted\nN,3000,2000,0.5\nS,6000,4000,1\n", "unit=fraction"),
    ],
)
def test_results_that_would_decide_a_seat_on_a_misreading_are_refused(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(read_results, text)


def test_a_party_may_be_named_like_a_column_of_progress():
    election = replace(ELECTION, parties=(Party(id="A"), Party(id="C", name="Progress Party")))
    results, _ = read(read_results, "district,A,Progress Party\nN,3000,4000\n", election)
    assert results["party"].tolist() == ["A", "C"]


def test_percent_in_and_a_named_winner_are_read():
    results, _ = read(read_results, "district,party,votes,% in,called\nN,A,200,5,Carrot Party\nN,C,210,5,C\n")
    assert (results["counted_percent"].tolist(), results["called"].tolist()) == ([5, 5], [False, True])


def test_a_thin_declaration_and_a_candidate_who_is_patched_away_are_noted():
    stored, report = read(read_results, "district,A,C\nN,45.1,40.2\n")
    assert "under a tenth" in report.notes[0]
    _, [note] = patch_results(
        ELECTION, stored, now(), read(read_results, "district,party,votes\nN,C,4010\n")[0]
    )
    assert "A in N" in note


def test_areas_exit_polls_and_embargoes_are_known_under_other_headers():
    text = 'firm,Geography,Type,Embargo,n,A,C\nX,Quebec,Exit poll,2099-02-01,"1,004 LV",50,40\nY,,Online,,900,48,42\n'
    (exit, national), _ = read(read_polls, text)
    assert (exit.area, exit.kind, str(exit.published), exit.sample_size) == (
        "Quebec",
        "exit",
        "2099-02-01",
        1004,
    )
    assert (national.area, national.kind, national.published) == (None, "poll", None)


def test_a_time_of_publication_takes_the_order_of_day_and_month_from_the_fieldwork():
    [poll], _ = read(read_polls, "end_date,published,A,C\n1/30/21,2/3/21 9:00,50,40\n")
    assert str(poll.published) == "2021-02-03 09:00:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Under embargo?,A,C\nyes,50,40\n", "An embargo is"),
        ("A,C,Undecided\n60,40,15\n", "shares of those who chose one"),
    ],
)
def test_polls_that_would_be_misread_are_refused(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(read_polls, text)
