import numpy as np
import pytest

from seatcast.engine.declared.polls import Poll
from seatcast.wording import for_operator
from tests.engine.opinion.trend.campaigns import draws, fit, mean, poll, weights

# S stands in the North alone, and U on the Isle alone.
COUNTRY = {
    "parties": ["A", "B", "S", "U"],
    "districts": [
        {"id": "North", "seats": 1, "votes": {"A": 200, "B": 500, "S": 280, "Others": 20}},
        {"id": "East", "seats": 4, "votes": {"A": 2400, "B": 1520, "Others": 80}},
        {"id": "West", "seats": 5, "votes": {"A": 2400, "B": 2500, "Others": 100}},
        {"id": "Isle", "seats": 1, "votes": {"U": 200, "Others": 100}},
    ],
    "regions": {"Mainland": ["North", "East", "West"]},
    "poll_area": "Mainland",
}
NATIONAL = [poll(day, "PQR"[day % 3], A=50, B=45.2, S=2.8) for day in range(12)]
UNION = {
    "parties": ["A", "B", "C"],
    "groups": {"AC": ["A", "C"]},
    "districts": [
        {"id": "Rest", "seats": 8, "votes": {"A": 300, "B": 500}},
        {"id": "Alps", "seats": 2, "votes": {"C": 100, "B": 100}},
    ],
}


def test_an_areas_polls_move_it_much_and_the_whole_a_little():
    local = [poll(day, "PQR"[day % 3], "West", A=38, B=60) for day in range(6)]
    opinion = fit(NATIONAL + local, **COUNTRY)
    assert opinion.areas == ("Mainland", "West")
    assert 38 < mean(opinion, "West")["A"] < 41
    assert mean(opinion, "West")["S"] == 0
    # Its fall of 10 points is one of 5 in the whole, whose own polls show none.
    assert 0.05 < mean(fit(NATIONAL, **COUNTRY))["A"] - mean(opinion)["A"] < 2.5
    assert sum(row.area_weight or 0 for row in opinion.report["poll_weights"]) == pytest.approx(1)


def test_an_area_errs_with_the_whole_and_further():
    opinion = fit([*NATIONAL, poll(0, area="West", A=48, B=50)], **COUNTRY)
    whole, west = draws(opinion)["A"], draws(opinion, "West")["A"]
    assert west.std() > whole.std()
    assert 0.5 < np.corrcoef(whole, west)[0, 1] < 0.9


def test_an_old_area_poll_is_carried_forward_by_the_national_trend():
    earlier = [poll(day, "PQR"[day % 3], A=42, B=53.2, S=2.8) for day in range(90, 110)]
    opinion = fit([*earlier, *NATIONAL, poll(100, area="West", A=40, B=58)], **COUNTRY)
    assert mean(opinion, "West")["A"] == pytest.approx(48, abs=1)


def test_a_regional_party_polled_only_at_home_gets_its_national_share_from_there():
    national = [poll(day, A=49, B=44) for day in range(5)]
    opinion = fit([*national, poll(0, "Q", "North", A=18, B=30, S=50)], **COUNTRY)
    assert mean(opinion, "North")["S"] == pytest.approx(50, abs=2.5)
    assert mean(opinion)["S"] == pytest.approx(5, abs=0.4)


def test_polls_outside_the_poll_area_leave_it_alone():
    opinion = fit([*NATIONAL, poll(0, "Local", "Isle", U=55)], **COUNTRY)
    assert mean(opinion)["A"] == pytest.approx(mean(fit(NATIONAL, **COUNTRY))["A"], abs=0.1)
    assert mean(opinion)["U"] == pytest.approx(0, abs=1e-3)
    assert mean(opinion, "Isle")["U"] == pytest.approx(56, abs=2)
    assert weights(opinion)["Local"] == pytest.approx(0)


def test_area_polls_alone_give_the_whole():
    local = [
        poll(0, area="North", A=28, B=42, S=28),
        poll(0, area="East", A=68, B=30),
        poll(0, area="West", A=56, B=42),
    ]
    opinion = fit(local, **COUNTRY)
    assert mean(opinion)["A"] == pytest.approx(58, abs=1.5)
    assert draws(opinion)["A"].std() < 3.5
    assert "No poll covers the whole" in for_operator(opinion.warnings)[0]


