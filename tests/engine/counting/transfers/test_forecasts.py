"""Whole forecasts. The elections of a family share their shape, and so their kernels."""

import datetime

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial.models import Concentration
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.outcomes.scores import Actual, score
from seatcast.engine.resolved.evidence import screen_polls
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import dump, validate
from tests.small import by_id

DAY = datetime.date(2027, 4, 11)
FIRST = {"A": 40, "B": 35, "C": 20, "D": 5}
PRESIDENT = {
    "rules": "two-round",
    "date": "2027-04-11",
    "second_date": "2027-04-25",
    "parties": list(FIRST),
    "districts": [{"id": "Nation", "seats": 1}],
}
# A leads in all five seats. With four fifths of C's preferences, B overtakes it in the first three.
SEATS = [{"A": 4000 + 350 * at, "B": 3900 - 350 * at, "C": 2100} for at in range(5)]
HOUSE = {
    "rules": "australia",
    "parties": ["A", "B", "C"],
    "districts": [
        {"id": f"d{at}", "seats": 1, "votes": votes, "standing": list(votes)}
        for at, votes in enumerate(SEATS)
    ],
}
AS_BEFORE = {"A": 47, "B": 32, "C": 21}


def rates(*rows, **more):
    return pd.DataFrame(rows, columns=["from", "to", "percent"]).assign(**more)


def run(election, percent=FIRST, polls=(), as_of=DAY, geography=None, **tables):
    election = validate(Election, election)
    polls = screen_polls(election, validate(list[Poll], list(polls)), as_of).polls
    inputs = Inputs(election=election, as_of=as_of, polls=polls, tables=tables)
    return forecast(inputs, Fixed(percent=percent), geography or Swing(), 2048)


def runoff_share(result, party):
    pairing = result.odds.districts[0].runoff.pairings[0]
    return pairing.percent[pairing.parties.index(party)]


def codes(result):
    return {warning.code for warning in result.warnings}


def test_rates_are_followed_as_written_and_the_rest_stay_at_home():
    table = rates(
        ("C", "B", 70), ("C", "A", 10), ("D", "A", 50), ("D", "B", 50), ("A", "A", 100), ("B", "B", 100)
    )
    result = run(PRESIDENT | {"transfer_noise": 0}, transfers=table)
    [district] = result.odds.districts
    assert runoff_share(result, "B").mean == pytest.approx(100 * 51.5 / 96, abs=0.15)
    assert [(one.id, one.p_win, one.p_runoff) for one in district.parties[:3]] == [
        ("B", 1, 1),
        ("A", 0, 1),
        ("C", 0, 0),
    ]
    assert district.parties[0].margin.mean == pytest.approx(100 * 7 / 96, abs=0.3)
    assert district.parties[0].percent.mean == pytest.approx(35)
    assert [(one.excluded, one.elected) for one in district.rounds] == [(["C", "D"], []), ([], ["B"])]


def test_a_majority_needs_no_second_round():
    [district] = run(PRESIDENT, {"A": 51, "B": 30, "C": 15, "D": 4}).odds.districts
    leader = district.parties[0]
    assert (leader.p_win, leader.p_outright, leader.p_runoff, district.runoff.p_held) == (1, 1, 0, 0)
    assert district.runoff.pairings == []


def test_old_rates_leave_a_second_round_open_and_polls_of_transfers_narrow_it():
    rows = ("C", "B", 50), ("C", "A", 20), ("D", "A", 40), ("D", "B", 40)
    old = run(PRESIDENT, transfers=rates(*rows))
    polled = run(PRESIDENT, transfers=rates(*rows, pollster="P", end_date=pd.Timestamp(DAY)))
    widths = [share.high - share.low for share in (runoff_share(old, "A"), runoff_share(polled, "A"))]
    # French duels miss by 6 points where two fifths of the votes move. Here a quarter do.
    assert widths[0] > 2 * 1.645 * 6 * 25 / 40
    assert widths[1] < 0.85 * widths[0]
    assert codes(old) - codes(polled) == {"transfers_old"}


def test_blocs_guide_the_transfers_where_nothing_else_does():
    blocs = [{"id": party, "bloc": "left" if party in "BC" else "right"} for party in FIRST]
    blind, guided = run(PRESIDENT), run(PRESIDENT | {"parties": blocs})
    assert runoff_share(guided, "B").mean > runoff_share(blind, "B").mean + 2
    assert ("transfers_unknown" in codes(blind), "transfers_from_blocs" in codes(guided)) == (True, True)


def test_head_to_heads_between_the_rounds_set_the_runoff_and_keep_the_error_of_polls():
    def duel(pollster, day, a, b):
        return {
            "pollster": pollster,
            "end_date": day,
            "round": 2,
            "sample_size": 2000,
            "percent": {"A": a, "B": b},
        }

    polls = [duel("P", "2027-04-05", 60, 40), *(duel(name, "2027-04-22", 39.6, 50.4) for name in "PQR")]
    share = runoff_share(run(PRESIDENT, polls=polls, as_of=datetime.date(2027, 4, 24)), "B")
    assert share.mean == pytest.approx(56, abs=1)
    assert 8 < share.high - share.low < 13


