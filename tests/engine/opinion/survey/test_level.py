"""Surveys with polls, and frames that cover part of the country."""

import datetime
from dataclasses import replace

import numpy as np
import pytest

from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.copies import Copies
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.opinion.survey.multilevel import estimate
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.opinion.trend.model import Trend
from tests.made_up_survey import AREAS, TODAY, election, inputs, interview, population, read_surveys, shares

CELLS = population()
SURVEY = interview(CELLS, 2987)
RAW = round(100 * (SURVEY["vote"] == "Left").mean())
FRAME = CELLS[["area", "education", "age", "count"]]


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(estimate, "DRAWS", (100, 400))


def poll(left, pollster="Acme", days=0, **fields):
    usual = {"sample_size": 1500, "percent": {"Left": left, "Right": 100 - left}}
    return Poll(pollster=pollster, end_date=TODAY - datetime.timedelta(days), **usual | fields)


def polls(left, **fields):
    return [poll(left, f"House {number}", number, **fields) for number in range(8)]


def given(stored=(), declared=None, **tables):
    declared = (declared or election(CELLS)) | {"date": str(TODAY)}
    return replace(inputs(CELLS, declared, **{"survey": SURVEY} | tables), polls=tuple(stored))


def fit(*arguments, model=None, **tables):
    return (model or Multilevel()).fit(given(*arguments, **tables))


def sd(opinion, area=None):
    return 100 * opinion.sampler.shares[:, opinion.areas.index(area), 0].std()


def codes(opinion):
    return [warning.code for warning in opinion.warnings]


@pytest.mark.parametrize("model", [Multilevel(), Forest(trees=20)], ids=["multilevel", "forest"])
def test_polls_set_the_level_and_the_survey_the_pattern(model):
    alone, both = fit(model=model), fit(polls(45), model=model)
    trend = Trend().fit(given(polls(45)))
    assert alone.mean[0, 0] > 0.52
    assert both.mean[0, 0] == pytest.approx(trend.mean[0, 0], abs=0.015)
    assert np.corrcoef(alone.mean[1:, 0], both.mean[1:, 0])[0, 1] > 0.995
    assert both.report["areas"][0].parties[0].percent.mean == pytest.approx(100 * both.mean[1, 0], abs=0.05)
    assert both.report["level"].survey_percent["Left"] == pytest.approx(100 * alone.mean[0, 0])
    assert (both.report["level"].polls, alone.report["level"].polls) == (8, 0)
    assert "level_from_polls" in set(codes(both)) - set(codes(alone))


def test_a_fresh_survey_outweighs_an_old_poll():
    dated = SURVEY.assign(date=str(TODAY))
    assert fit([poll(45, days=300)], survey=dated).mean[0, 0] > 0.5


def test_the_survey_stored_as_a_poll_changes_nothing():
    copy = poll(RAW, "Us", sample_size=len(SURVEY))
    for others in ([], polls(50)):
        once, twice = fit(others), fit([*others, copy])
        assert np.array_equal(once.sampler.shares, twice.sampler.shares)
        assert twice.report["level"].copies == [copy.label]


@pytest.mark.parametrize(
    ("stored", "columns", "same"),
    [
        (poll(RAW - 3, sample_size=2987), {}, True),
        (poll(RAW, sample_size=3000), {}, True),
        (poll(RAW - 3, sample_size=3000), {}, False),
        (poll(RAW), {}, False),
        (poll(RAW, sample_size=None), {"source": "acme"}, True),
        (poll(RAW - 6), {"source": "acme"}, False),
        (poll(RAW - 6), {"source": "acme", "date": str(TODAY)}, True),
        (poll(RAW, days=30, sample_size=2987), {"source": "acme", "date": str(TODAY)}, False),
        (poll(RAW, sample_size=1494), {"period": np.arange(2987) % 2}, True),
    ],
)
def test_a_copy_is_told_from_a_rival(stored, columns, same):
    assert (stored in Copies(read_surveys(given(survey=SURVEY.assign(**columns))))) == same


