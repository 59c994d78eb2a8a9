from dataclasses import replace

import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate
from tests.engine.opinion.trend.campaigns import DAY, PLAIN, draws, fit, mean, poll, steady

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


BEFORE_SILENCE = steady(range(80, 290, 30), A=52, B=35, C=11)


@pytest.mark.parametrize("figures", [{"A": 35, "B": 52}, {"A": 5.2, "B": 35}])
def test_a_slip_after_a_long_silence_is_named_and_keeps_the_lead(figures):
    opinion = fit([*BEFORE_SILENCE, poll(5, "Slip", **figures, C=11)])
    assert lead(opinion) > 3
    assert named(opinion) == ["Slip"]


def test_news_after_a_long_silence_counts_for_more_than_all_before():
    opinion = fit([*BEFORE_SILENCE, poll(5, "News", A=40, B=33, C=25)])
    assert mean(opinion)["C"] > (11 + 25) / 2
    assert named(opinion) == []


def test_of_two_polls_with_swapped_figures_both_are_named_and_neither_decides():
    opinion = fit([poll(17, "P", A=52, B=35, C=11), poll(6, "Q", A=35, B=52, C=11)])
    drawn = draws(opinion)
    assert 0.3 < (drawn["A"] > drawn["B"]).mean() < 0.7
    assert named(opinion) == ["Q", "P"]


def test_a_trend_that_has_leapt_runs_on_level_after_its_last_poll():
    polls = (*CAMPAIGN[::-1], poll(1, "P", size=4000, A=29, B=38, C=30), poll(1, "Q", A=30, B=38, C=29))
    inputs = Inputs(election=validate(Election, PLAIN), as_of=DAY, polls=polls)
    assert lead(Trend().fit(inputs, until=DAY.toordinal())) < -5
