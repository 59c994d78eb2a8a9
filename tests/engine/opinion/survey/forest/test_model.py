import datetime

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import dump, validate
from seatcast.wording import for_operator

AREAS = [f"Area {number}" for number in range(8)]
FRAME = pd.DataFrame(
    [
        {"area": area, "age": age, "eyes": eyes, "count": 5000}
        for area in AREAS
        for age in ("old", "young")
        for eyes in ("blue", "brown")
    ]
)


def survey(rows=4000, seed=0, rise=0):
    """Four in five respondents are young, though half the people are. Among voters Left has 40%."""
    rng = np.random.default_rng(seed)
    young, weeks_left = rng.random(rows) < 0.8, rng.integers(4, 8, rows)
    left = np.where(young, 0.7, 0.25) + rise * (weeks_left < 6)
    return pd.DataFrame(
        {
            "area": rng.choice(AREAS[:-1], rows),
            "age": np.where(young, "young", "old"),
            "eyes": rng.choice(["blue", "brown"], rows),
            "weeks_left": weeks_left,
            "turnout": (rng.random(rows) < np.where(young, 0.45, 0.9)).astype(int),
            "vote": np.where(rng.random(rows) < left, "Left", "Right"),
        }
    )


def inputs(answers=None, district=lambda number: {}, seed=0, **tables):
    districts = [{"id": area, "seats": 1, **district(number)} for number, area in enumerate(AREAS)]
    election = validate(
        Election, {"rules": "plurality", "parties": ["Left", "Right"], "districts": districts}
    )
    tables = {"frame": FRAME, "survey": survey() if answers is None else answers, **tables}
    return Inputs(election=election, as_of=datetime.date(2027, 1, 1), seed=seed, tables=tables)


def fit(given=None, **options):
    opinion = validate(Forest, {"trees": 60, **options}).fit(given or inputs())
    return opinion, dump(opinion.report, dict)


def left(entry):
    return entry["parties"][0]["percent"]


def width(estimate):
    return estimate["high"] - estimate["low"]


def test_a_skewed_sample_is_weighted_to_those_who_vote():
    opinion, report = fit(anchor=False)
    assert opinion.mean[0, 0] == pytest.approx(0.40, abs=0.025)
    assert report["turnout"]["mean"] == pytest.approx(67.5, abs=3)
    assert [left(group)["mean"] for group in report["breakdowns"]["age"]] == pytest.approx([25, 70], abs=4)
    assert report["periods"][-1]["raw_percent"]["Left"] == pytest.approx(55, abs=4)


def test_without_turnout_weights_every_adult_counts_alike():
    opinion, report = fit(settings="paper-no-turnout", cell_draws=20)
    assert opinion.mean[0, 0] == pytest.approx(0.475, abs=0.025)
    assert report["turnout"] is None


def test_the_papers_draws_are_centred_on_the_forests_and_swing_the_nation_only():
    drawn, report = fit(settings="paper", cell_draws=200)
    undrawn, _ = fit(settings="paper", cell_draws=0)
    assert drawn.areas == (None,)
    np.testing.assert_allclose(drawn.mean, undrawn.mean, atol=0.02)
    assert width(left(report["areas"][0])) > 50
    assert any("far too narrow" in warning for warning in for_operator(drawn.warnings))


def test_the_shared_error_does_not_average_away():
    given = inputs(survey(40_000).eval("weeks_left = weeks_left - 4"))
    bare, shared = (fit(given, trees=10, shared_error=shared)[1]["periods"][-1] for shared in (False, True))
    assert width(left(bare)) < 2
    assert 6 < width(left(shared)) < 12


def test_the_previous_result_anchors_turnout_and_an_area_without_respondents():
    def district(number):
        share = 0.6 if number == 7 else 0.37
        return {"electors": 20_000, "votes": {"Left": 10_000 * share, "Right": 10_000 * (1 - share)}}

    anchored, plain = (fit(inputs(district=district), anchor=anchor)[1] for anchor in (True, False))
    assert anchored["turnout"]["mean"] == pytest.approx(50, abs=0.1)
    assert plain["turnout"]["mean"] > 55
    assert anchored["areas"][7]["respondents"] == 0
    assert left(anchored["areas"][7])["mean"] > left(plain["areas"][7])["mean"] + 6
    assert (plain["previous_result_weight"], anchored["previous_result_weight"] >= 0.4) == (None, True)


def test_the_trend_follows_the_weeks_and_the_projection_widens_as_a_random_walk():
    report = fit(inputs(survey(rise=0.2)), settings="paper", cell_draws=0, vote_node_fraction=0.03)[1]
    assert [period["period"] for period in report["periods"]] == ["7", "6", "5", "4"]
    trend = [left(period)["mean"] for period in report["periods"]]
    assert trend == pytest.approx([40, 40, 60, 60], abs=5)
    first, _, third = (width(left(step)) for step in report["projection"])
    assert third / first == pytest.approx(3**0.5, rel=0.2)
    assert first == pytest.approx(3.29 * np.std(trend, ddof=1) / 2**0.5, rel=0.2)


