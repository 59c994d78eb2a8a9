from dataclasses import replace

import jax
import numpy as np
import pytest

from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.model import Trend
from seatcast.wording import for_operator
from tests.engine.opinion.trend.campaigns import DAY, before, draws, fit, mean, poll, steady, weights

TODAY = Trend(election_today=True)


def test_two_polls_of_one_pollster_and_day_both_count():
    opinion = fit([poll(1, A=60, B=40), poll(1, A=50, B=50)], parties=["A", "B"])
    assert mean(opinion) == pytest.approx({"A": 55, "B": 45, "others": 0}, abs=0.3)
    assert [row.weight for row in opinion.report["poll_weights"]] == pytest.approx([0.5, 0.5], abs=0.01)
    assert draws(opinion)["A"] + draws(opinion)["B"] == pytest.approx(100)


def test_a_poll_sent_twice_adds_no_certainty():
    once = poll(1, A=50, B=42)
    assert np.array_equal(draws(fit([once]))["A"], draws(fit([once, once]))["A"])


@pytest.mark.parametrize("percent", [{"A": 35, "B": 35, "C": 30}, {"A": 33, "B": 33, "C": 33}])
def test_tied_leaders_have_equal_odds(percent):
    sampler = fit([poll(30, **percent)], 30).sampler
    tied = [column for column, share in enumerate(percent.values()) if share == percent["A"]]
    assert np.ptp(sampler.root[0, tied]) == np.ptp(sampler.loading[tied]) == 0


def test_what_the_parties_leave_goes_to_others_with_an_error_of_its_own():
    opinion = fit([poll(0, A=50, B=42)])
    assert opinion.names == ("A", "B", "others")
    assert mean(opinion) == pytest.approx({"A": 50, "B": 42, "others": 8}, abs=0.4)
    assert 1 < draws(opinion)["others"].std() < 3


def test_a_declared_party_that_is_not_asked_about_is_not_zero():
    assert mean(fit([poll(0, A=55, B=45)]))["others"] > 0.5


def test_a_rounded_zero_is_small_and_not_impossible():
    assert 0.1 < mean(fit([poll(0, A=55, B=43, C=0)]))["C"] < 0.5


def test_compiled_draws_add_up_and_average_the_stated_mean():
    opinion = fit([poll(90, A=55, B=40, C=1)], 90)
    shares = np.asarray(jax.jit(lambda sampler: sampler.draw(jax.random.key(0), 100_000))(opinion.sampler))
    assert shares.min() >= 0
    assert np.abs(shares.sum(1) - 1).max() < 1e-5
    assert shares.mean(2) == pytest.approx(opinion.mean, abs=1e-3)


def test_a_new_poll_changes_nothing_that_is_compiled():
    def signature(polls):
        leaves, structure = jax.tree.flatten(fit(polls).sampler)
        return structure, [(leaf.shape, leaf.dtype) for leaf in leaves]

    assert signature([poll(9, A=50, B=42)]) == signature(steady(range(300), A=45, B=44))


def test_no_number_of_polls_removes_the_shared_error():
    flood = [poll(day % 5, f"P{day % 200}", size=50_000 + day, A=50, B=42) for day in range(2000)]
    assert draws(fit(flood))["A"].std() > 1.1


def test_errors_grow_with_the_horizon_and_the_party_and_have_heavy_tails():
    near, far, farther = (
        draws(fit(steady(range(days, days + 20), A=45, B=40, C=5), days)) for days in (1, 60, 700)
    )
    assert near["A"].std() * 1.5 < far["A"].std() < farther["A"].std() / 1.3
    assert far["C"].std() < far["A"].std() / 1.5
    assert np.mean(np.abs(far["A"] - far["A"].mean()) > 3 * far["A"].std()) > 0.01


def test_an_election_today_has_no_campaign_to_come():
    parties = [{"id": "A", "previous_percent": 38}, {"id": "B", "previous_percent": 42}]
    polls = steady(range(90, 120), A=48, B=30)
    today, later = fit(polls, 90, TODAY, parties=parties), fit(polls, 90, parties=parties)
    assert mean(today)["A"] == pytest.approx(48, abs=0.3)
    assert 42 < mean(later)["A"] < 46
    assert draws(today)["A"].std() < draws(later)["A"].std() / 1.5


def test_the_previous_result_may_come_from_the_districts():
    polls = [poll(90, A=48, B=30)]
    stated = fit(
        polls, 90, parties=[{"id": "A", "previous_percent": 38}, {"id": "B", "previous_percent": 42}]
    )
    districts = [{"id": "All", "seats": 9, "votes": {"a": 380, "Old B": 420, "Others": 200}}]
    counted = fit(polls, 90, parties=["A", {"id": "B", "previous_parties": ["Old B"]}], districts=districts)
    assert counted.mean == pytest.approx(stated.mean, abs=1e-4)


def test_a_surge_is_not_pulled_all_the_way_back():
    parties = [{"id": "A", "previous_percent": 5}, {"id": "B", "previous_percent": 50}]
    assert mean(fit([poll(300, A=45, B=25)], 300, parties=parties))["A"] > 38


def test_an_election_with_no_date_is_held_on_as_of():
    opinion = fit([poll(3, A=50, B=30)], date=None)
    assert mean(opinion)["A"] == pytest.approx(50, abs=0.3)
    assert "no `date`" in for_operator(opinion.warnings)[0]


