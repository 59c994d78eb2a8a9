"""Results, polls and nominations under rules that count in rounds."""

import datetime
from dataclasses import replace

import pytest

from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.results import read_results
from seatcast.features.uploads.results import patch_results
from seatcast.features.uploads.rounds import laid_over_by_round
from seatcast.reading.nominations import read_nominations
from seatcast.reading.options import ReadOptions
from seatcast.reading.source import open_source
from tests.reading.files import election, in_two_calls, proposal, read, refusal

RUNOFF = election(rules="two-round", parties=["A", "B", "C"], districts=[{"id": "North", "seats": 1}])
STV = election(rules="stv", parties=["A", "B", "C"], districts=[{"id": "North", "seats": 3}])
PEOPLE = "district,party,candidate,votes"
FIRST = f"{PEOPLE}\nNorth,A,Ann,4000\nNorth,IND,Ida,3000\nNorth,IND,Ivo,500\nNorth,C,Cy,2500\n"
SECOND = f"{PEOPLE},round\nNorth,A,Ann,4500,2\nNorth,IND,Ida,5000,2\n"
WITHDRAWS = "district,party,withdrawn\nNorth,C,true\n"
SLATES = (
    f"{PEOPLE}\nNorth,A,Ann,4000\nNorth,A,Al,2000\nNorth,B,Bo,2500\nNorth,IND,Ida,900\nNorth,IND,Ivo,600\n"
)


def rounds(held, *uploads):
    first, *patches = (read("results", text, held)[0] for text in uploads)
    table = laid_over_by_round(held, None, first)[0]
    for patch in patches:
        table = patch_results(held, table, datetime.datetime.now(datetime.UTC), patch)[0]
    return read_results(held, table).districts[0].rounds


def votes(count):
    return {person or name: n for (name, person), n in count.votes.items()}


@pytest.mark.parametrize(
    "uploads", [(FIRST, WITHDRAWS, SECOND), (FIRST, SECOND, WITHDRAWS, FIRST), (SECOND, FIRST, WITHDRAWS)]
)
def test_a_round_replaces_only_itself_and_keeps_the_first_rounds_names(uploads):
    found = rounds(RUNOFF, *uploads)
    assert votes(found.counts[1]) == {"A": 4000, "Ida (IND)": 3000, "Ivo (IND)": 500, "C": 2500}
    assert (votes(found.counts[2]), found.withdrawn) == ({"A": 4500, "Ida (IND)": 5000}, (("C", ""),))


def test_a_patch_leaves_other_districts_alone():
    held = replace(RUNOFF, districts=(*RUNOFF.districts, replace(RUNOFF.districts[0], id="South")))
    found = rounds(held, FIRST, WITHDRAWS, FIRST.replace("North", "South"))
    assert (len(found.counts[1].votes), found.withdrawn) == (4, (("C", ""),))


def test_both_rounds_in_one_table():
    found = rounds(
        RUNOFF,
        "district,Tour,A,B,C,counted_percent\nNorth,1er tour,4000,3500,2500,\nNorth,2nd,900,1100,,20\n",
    )
    assert [(votes(count), count.counted) for count in found.counts.values()] == [
        ({"A": 4000, "B": 3500, "C": 2500}, 1),
        ({"A": 900, "B": 1100}, 0.2),
    ]


def test_a_withdrawal_or_a_call_stands_until_it_is_undone():
    call = "district,party,called\nNorth,A,true\n"
    assert rounds(RUNOFF, call, FIRST).called == rounds(RUNOFF, FIRST, call, SECOND).called == (("A", ""),)
    assert rounds(RUNOFF, FIRST, call, call.replace("A,", "C,")).called == (("C", ""),)
    undone = rounds(
        RUNOFF, FIRST, call, WITHDRAWS, *(text.replace("true", "false") for text in (call, WITHDRAWS))
    )
    assert (undone.called, undone.withdrawn, len(undone.counts[1].votes)) == ((), (), 4)


def test_each_round_has_its_own_latest_report():
    def report(number, hour, lead):
        return f"district,round,A,B,counted_percent,reported_at\nNorth,{number},{lead},400,50,2020-01-01T{hour}:00Z\n"

    found = rounds(RUNOFF, report(1, 10, 500), report(2, 20, 600), report(1, 11, 510), report(2, 19, 590))
    assert [votes(count)["A"] for count in found.counts.values()] == [510, 600]


