from dataclasses import replace

import pytest

from tests.engine.opinion.trend.campaigns import draws, fit, mean, poll, steady

CAMPAIGN = steady(range(2, 62, 2), "PQRST", size=1500, A=38, B=29, C=30)


def lead(opinion):
    return mean(opinion)["A"] - mean(opinion)["B"]


def named(opinion):
    return [row.pollster for row in opinion.report["poll_weights"] if row.outlier]


@pytest.mark.parametrize("pollster", ["P", "Newcomer"])
@pytest.mark.parametrize(("days", "size"), [(1, 4000), (0, 50_000), (7, 1000)])
def test_two_swapped_figures_leave_a_lead_of_nine_above_seven(pollster, days, size):
    opinion = fit([*CAMPAIGN, poll(days, pollster, size=size, A=29, B=38, C=30)])
    assert lead(opinion) > 7
    assert named(opinion) == [pollster]


def test_a_second_poll_that_agrees_turns_the_forecast():
    opinion = fit([*CAMPAIGN, poll(1, "P", size=4000, A=29, B=38, C=30), poll(0, "Q", A=30, B=38, C=29)])
    assert lead(opinion) < -5
    assert named(opinion) == []


def test_no_size_of_slip_in_the_newest_poll_makes_the_favourite_an_outsider():
    close = steady(range(1, 30), "PQRST", A=36, B=33, C=28)
    for slip in range(1, 30, 2):
        drawn = draws(fit([*close, poll(0, "P", size=5000, A=36 - slip, B=33 + slip, C=28)]), count=4000)
        assert (drawn["A"] > drawn["B"]).mean() > 0.55


def test_one_areas_mistyped_poll_is_discounted_and_named():
    districts = [
        {"id": id, "seats": 1, "votes": {"A": 3800, "B": 2900, "C": 3000, "Others": 300}} for id in "NSEW"
    ]
    local = [replace(one, area="N") for one in CAMPAIGN[:5]]
    opinion = fit([*CAMPAIGN, *local, poll(0, "Slip", "N", size=3000, A=18, B=49, C=30)], districts=districts)
    assert mean(opinion, "N")["A"] > 37
    assert named(opinion) == ["Slip"]


def test_a_zero_among_figures_worked_out_from_seats_is_less_than_a_seat():
    falling = [1.3, 1.3, 1.3, 0.7, 1.3, 0.7, 0, 0.7, 0]
    polls = [
        poll(9 - at, "PQR"[at % 3], size=3000, A=54.7, B=42.7, C=figure) for at, figure in enumerate(falling)
    ]
    assert 0.1 < (draws(fit(polls))["C"] > 100 / 150).mean() < 0.7
