"""Local polls as readings of one model, through to the districts."""

import numpy as np
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import validate
from tests.engine.opinion.trend.campaigns import DAY, before, draws, fit, mean, poll, steady

NATIONAL = steady(range(2, 14, 2), size=1500, A=50, B=50)


def states(count=10, **fields):
    districts = [
        {"id": f"S{at}", "seats": 1, "votes": {"A": 10**6, "B": 10**6}}
        | {name: value(at) for name, value in fields.items()}
        for at in range(count)
    ]
    return {"rules": "plurality", "parties": ["A", "B"], "districts": districts}


def local(areas, a, pollsters="PQR"):
    return [
        one for at in areas for one in steady((2, 4, 6), pollsters, area=f"S{at}", size=1500, A=a, B=100 - a)
    ]


def districts(polls, election):
    inputs = Inputs(
        election=validate(Election, election | {"date": DAY}), as_of=before(1), polls=tuple(polls)
    )
    found = forecast(inputs, Trend(), Swing(), 4000).odds.districts
    return [{party.id: party.percent for party in district.parties} for district in found]


def test_an_unpolled_state_follows_its_like_and_makes_up_no_total():
    unpolled, polled, *_ = districts(NATIONAL + local(range(1, 10), 46), states())
    assert 44 < unpolled["A"].mean < 52
    assert polled["A"].mean == pytest.approx(46.5, abs=1)
    assert unpolled["A"].high - unpolled["A"].low > 1.3 * (polled["A"].high - polled["A"].low)


@pytest.mark.parametrize(
    "alike", [{"region": lambda at: "NS"[at % 2]}, {"attributes": lambda at: {"rural": at % 2}}]
)
def test_polls_move_like_districts_with_them(alike):
    found = districts(NATIONAL + local((0, 2, 4), 56), states(**alike))
    assert found[8]["A"].mean > found[9]["A"].mean + 0.5
    assert found[8]["A"].mean > 50


def test_states_of_one_region_still_err_together_when_all_are_polled():
    opinion = fit(NATIONAL + local(range(10), 50), **states(region=lambda at: "NS"[at % 2]))
    whole, *each = (draws(opinion, area, 10_000)["A"] for area in opinion.areas)
    ties = np.corrcoef(each)
    assert ties[0, 2] > ties[0, 1] + 0.05 > 0.3
    assert whole == pytest.approx(np.mean(each, 0), abs=1e-3)


def test_a_pollster_of_areas_only_has_a_house_effect():
    opinion = fit(NATIONAL + local(range(10), 50) + local(range(10), 46, ["Leaner"]), **states())
    [lean] = [row.points["A"] for row in opinion.report["house_effects"] if row.pollster == "Leaner"]
    assert -4.5 < lean < -2


def test_one_poll_of_a_seat_leaves_a_newcomer_wide_open():
    election = states(40) | {"parties": ["A", "B", {"id": "New", "stands_in": ["S0"]}]}
    opinion = fit([*NATIONAL, poll(10, "Local", "S0", size=500, A=43, B=26, New=29)], 1, **election)
    low, high = np.quantile(draws(opinion, "S0")["New"], [0.05, 0.95])
    assert high - low > 16
    assert mean(opinion, "S0")["New"] == pytest.approx(29, abs=3)


def test_a_lean_places_a_thinly_polled_seat():
    polls = [*NATIONAL, poll(3, "Local", "S0", size=60, A=50, B=50)]
    leaning = states(lean=lambda at: {"A": 65 if at == 0 else 48, "B": 35 if at == 0 else 52})
    assert mean(fit(polls, **leaning), "S0")["A"] > mean(fit(polls, **states()), "S0")["A"] + 4