@pytest.mark.parametrize(
    ("uploads", "words"),
    [
        ((WITHDRAWS,), "has no first-round votes"),
        ((FIRST, SECOND.replace("A,Ann", "B,Bo")), "'Bo' is not in the first round"),
        ((FIRST, SECOND.replace(",2\n", ",3\n")), "no round from 1 to 2"),
        (
            (
                "district,party,votes\nNorth,A,9\nNorth,Independent,8\nNorth,Independent,7\n",
                "district,party,votes,round\nNorth,Independent,9,2\nNorth,A,3,2\n",
            ),
            "any of several",
        ),
    ],
)
def test_rounds_that_do_not_fit_are_refused(uploads, words):
    with pytest.raises(InvalidInput, match=words):
        rounds(RUNOFF, *uploads)


def test_running_mates_stay_apart_and_several_can_be_called():
    later = (
        f"{PEOPLE},count\nNorth,A,Ann,2501,2\nNorth,A,Al,3300,2\nNorth,B,Bo,2600,2\nNorth,IND,Ida,1599,2\n"
    )
    calls = (f"district,party,candidate,called\nNorth,A,{name},true\n" for name in ("Ann", "AL"))
    found = rounds(STV, SLATES, *calls, later)
    assert votes(found.counts[1]) == {"Ann": 4000, "Al": 2000, "Bo": 2500, "Ida": 900, "Ivo": 600}
    assert found.counts[2].votes.keys() < found.counts[1].votes.keys()
    assert found.called == (("A", "Al"), ("A", "Ann"))


def nominate(text, held=STV):
    given = read_nominations(open_source(text.encode(), ReadOptions()), ReadOptions(), held)[0]["North"]
    return replace(held, districts=(replace(held.districts[0], **given),))


def test_nominations_give_the_slates_and_previous_votes_their_strength():
    held = nominate("district,party,candidate\nNorth,A,Ann\nNorth,A,Amy\nNorth,B,Bo\n")
    [north] = read("districts", SLATES, held)[0]
    assert north.votes == {"A": 6000, "B": 2500, "Ida (IND)": 900, "Ivo (IND)": 600}
    assert [(one.id, one.votes) for one in north.candidates] == [("Ann", 4000), ("Amy", 0), ("Bo", 2500)]
    assert read("districts", SLATES, STV)[0][0].candidates == ()
    assert nominate("district,party\nNorth,A\nNorth,A\nNorth,B\n").districts[0].list_lengths == {
        "A": 2,
        "B": 1,
    }


def test_a_lone_independent_is_named_and_the_elected_give_a_districts_size():
    text = "district,party,candidate,votes,elected\nEast,A,Ann,900,1\nEast,IND,Ida,700,1\nEast,B,Bo,200,0\n"
    [east] = in_two_calls("districts", text, STV)[0]
    assert (east.seats, east.votes) == (2, {"A": 900, "Ida (IND)": 700, "B": 200})


def test_a_two_party_figure_is_not_taken_for_a_partys_votes():
    held = election(rules="australia", parties=["ALP", "LP"], districts=[{"id": "North", "seats": 1}])
    assert read("districts", "district,seats,two_party_ALP\nNorth,1,52.1\n", held)[0][0].votes == {}


def test_head_to_heads():
    pairs = "pollster,a,b,a_percent,b_percent\nP,A,B,53,47\nP,A,C,48,44\nP,Z,B,50,50\n"
    polls, report = read("polls", pairs, RUNOFF)
    assert [(poll.round, poll.percent) for poll in polls] == [
        (2, {"A": 53, "B": 47}),
        (2, {"A": 48, "C": 44}),
    ]
    assert "not declared: Z" in report.notes[0]
    mixed = "pollster,end_date,round,A,B,C\nP,2020-01-01,1,40,35,25\nP,2020-01-01,2,53,47,\n"
    assert [poll.round for poll in read("polls", mixed, RUNOFF)[0]] == [1, 2]
    assert "Add a `round` column" in refusal("polls", "pollster,A,B,C\nP,40,35,25\nQ,53,47,\n", RUNOFF)
    assert proposal("polls", "pollster,A,B\nP,53,47\n", RUNOFF) == {"round": 2}
    assert read("polls", "pollster,A,B\nP,53,47\n", RUNOFF, round=2)[0][0].round == 2
