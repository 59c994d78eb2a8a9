from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.multilevel.fitting import impute
from seatcast.engine.opinion.survey.multilevel.model import Multilevel, MultilevelSettings
from seatcast.wording import for_operator
from tests.made_up_survey import AREAS, election, inputs, interview, population, shares

CELLS = population()
SURVEY = interview(CELLS)
TRUTH = shares(CELLS)[AREAS].to_numpy()


def fit(cells=CELLS, declared=None, model=None, **replaced):
    return (model or Multilevel()).fit(inputs(cells, declared, **replaced))


def left(opinion):
    return 100 * opinion.mean[1:, 0]


def widths(opinion):
    return np.array([a.parties[0].percent.high - a.parties[0].percent.low for a in opinion.report["areas"]])


def error(opinion, truth=TRUTH):
    return np.abs(left(opinion) - truth).mean()


def test_a_skewed_sample_gives_the_true_areas_groups_and_turnout():
    opinion = fit()
    raw = 100 * (SURVEY["vote"] == "Left").groupby(SURVEY["area"]).mean()[AREAS]
    assert error(opinion) < min(2, np.abs(raw - TRUTH).mean() / 2)
    degree, school = opinion.report["breakdowns"]["education"]
    expected = shares(CELLS, by="education")[["degree", "school"]].to_numpy()
    assert [group.parties[0].percent.mean for group in (degree, school)] == pytest.approx(expected, abs=3)
    assert SURVEY["turnout"].mean() > 0.8
    assert opinion.report["turnout"].mean == pytest.approx(60, abs=0.1)
    assert (degree.turnout.mean, school.turnout.mean) == pytest.approx((74, 54), abs=5)
    assert not opinion.warnings


def test_a_tiny_survey_leaves_the_previous_pattern_whether_it_comes_from_districts_or_columns():
    survey, before = interview(CELLS, 200), shares(CELLS, "left_before")[AREAS].to_numpy()
    areas = pd.DataFrame({"area": AREAS, "left_2023": before})
    anchored = fit(survey=survey, areas=None)
    assert np.corrcoef(left(anchored), before)[0, 1] > 0.98
    assert left(fit(CELLS, election(CELLS, False), survey=survey, areas=areas)) == pytest.approx(
        left(anchored), abs=1.5
    )
    alone = fit(CELLS, election(CELLS, False), survey=survey)
    assert np.std(left(alone) - TRUTH) > 2 * np.std(left(anchored) - TRUTH)
    assert any("No previous result" in warning for warning in for_operator(alone.warnings))


def test_one_areas_previous_result_does_not_set_the_level_of_the_rest():
    declared = election(CELLS, False)
    declared["districts"][0] = election(CELLS)["districts"][0]
    survey = SURVEY[:500]
    alone = fit(CELLS, election(CELLS, False), survey=survey)
    assert left(fit(CELLS, declared, survey=survey)).mean() == pytest.approx(left(alone).mean(), abs=3)


def test_a_large_survey_shows_a_landslide_and_a_local_upset():
    cells = population(1.0)
    cells.loc[cells["area"] == "Area 12", "left"] = 0.4
    opinion = fit(cells, survey=interview(cells, 30_000, graduates=0.3))
    assert left(opinion) == pytest.approx(shares(cells)[AREAS].to_numpy(), abs=4)


def test_the_more_skewed_the_sample_the_less_it_is_believed():
    fair, skewed = (fit(survey=interview(CELLS, graduates=part)) for part in (0.3, 0.97))
    assert skewed.report["multilevel"].swing_kept < fair.report["multilevel"].swing_kept - 0.1
    assert (widths(skewed) > 1.5 * widths(fair)).all()


def test_an_area_without_respondents_gets_a_wider_estimate():
    opinion = fit(survey=SURVEY[SURVEY["area"] != "Area 6"])
    assert opinion.report["areas"][5].respondents == 0
    assert left(opinion)[5] == pytest.approx(TRUTH[5], abs=3)
    assert widths(opinion).argmax() == 5


def test_missing_answers_cost_little():
    rng = np.random.default_rng(5)
    assert error(fit(survey=SURVEY.mask(rng.random(SURVEY.shape) < 0.3))) < 2.5