def test_a_party_that_is_like_another_takes_its_rates():
    parties = ["A", "B", "C", {"id": "D", "like": "C"}]
    table = rates(("C", "B", 100), ("C", "A", 0), ("A", "A", 100), ("B", "B", 100))
    result = run(PRESIDENT | {"parties": parties, "transfer_noise": 0}, transfers=table)
    assert runoff_share(result, "B").mean == pytest.approx(60, abs=0.3)


def test_the_next_steps_in_for_one_who_withdraws():
    districts = [{"id": "Nation", "seats": 1, "withdrawn": ["B"]}]
    [district] = run(PRESIDENT | {"districts": districts}).odds.districts
    assert [set(one.parties) for one in district.runoff.pairings] == [{"A", "C"}]


def test_a_group_is_reported_as_a_coalition():
    assert validate(Election, HOUSE | {"groups": {"Allies": ["b", "C"]}}).canonical.coalitions == {
        "Allies": ("B", "C")
    }


@pytest.mark.slow
def test_a_groups_majority_leaves_no_house_hung():
    leaders = zip(HOUSE["districts"], "AABBC", strict=True)
    districts = [one | {"votes": dict.fromkeys("ABC", 1000) | {leader: 8000}} for one, leader in leaders]
    election = HOUSE | {"groups": {"Allies": ["B", "C"]}, "districts": districts}
    odds = run(election, {"A": 38, "B": 38, "C": 24}, geography=Swing(noise=0)).odds
    [allies] = odds.coalitions
    assert (allies.parties, allies.p_majority, odds.house.p_hung) == (("B", "C"), 1, 0)
    assert not any(party.p_majority for party in odds.parties)


def test_a_pact_of_an_unknown_party_is_refused():
    with pytest.raises(InvalidInput, match="Lefft"):
        run(PRESIDENT | {"pacts": [{"parties": ["Lefft"]}]})


def test_seats_draws_scores_and_tipping_points_follow_the_preferences():
    table = rates(("C", "B", 80), ("C", "A", 20))
    result = run(HOUSE | {"transfer_noise": 0}, AS_BEFORE, geography=Swing(noise=0), transfers=table)
    odds, winners = result.odds, dict(zip([f"d{at}" for at in range(5)], "BBAAA", strict=True))
    assert {one.id: one.parties[0].id for one in odds.districts} == winners
    assert [result.stored.parties[at] for at in result.stored.winners[:, 0]] == list("BBAAA")
    assert [(one.id, one.probability) for one in odds.tipping_points] == [("d2", 1)]
    assert by_id(dump(odds)["two_party_preferred"])["B"]["percent"]["mean"] == pytest.approx(48.8, abs=0.2)
    # First preferences do not say who won last time.
    assert [one.holder for one in odds.districts] == [None, None, None, "A", "A"]
    assert odds.parties[0].previous_seats is None
    election = validate(Election, HOUSE)
    assert score(election, dump(odds), lambda: result.stored, Actual(winners=winners)).brier == 0
    with pytest.raises(InvalidInput, match="deciding round"):
        score(election, dump(odds), lambda: result.stored, Actual(votes={"d0": SEATS[0]}))


def test_published_counts_teach_the_rates():
    flows = np.random.default_rng(0).normal(0.8, 0.05, 60)
    rows = [
        (f"old{at}", 2, "C", to, 2000 * part)
        for at, p in enumerate(flows)
        for to, part in (("B", p), ("A", 1 - p))
    ]
    table = pd.DataFrame(rows, columns=["district", "count", "from", "to", "votes"])
    result = run(HOUSE, AS_BEFORE, geography=Swing(noise=0), transfers=table)
    preferred = {one.id: one.percent for one in result.odds.two_party_preferred}["B"]
    assert preferred.mean == pytest.approx(48.8, abs=0.4)
    assert 1 < preferred.high - preferred.low < 3.5


@pytest.mark.slow
def test_a_declared_first_round_needs_no_poll_of_it():
    results = pd.DataFrame({"district": "Nation", "party": list(FIRST), "votes": [4000, 3500, 2000, 500]})
    inputs = Inputs(election=validate(Election, PRESIDENT), as_of=DAY, tables={"results": results})
    [pairing] = forecast(inputs, Trend(), Swing(), 2048).odds.districts[0].runoff.pairings
    assert (pairing.parties, pairing.probability) == (("A", "B"), 1)


@pytest.mark.slow
def test_a_spatial_geography_feeds_the_same_count():
    result = run(HOUSE, AS_BEFORE, geography=Concentration(), transfers=rates(("C", "B", 100), ("C", "A", 0)))
    assert result.odds.house.seats.mean == 5
    assert {one.id: one.percent.mean for one in result.odds.two_party_preferred}["B"] == pytest.approx(
        53, abs=1
    )
