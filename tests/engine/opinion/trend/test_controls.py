from dataclasses import replace

import numpy as np
import pytest

from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.fundamentals import Fundamentals
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.platform.validation import validate
from seatcast.wording import for_operator
from tests.engine.opinion.trend.campaigns import draws, fit, mean, poll, steady, weights

EVEN, ODD = steady(range(30), A=48, B=48), steady(range(0, 30, 3), "Z", A=49, B=47)
TWO = {"parties": ["A", "B"]}


def test_a_pollster_with_no_weight_is_as_if_it_had_not_polled():
    opinion = fit(EVEN + ODD, model=Trend(pollsters={" z": 0, "Misspelt": 2}), **TWO)
    assert opinion.mean == pytest.approx(fit(EVEN, **TWO).mean)
    assert {row.left_out for row in opinion.report["poll_weights"] if row.pollster == "Z"} == {
        "Its pollster has a weight of 0."
    }
    assert "Misspelt" in for_operator(opinion.warnings)[-1]


def test_a_weight_scales_a_pollsters_influence():
    def odds(weight):
        found = weights(fit(EVEN + ODD, model=Trend(pollsters={"Z": weight}), **TWO))["Z"]
        return found / (1 - found)

    assert [odds(0.25) / odds(1), odds(2) / odds(1)] == pytest.approx([0.25, 2], rel=0.15)


def test_leaving_every_pollster_out_is_refused():
    with pytest.raises(InvalidInput, match="Every pollster"):
        fit(ODD, model=Trend(pollsters={"Z": 0}), **TWO)


def test_a_change_of_population_is_no_change_of_opinion():
    registered = [replace(one, population="rv") for one in steady(range(20, 60), "PQRS", A=51, B=45)]
    likely = [
        replace(one, population="lv")
        for one in steady(range(20, 60), "PQRS", A=48, B=48)
        if one.end_date.day % 5 == 0
    ]
    wider = [
        replace(one, population="rv", start_date=one.end_date) for one in steady(range(8), "PQRS", A=51, B=45)
    ]
    unmarked = [replace(one, population=None) for one in wider]
    assert (
        mean(fit(registered + likely + wider, **TWO))["A"]
        < mean(fit(registered + likely + unmarked, **TWO))["A"] - 1
    )


def test_a_poll_given_for_two_populations_counts_once():
    likely = replace(poll(0, A=48, B=48), population="lv")
    both = fit([likely, replace(poll(0, size=1200, A=52, B=44), population="rv")], **TWO)
    assert both.mean == pytest.approx(fit([likely], **TWO).mean)


def test_a_partys_own_poll_is_marked_down_and_trusted_less():
    plain, paid = (fit([replace(poll(0, A=52, B=44), partisan=party)], **TWO) for party in (None, "A"))
    assert mean(plain)["A"] - mean(paid)["A"] == pytest.approx(TrendSettings.sponsor_lean, abs=0.4)
    assert draws(paid)["A"].std() > draws(plain)["A"].std()


@pytest.mark.parametrize("percent", [{"A": 50, "B": 50}, {"A": 40, "B": 35, "C": 20}])
def test_a_prior_is_weighed_against_the_polls_by_precision(percent):
    polls = steady(range(120, 150), **percent)
    alone = draws(fit(polls, 120, parties=[*percent]))["A"]
    prior = Fundamentals(percent=alone.mean() - 6, sd=alone.std())
    both = draws(fit(polls, 120, Trend(prior={"a": prior}), parties=[*percent]))["A"]
    assert both.mean() == pytest.approx(alone.mean() - 3, abs=0.3)
    assert both.std() == pytest.approx(alone.std() / 2**0.5, rel=0.08)


def test_a_prior_is_fitted_on_a_history_and_ignores_noise():
    random = np.random.default_rng(0)
    rows = [
        (approval, noise, 48 + approval / 5 + miss)
        for approval, noise, miss in random.normal(0, [20, 1e6, 1.5], (20, 3))
    ]
    history = [
        {"percent": percent, "indicators": {"approval": one, "noise": other}} for one, other, percent in rows
    ]

    def expected(approval):
        return validate(
            Fundamentals, {"history": history, "indicators": {"approval": approval, "noise": 0}}
        ).expected

    assert expected(-20) == pytest.approx((44, 2), abs=0.8)
    assert expected(150)[1] > 1.5 * expected(0)[1]


@pytest.mark.parametrize(
    "prior",
    [
        {},
        {"percent": 40},
        {"history": [{"percent": 40}] * 3},
        {"history": [{"percent": 40}] * 4, "indicators": {"x": 1}},
    ],
)
def test_an_incomplete_prior_is_refused(prior):
    with pytest.raises(InvalidInput):
        validate(Fundamentals, prior)


@pytest.mark.parametrize(
    ("setting", "used"),
    [
        ("exit_error", {"kind": "exit"}),
        ("sponsor_lean", {"partisan": "A"}),
        ("population_effect", {"population": "rv"}),
    ],
)
def test_a_setting_is_named_as_idle_until_a_poll_needs_it(setting, used):
    def idle(polls):
        warnings = fit(polls, model=Trend(settings=TrendSettings(**{setting: 2})), **TWO).warnings
        return [setting in text for text in for_operator(warnings)]

    assert idle(EVEN) == [True]
    assert not any(idle([*EVEN, replace(poll(0, "Z", A=48, B=48), **used)]))