def test_one_small_areas_poll_leaves_the_whole_near_its_previous_result_and_unsure():
    opinion = fit([poll(0, area="North", A=35, B=35, S=28)], **COUNTRY)
    assert 50 < mean(opinion)["A"] < 57
    assert draws(opinion)["A"].std() > 5
    assert draws(opinion, "North")["A"].std() < 4.5


def test_a_party_polling_beyond_where_it_stood_is_taken_to_stand_widely():
    assert mean(fit([poll(0, A=40, B=25, U=30)], **COUNTRY))["U"] == pytest.approx(30, abs=1)


def test_a_group_polled_as_one_stays_one():
    opinion = fit([poll(0, AC=48, B=50), poll(0, area="Alps", C=60, B=38)], **UNION)
    assert opinion.names == ("AC", "B", "others")
    assert mean(opinion, "Alps")["AC"] == pytest.approx(58, abs=2)


def test_polls_of_a_group_are_split_as_those_that_give_its_members_apart():
    apart = [poll(day, A=30, C=10, B=58) for day in range(100, 110)]
    opinion = fit(apart + [poll(day, AC=48, B=50) for day in range(10)], **UNION)
    now = {line.id: line.mean[-1] for line in opinion.report["trend"].parties}
    assert now == pytest.approx({"A": 36, "B": 50, "C": 12, "others": 2}, abs=0.2)


def test_a_poll_of_half_a_group_is_left_out():
    opinion = fit([poll(0, AC=48, B=50), poll(1, A=30)], **UNION)
    assert "no whole party or group" in opinion.report["poll_weights"][1].left_out


def test_an_exit_poll_counts_from_election_day_and_narrows_the_forecast():
    campaign = [poll(day, "PQR"[day % 3], A=44, B=36, C=15) for day in range(2, 30)]
    night = [*campaign, poll(0, "Exit", kind="exit", size=20_000, A=38, B=42, C=15)]
    assert fit(night, 1).mean == pytest.approx(fit(campaign, 1).mean)
    without, opinion = fit(campaign), fit(night)
    assert 38 < mean(opinion)["A"] < 40.5
    assert draws(opinion)["A"].std() < 0.7 * draws(without)["A"].std()
    assert weights(opinion)["Exit"] > 0.6
    assert sum(weights(opinion).values()) == pytest.approx(1)
    assert opinion.report["trend"] == without.report["trend"]


def test_an_undated_exit_poll_alone_is_the_forecast():
    opinion = fit([Poll(kind="exit", sample_size=20_000, percent={"A": 38, "B": 42, "C": 15})])
    assert mean(opinion) == pytest.approx({"A": 38, "B": 42, "C": 15, "others": 5}, abs=0.2)
    assert 0.8 < draws(opinion)["A"].std() < 2


def test_an_undated_exit_poll_waits_for_election_day():
    opinion = fit([poll(5, A=44, B=36), Poll(kind="exit", percent={"A": 30, "B": 50})], 5)
    assert mean(opinion)["A"] > 43
    assert "election day" in opinion.report["poll_weights"][0].left_out


def test_a_party_first_seen_in_an_exit_poll_takes_its_share():
    opinion = fit([poll(3, A=44, B=36), poll(0, "Exit", kind="exit", size=20_000, A=44, B=36, C=15)])
    assert mean(opinion)["C"] == pytest.approx(15, abs=0.5)


def test_an_areas_exit_poll_settles_that_area():
    opinion = fit([*NATIONAL, poll(0, "Exit", "West", "exit", 20_000, A=40, B=58)], **COUNTRY)
    assert mean(opinion, "West")["A"] == pytest.approx(40, abs=1)
    # The West is half of the whole, and the rest does not make up for its fall of 8 points.
    assert mean(opinion)["A"] == pytest.approx(mean(fit(NATIONAL, **COUNTRY))["A"] - 4, abs=1)