def test_a_trait_that_only_voters_state_does_not_give_turnout_away():
    voted = np.arange(2000) % 2
    traits = np.where(voted, np.arange(2000) // 2 % 2, MISSING)[:, None]
    filled, origin, part = impute(traits, [2], np.zeros(2000, int), voted, np.random.default_rng(5))
    assert np.bincount(origin, part) == pytest.approx(1)
    assert filled[voted[origin] == 0].mean() == pytest.approx(0.5, abs=0.03)


def test_weights_and_stated_turnout_decide_who_counts():
    silent = SURVEY.assign(vote="Right", turnout=0.0)
    survey = pd.concat([SURVEY, silent[:1500], SURVEY.assign(vote="Right", weight=1e-6)]).fillna(
        {"weight": 1.0}
    )
    assert left(fit(survey=survey)) == pytest.approx(left(fit()), abs=2)


def test_weights_that_only_balance_a_trait_cost_no_precision():
    survey = SURVEY.drop(columns="turnout")
    weighted = survey.assign(weight=np.where(survey["education"] == "degree", 0.1, 1))
    assert widths(fit(survey=weighted)) == pytest.approx(widths(fit(survey=survey)), rel=0.03)


def test_the_estimate_is_for_the_last_period():
    waves = [
        interview(population(swing), 4000, 0.3, seed).assign(period=seed)
        for seed, swing in enumerate(np.linspace(-0.4, 0.2, 6))
    ]
    assert left(fit(survey=pd.concat(waves))).mean() == pytest.approx(TRUTH.mean(), abs=2)


def test_sources_count_alike_whatever_their_size():
    big, small = interview(population(0.5), 9000, 0.3), interview(population(-0.1), 1500, 0.3, seed=1)
    survey = pd.concat([big.assign(source="panel"), small.assign(source="phone")])
    assert left(fit(survey=survey)).mean() == pytest.approx(TRUTH.mean(), abs=2)


def test_past_vote_corrects_a_sample_with_too_many_of_one_side():
    cells = population(0)
    frame = pd.concat(
        cells.assign(vote_2023=party, count=cells["count"] * part)
        for party, part in (("Left", cells["left"]), ("Right", 1 - cells["left"]))
    )[["area", "education", "age", "vote_2023", "count"]]
    survey = interview(population(0.5), 5000, 0.3)
    loyal = np.random.default_rng(5).random(len(survey)) < 0.97
    survey["vote_2023"] = survey["vote"]
    survey["vote"] = survey["vote"].where(loyal, survey["vote"].map({"Left": "Right", "Right": "Left"}))

    def excess(model):
        opinion = fit(cells, model=model, frame=frame, survey=survey)
        assert opinion.report["multilevel"].past_vote == "vote_2023"
        return left(opinion).mean() - shares(cells).mean()

    exact, doubted = excess(Multilevel(false_recall=0)), excess(Multilevel())
    assert abs(exact) < 1.5
    assert exact + 1 < doubted < 4


def test_a_new_party_takes_its_share_from_the_survey_and_a_regional_one_stays_home():
    declared = election(CELLS, parties=["Left", "Right", "New", "Isles"])
    declared["districts"][0]["votes"]["Isles"] = 6000
    draw = np.random.default_rng(5).random(len(SURVEY))
    vote = SURVEY["vote"].mask(draw < 0.15, "New").mask((draw > 0.75) & (SURVEY["area"] == "Area 1"), "Isles")
    mean = 100 * fit(CELLS, declared, survey=SURVEY.assign(vote=vote)).mean
    assert mean[0, 2] == pytest.approx(15, abs=2)
    assert mean[1, 3] == pytest.approx(25, abs=6)
    assert not mean[2:, 3].any()


def test_one_area_no_traits_and_two_respondents_are_enough():
    declared = {"rules": "dhondt", "parties": ["Left", "Right"], "districts": [{"id": "All", "seats": 9}]}
    frame = pd.DataFrame({"area": ["All"], "count": [1000.0]})
    survey = pd.DataFrame({"area": ["All", None], "vote": ["Left", "Right"]})
    opinion = fit(CELLS, declared, frame=frame, survey=survey, areas=None)
    assert left(opinion) == pytest.approx(50, abs=3)
    assert widths(opinion) > 50
    assert opinion.report["turnout"] is None


def test_the_seed_decides_the_draws():
    first, again, other = (fit(survey=SURVEY[:300], seed=seed).sampler.shares for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_progress_only_rises():
    told = []
    Multilevel().fit(replace(inputs(), progress=told.append))
    assert told == sorted(told)
    assert told[-1] == 1


def test_too_many_levels_are_refused_before_any_work():
    levels = np.arange(900).astype(str)
    frame = pd.DataFrame({"area": np.resize(AREAS, 900), "town": levels, "job": levels, "count": 1.0})
    with pytest.raises(InvalidInput, match="Merge levels"):
        Multilevel().check(inputs(frame=frame, survey=SURVEY.assign(town="1", job="1")))


@pytest.mark.slow
def test_nuts_agrees_with_the_fast_fit_and_reports_its_diagnostics():
    survey = SURVEY[:600].drop(columns=["turnout", "age"])
    fast = fit(survey=survey, areas=None)
    exact = fit(model=Multilevel(method="nuts", warmup=50, samples=250), survey=survey, areas=None)
    assert left(exact) == pytest.approx(left(fast), abs=1)
    assert widths(exact) == pytest.approx(widths(fast), rel=0.2)
    diagnostics = exact.report["multilevel"].diagnostics
    assert 0.99 < diagnostics.r_hat < 1.05
    assert diagnostics.effective_samples > 100
    assert diagnostics.divergences == 0
    assert fast.report["multilevel"].diagnostics is None


@pytest.mark.slow
def test_nuts_warns_when_it_was_cut_short():
    opinion = fit(
        model=Multilevel(method="nuts", warmup=20, samples=20), survey=SURVEY.drop(columns="turnout")
    )
    assert any("may not have converged" in warning for warning in for_operator(opinion.warnings))


def test_an_area_without_respondents_swings_like_those_of_the_same_make_up():
    learned = CELLS["area"].isin(AREAS[::2])
    cells = population(swing=np.where(learned, 0.5, -0.3))
    cells.loc[learned, "count"] = 10_000 - cells["count"]
    survey = interview(cells, 6000).query("area not in ['Area 5', 'Area 6']")
    swings = left(fit(cells, survey=survey, areas=None)) - shares(cells, "left_before")[AREAS].to_numpy()
    assert swings[4] - swings[5] > 10


def test_a_survey_that_levels_the_areas_out_is_not_believed_in_full():
    misplaced = SURVEY.assign(
        area=SURVEY["area"].where(SURVEY.index % 3 > 0, SURVEY["area"].to_numpy()[::-1])
    )
    credulous = Multilevel(settings=MultilevelSettings(pattern_error=0))
    assert left(fit(survey=misplaced)).std() > left(fit(survey=misplaced, model=credulous)).std() + 0.1