def test_a_week_with_a_handful_of_voters_does_not_give_their_votes_away():
    answers = survey()
    answers.loc[:9, ["weeks_left", "turnout"]] = [[8, 1]] * 4 + [[8, 0]] * 6
    first, second, *_ = fit(inputs(answers), trees=10)[1]["periods"]
    assert (first["respondents"], first["raw_percent"]) == (10, None)
    assert sum(second["raw_percent"].values()) == pytest.approx(100)


def test_a_trait_that_only_voters_gave_does_not_give_turnout_away():
    study = survey(seed=1).drop(columns=["vote", "weeks_left"])
    study["eyes"] = study["eyes"].where(study["turnout"] == 1)
    report = fit(inputs(**{"turnout-survey": study}), anchor=False)[1]
    assert report["turnout"]["mean"] == pytest.approx(67.5, abs=3)


def test_blank_answers_cost_no_accuracy():
    answers = survey(8000)
    blanks = np.random.default_rng(5).random(answers.shape) < 0.15
    assert fit(inputs(answers.mask(blanks)), anchor=False)[0].mean[0, 0] == pytest.approx(0.40, abs=0.025)


def test_staying_home_replaces_the_party_that_a_non_voter_would_have_chosen():
    rng = np.random.default_rng(6)
    frame = pd.DataFrame({"turnout_2023": [0, 0, 1, 1], "vote_2023": ["Left", "Right"] * 2, "count": 100})
    frame = frame.merge(pd.DataFrame({"area": AREAS}), how="cross")
    answers = frame.sample(2000, replace=True, random_state=0).drop(columns="count")
    answers["vote"] = answers["vote_2023"].where(rng.random(2000) < 0.9, "Left")
    report = fit(inputs(answers, frame=frame), importance={"permutations": 1, "trees": 10})[1]
    assert "turnout_2023" not in [entry["feature"] for entry in report["importance"]["vote"]["Left"]]
    # Half of those listed for the Right stayed home, and they are predicted like all who did.
    assert left(report["breakdowns"]["vote_2023"][1])["mean"] == pytest.approx((10 + 55) / 2, abs=4)


def test_past_non_voters_turn_out_less_though_a_study_of_that_election_cannot_say_so():
    rng = np.random.default_rng(7)
    frame = FRAME.merge(pd.DataFrame({"turnout_2023": [0, 1]}), how="cross")
    answers = survey().assign(turnout_2023=rng.integers(2, size=4000))
    answers["turnout"] = (rng.random(4000) < np.where(answers["turnout_2023"], 0.95, 0.7)).astype(int)
    study = survey(seed=1).drop(columns=["vote", "weeks_left"]).assign(turnout=rng.integers(2, size=4000))
    report = fit(inputs(answers, frame=frame, **{"turnout-survey": study}))[1]
    # The survey's odds ratio is 8, and half of all adults voted last time.
    turnout = [group["turnout"]["mean"] for group in report["breakdowns"]["turnout_2023"]]
    assert turnout == pytest.approx([26, 74], abs=3)


def test_importance_finds_the_trait_that_matters_and_not_the_one_that_does_not():
    areas = pd.DataFrame({"area": AREAS, "rainfall": range(8)})
    importance = fit(inputs(survey(1500), areas=areas), importance={"permutations": 19, "trees": 20})[1][
        "importance"
    ]
    for ranked in (importance["turnout"], *importance["vote"].values()):
        assert (ranked[0]["feature"], ranked[0]["p_value"]) == ("age", 1 / 20)
        assert {"eyes", "area", "rainfall"} <= {entry["feature"] for entry in ranked[1:]}
        assert max(entry["importance"] for entry in ranked[1:]) < ranked[0]["importance"] / 5
        assert max(entry["p_value"] for entry in ranked) > 0.1


@pytest.mark.parametrize("settings", ["default", "paper"])
def test_two_respondents_and_no_traits_still_give_a_forecast(settings):
    answers = pd.DataFrame({"area": AREAS[0], "vote": ["Left", "Right"], "turnout": 0})
    opinion, _ = fit(inputs(answers), settings=settings, importance={"permutations": 2})
    np.testing.assert_allclose(opinion.sampler.shares.sum(axis=-1), 1, rtol=1e-4)


def test_a_seed_gives_one_fit():
    first, again, other = (
        fit(inputs(seed=seed), trees=10, cell_draws=5)[0].sampler.shares for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_work_beyond_the_limit_is_refused_before_any_fitting():
    with pytest.raises(InvalidInput, match=r"model\.trees: Trees × respondents .* Ask for fewer trees"):
        Forest(trees=5000).check(inputs(survey(101_000)))
