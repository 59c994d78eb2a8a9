"""Headlines and charts for other rules, on a forecast that is edited to look like theirs."""

from dataclasses import replace

import pytest

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.counting.transfers.expected import ExpectedRound
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.night.count import CountSoFar, Reported
from seatcast.engine.outcomes.districts import Pairing, RunoffOdds
from seatcast.engine.resolved.results import Report
from seatcast.pages import card, gallery, night, story
from seatcast.pages.document import Document
from seatcast.pages.returns import Return
from seatcast.pages.subject import Subject
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import validate
from tests import made_up


def no_draws():
    raise Refusal(410, "Pruned.")


def subject_of(document, **election):
    return Subject(
        document, validate(Election, made_up.SINGLE_SEATS | {"coalitions": {}} | election), no_draws, []
    )


def labels(name, subject):
    return [label.text for label in gallery.draw(name, subject, 400).drawing.root.iter("text")]


@pytest.fixture
def document(single_seats):
    return validate(Document, single_seats | {"coalitions": []})


def test_a_presidents_page_speaks_of_electors_and_states_and_has_a_bar(document):
    # Medians that fill the college need no draw to stand in for them.
    first, *rest = document.parties
    filling = replace(first.seats, median=41 - sum(party.seats.median for party in rest))
    document = replace(document, parties=[replace(first, seats=filling), *rest])
    subject = subject_of(document, rules="us-president")

    assert "electors (likely range" in story.standfirst(subject)
    assert "It takes 21 to win." in story.standfirst(subject)
    assert gallery.draw("districts", subject, 400).title == "State by state"
    assert "21 to win" in labels(gallery.house_chart(subject), subject)


def test_a_senate_without_its_holdovers_announces_no_majority(document):
    subject = subject_of(document, rules="us-senate")

    assert story.headline(subject) == "Too few races to name an overall winner"
    assert "covers 41 of 100" in story.standfirst(subject)
    assert story.key_figures(subject) == []


def test_a_college_that_is_sure_to_be_tied_says_so(document):
    parties = [replace(one, p_majority=0, p_largest=0) for one in document.parties]
    house = replace(document.house, seats=replace(document.house.seats, high=538), p_hung=1, p_tied=1)
    subject = subject_of(replace(document, parties=parties, house=house), rules="us-president")

    assert story.headline(subject) == "On course for a tie"
    assert [one.probability for one in story.question(subject)] == [0, 1]


def test_a_senate_counts_its_holdovers_and_names_the_tie_break(document):
    called = CountSoFar(41, 0, 0, [Reported("Ward 0", None, 0, "Blue")])
    subject = subject_of(
        replace(document, count=called),
        rules="us-senate",
        holdover_seats={"Red": 9, "Blue": 4},
        tie_goes_to="Red",
    )

    assert [(one.id, one.holdovers, one.called) for one in night.tallies(subject)[:2]] == [
        ("Red", 9, 0),
        ("Blue", 4, 1),
    ]
    assert {"9", "5"} <= {*labels("tally", subject)}
    assert "include 13 seats that are not up for election. A tie goes to Red." in story.standfirst(subject)


@pytest.mark.parametrize(
    ("pairing", "win", "headline"),
    [
        (0.95, 0.85, "Red likely to beat Blue in the runoff"),
        (0.9, 0.52, "A close runoff ahead between Red and Blue"),
        (0.6, 0.7, "Red the favourite in a likely runoff against Blue"),
    ],
)
def test_a_runoffs_headline_and_charts_give_its_pairing(document, pairing, win, headline):
    shares = (Estimate(54, 54, 48, 60), Estimate(46, 46, 40, 52))
    rounds = [
        ExpectedRound({"Red": 45, "Blue": 40, "Green": 15}, 0, [], ["Green"]),
        ExpectedRound({"Red": 54, "Blue": 46}, 0, ["Red"], []),
    ]
    district = replace(
        document.districts[20],
        runoff=RunoffOdds(1, [Pairing(("Red", "Blue"), pairing, (win, 1 - win), shares)]),
        rounds=rounds,
    )
    house = replace(document.house, seats=replace(document.house.seats, high=1))
    counted = CountSoFar(1, 0, 100, [Reported("Ward 20", None, 100, None, transfers_to_come=True)])
    election = {"rules": "two-round", "districts": made_up.SINGLE_SEATS["districts"][20:21]}
    subject = subject_of(replace(document, districts=[district], house=house, count=counted), **election)

    assert story.headline(subject) == headline
    assert (subject.districts[0].status, subject.live, subject.campaigning) == ("counting", False, True)
    assert {"54.0% (48.0 to 60.0)", f"{win:.0%} to win"} <= {*labels(gallery.lead_chart(subject), subject)}
    assert labels("rounds", subject)[-4:] == ["Round 2", "54.0%", "46.0%", "50%"]


def test_a_maps_legend_adds_up_to_its_seats_however_many_parties_lead(document):
    districts = [
        replace(one, parties=[replace(one.parties[0], id=f"Local {n}")])
        for n, one in enumerate(document.districts)
    ]

    keys = gallery.draw("map", subject_of(replace(document, districts=districts)), 400).drawing.keys

    counts = {key.name: int(key.figure) for key in keys if key.figure}
    assert (sum(counts.values()), "Others" in counts) == (41, True)


def test_running_mates_have_their_partys_colour_and_their_own_name(document):
    shares = {"Red (1)": 30, "Red (2)": 25, "Blue": 30, "Annabel Leigh (Ind)": 15}
    district = replace(document.districts[20], seats=2, rounds=[ExpectedRound(shares, 0, [], [])])
    election = {"rules": "stv", "districts": [made_up.SINGLE_SEATS["districts"][20] | {"seats": 2}]}
    subject = subject_of(replace(document, districts=[district]), **election)

    keys = gallery.draw("rounds", subject, 400).drawing.keys
    assert [key.name for key in keys] == ["Red", "Blue", "Annabel Leigh (Ind)"]
    assert len({key.colour for key in keys}) == 3
    assert {"Red (1)", "Red (2)", "Blue", "Leigh"} <= {*labels("rounds", subject)}


def test_last_time_is_a_share_of_all_the_votes_though_some_no_longer_stand(document):
    districts = [one | {"standing": ["Red", "Blue"]} for one in made_up.SINGLE_SEATS["districts"]]

    lines = card.lines(subject_of(document, districts=districts).place("ward 0"))

    assert lines[0].previous == pytest.approx(100 * 6000 / 9800)


def test_the_swing_sets_all_the_votes_now_against_all_the_votes_then(document):
    now = {"Ward 0": {"Red": 300, "Blue": 700}, "Ward 40": {"Red": 6000, "Blue": 3000}}
    count = CountSoFar(41, 2, 5, [Reported(ward, None, 100, None) for ward in now])
    returns = {(ward, None): Return(Report(votes, 1), None, 0) for ward, votes in now.items()}

    [red, *_], places = night.swings(replace(subject_of(replace(document, count=count)), returns=returns))

    assert (places, red.percent, red.previous_percent) == pytest.approx((2, 63, 100 * (2000 + 5880) / 19600))