def test_the_trend_follows_a_move_and_its_band_holds_it():
    random, days = np.random.default_rng(1), np.arange(200, 0, -1)
    true = np.interp(-days, [-120, -60], [35, 45])
    polls = [
        Poll(pollster="PQRS"[day % 4], end_date=before(day), counts={"A": count, "B": 1000 - count})
        for day, count in zip(days, random.binomial(1000, true / 100).tolist(), strict=True)
    ]
    trend = fit(polls, parties=["A", "B"]).report["trend"]
    line = trend.parties[0]
    assert (trend.dates[0], trend.dates[-1], len(trend.dates)) == (before(200), DAY, 201)
    assert np.abs(line.mean[:-1] - true).mean() < 0.6
    assert np.all((line.low[:-1] < true) & (true < line.high[:-1]))


def test_house_effects_are_found_and_a_prolific_pollster_does_not_drown_the_rest():
    loud = [poll(day, "Loud" if day % 2 else " LOUD", A=44, B=36) for day in range(100)]
    quiet = [poll(day, pollster, A=40, B=40) for day in range(0, 100, 14) for pollster in "PQR"]
    opinion = fit(loud + quiet)
    effect = opinion.report["house_effects"][0]
    assert effect.polls == 100
    assert effect.points == pytest.approx({"A": 3, "B": -3}, abs=0.4)
    assert opinion.report["trend"].parties[0].mean[-1] < 41.5
    assert sum(weights(opinion)[pollster] for pollster in "PQR") > 0.65


def test_rare_pollsters_beyond_the_sixtieth_still_count():
    opinion = fit([poll(0, f"P{number}", A=40, B=40) for number in range(120)])
    assert list(weights(opinion).values()) == pytest.approx([1 / 120] * 120, rel=0.02)
    assert len(opinion.report["house_effects"]) == 60


def test_newer_and_larger_polls_weigh_more():
    polls = [
        poll(60, "Old", A=40, B=40),
        poll(1, "Small", size=300, A=40, B=40),
        poll(1, "Large", A=40, B=40),
    ]
    weight = weights(fit(polls))
    assert weight["Old"] < weight["Small"] < weight["Large"]
    assert sum(weight.values()) == pytest.approx(1)


def test_tracking_polls_that_share_respondents_count_for_less():
    apart = [replace(one, start_date=one.end_date) for one in steady(range(7), "P", A=40, B=40)]
    rolling = [replace(one, start_date=before(day + 6)) for day, one in enumerate(apart)]
    rival = poll(0, "Q", A=40, B=40)
    assert weights(fit([*rolling, rival]))["P"] < weights(fit([*apart, rival]))["P"] - 0.05


def test_a_mistyped_poll_is_discounted_and_named():
    opinion = fit([*steady(range(1, 20), A=41, B=30), poll(0, "Slip", A=14, B=30)])
    assert mean(opinion)["A"] > 40
    assert [row.pollster for row in opinion.report["poll_weights"] if row.outlier] == ["Slip"]
    assert "Slip" in for_operator(opinion.warnings)[0]


@pytest.mark.parametrize("days", [0, 200])
def test_a_leap_that_several_polls_agree_on_is_followed(days):
    polls = steady(range(days + 4, days + 100), A=30, B=45) + steady(range(days, days + 4), A=43, B=32)
    opinion = fit(polls, days, TODAY)
    assert opinion.report["trend"].parties[0].mean[-1] > 41
    assert not any(row.outlier for row in opinion.report["poll_weights"])


def test_one_poll_after_a_long_silence_is_believed():
    opinion = fit([poll(300, A=20, B=55), poll(200, "Q", A=40, B=35)], 200)
    assert opinion.report["trend"].parties[0].mean[-1] > 39


def test_a_party_left_out_of_a_poll_is_not_zero():
    opinion = fit(steady(range(10, 30), A=40, B=35, C=15) + steady(range(10), A=40, B=35))
    assert opinion.report["trend"].parties[2].mean[-1] == pytest.approx(15, abs=0.1)


def test_a_party_that_left_the_polls_gives_way_to_those_still_asked_about():
    opinion = fit(steady(range(200, 230), A=40, B=35, C=23) + steady(range(30), A=55, B=43))
    assert mean(opinion)["A"] > 54
    assert mean(opinion)["C"] < 3


def test_a_party_that_enters_the_polls_comes_out_of_the_others():
    opinion = fit(steady(range(10, 200), A=50, B=35) + steady(range(10), A=50, B=35, C=10))
    assert [line.mean[-1] for line in opinion.report["trend"].parties] == pytest.approx(
        [50, 35, 10, 5], abs=0.1
    )


def test_old_polls_are_left_out_with_the_reason():
    polls = [poll(0, A=50, B=42), poll(500, "Before", A=20, B=70)]
    opinion = fit(polls, previous_date=before(400))
    left_out = opinion.report["poll_weights"][1]
    assert (left_out.pollster, left_out.weight) == ("Before", 0)
    assert "previous election" in left_out.left_out
    assert "Before" in for_operator(opinion.warnings)[0]
    assert "1500 days" in for_operator(fit([polls[0], poll(40_000, A=20, B=70)]).warnings)[0]


def test_a_poll_with_no_size_or_pollster_counts_as_a_usual_one():
    opinion = fit([Poll(end_date=DAY, percent={"A": 50, "B": 42})])
    assert opinion.sampler.loading == pytest.approx(fit([poll(0, A=50, B=42)]).sampler.loading)
    assert "no sample size" in for_operator(opinion.warnings)[0]


@pytest.mark.parametrize(
    ("polls", "field"),
    [([], "polls"), ([Poll(percent={"A": 50})], "polls.end_date"), ([poll(0, others=100, A=0)], "polls")],
)
def test_polls_that_cannot_be_used_are_refused(polls, field):
    with pytest.raises(InvalidInput) as refusal:
        fit(polls)
    assert refusal.value.field == field