def test_polls_that_trend_cannot_use_leave_the_survey_alone_and_say_so():
    undated = Poll(percent={"Left": 40, "Right": 60})
    opinion = fit([undated, poll(40)], model=Multilevel(polls=Trend(pollsters={"acme": 0})))
    assert np.array_equal(opinion.mean, fit().mean)
    assert "polls_unusable_with_survey" in codes(opinion)


def test_local_polls_set_their_own_area():
    truth = shares(CELLS)["Area 3"]
    national = polls(55)
    before, after = fit(national), fit([*national, *polls(round(truth) + 8, area="Area 3")])
    moved = dict(zip(after.areas, 100 * (after.mean - before.mean)[:, 0], strict=True))
    assert moved["Area 3"] > 4 > 2 * abs(moved["Area 9"])
    assert after.report["level"].areas == ["Area 3"]


def test_a_party_that_only_the_polls_ask_about_gets_their_share():
    declared = election(CELLS, parties=["Left", "Right", "New"])
    survey = SURVEY.assign(vote=SURVEY["vote"].mask(SURVEY.index % 8 == 0, "other"))
    opinion = fit(polls(0, percent={"Left": 48, "Right": 40, "New": 9}), declared, survey=survey)
    assert opinion.mean[0, opinion.names.index("New")] == pytest.approx(0.09, abs=0.012)
    assert [party.id for party in opinion.report["areas"][0].parties] == ["Left", "Right", "others"]


def test_polls_of_a_group_keep_the_surveys_split_of_it():
    declared = election(CELLS, parties=["Left", "Green", "Right"], groups={"Bloc": ["Left", "Green"]})
    green = (SURVEY["vote"] == "Left") & (SURVEY.index % 4 == 0)
    survey = SURVEY.assign(vote=SURVEY["vote"].mask(green, "Green"))
    left, green = fit(polls(0, percent={"Bloc": 48, "Right": 52}), declared, survey=survey).mean[0, :2]
    assert left + green == pytest.approx(0.485, abs=0.015)
    assert green / (left + green) == pytest.approx(0.25, abs=0.04)


def part(areas):
    return {
        "frame": FRAME[FRAME["area"].isin(areas)],
        "survey": SURVEY[SURVEY["area"].isin(areas)],
        "areas": None,
    }


def test_places_outside_the_frame_swing_with_it_and_are_less_sure():
    whole, opinion = fit(), fit(**part(AREAS[:6]))
    assert opinion.areas == (None, *AREAS)
    assert 100 * opinion.mean[7:, 0] == pytest.approx(shares(CELLS)[AREAS[6:]].to_numpy(), abs=3)
    assert sd(opinion, "Area 9") > 1.5 * sd(whole, "Area 9")
    assert sd(opinion) > sd(whole)
    assert [area.id for area in opinion.report["areas"]] == AREAS[:6]
    assert "outside_the_frame" in codes(opinion)


def test_national_polls_are_not_forced_on_the_part_that_the_frame_covers():
    opinion = fit(polls(55), **part(AREAS[:4]))
    assert opinion.mean[0, 0] == pytest.approx(0.55, abs=0.015)
    assert opinion.mean[1:5, 0].mean() < 0.47


def test_polls_that_leave_out_a_place_apart_are_not_spread_over_it():
    declared = election(CELLS)
    declared["districts"].append(
        {"id": "Isle", "seats": 1, "electors": 50_000, "votes": {"Islanders": 30_000}}
    )
    opinion = fit(polls(55), declared)
    assert opinion.mean[1:13, 0].mean() == pytest.approx(0.55, abs=0.015)
    assert opinion.mean[13, -1] > 0.95


def test_a_misspelled_area_is_not_taken_for_a_gap_in_the_frame():
    with pytest.raises(InvalidInput, match=r"Area 12.*Twelve"):
        fit(frame=FRAME.replace("Area 12", "Twelve"))
