from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.features.backtests.request import BacktestRequest, Snapshot, take_snapshot
from seatcast.platform.validation import validate
from seatcast.wording import for_operator
from tests.engine.backtest.histories import past_by_district, past_election
from tests.shared_data import needs_data


def run(elections, **options):
    snapshot = take_snapshot(validate(BacktestRequest, {"elections": elections, **options}), None)
    return snapshot.run()


def test_the_baseline_averages_each_pollsters_last_recent_poll():
    past = past_election(0) | {"percent": {"A": 40, "B": 1.5}}
    past["polls"] = [
        {"pollster": pollster, "end_date": f"1950-05-{day}", "sample_size": 1000, "percent": {"A": a, "B": 3}}
        for pollster, day, a in [
            ("Stale", 10, 60),
            ("P", 20, 50),
            ("P", 25, 44),
            ("Q", 22, 42),
            ("Late", 31, 20),
        ]
    ]
    [row] = run([past], horizons=[2]).scored
    assert (row.baseline.id, row.baseline.actual) == ("A", 40)
    assert row.baseline.mean == pytest.approx(43, abs=0.05)
    assert row.baseline.high - row.baseline.low == pytest.approx(3.29 * np.sqrt(43 * 57 / 2000), rel=0.03)


def test_later_polls_and_exit_polls_are_hidden():
    past = past_election(0)
    telling = {"end_date": "1950-04-01", "percent": past["percent"], "sample_size": 10**6}
    hidden = [
        telling | {"published": "1950-05-20"},
        telling | {"end_date": "1950-05-10"},
        telling | {"kind": "exit"},
    ]
    assert run([past | {"polls": past["polls"] + hidden}], horizons=[30]) == run([past], horizons=[30])


def test_a_horizon_with_no_poll_is_named():
    result = run([past_election(0)], horizons=[1, 200])
    assert [row.horizon for row in result.horizons] == [1]
    assert "200 days" in for_operator(result.warnings)[0]


@pytest.mark.parametrize("refit", [True, "general"])
def test_a_countrys_results_do_not_reach_the_settings_that_score_it(refit):
    history = [past_election(number, country="XYZ"[number % 3]) for number in range(6)]
    upset = {"percent": {"A": 20, "B": 45, "C": 10, "D": 15, "E": 6}}
    changed = [past | upset if past["country"] == "X" else past for past in history]
    first, second = (run(elections, refit=refit, horizons=[1]) for elections in (history, changed))
    assert first.held_out == "country"
    assert first.fitted_without["X"] == second.fitted_without["X"]
    assert first.fitted_without["Y"] != second.fitted_without["Y"]
    assert [row.trend.mean for row in first.scored[:5]] == [row.trend.mean for row in second.scored[:5]]


def test_an_election_learns_from_its_countrys_earlier_ones_only():
    history = [past_election(number, country=country) for number, country in enumerate("YXXX")]
    changed = [*history[:2], history[2] | {"percent": {"A": 20, "B": 45}}, history[3]]

    def highs(elections, **options):
        return [
            row.model.high for row in run(elections, horizons=[1], **options).scored if row.model.id == "A"
        ]

    assert highs(changed)[:3] == highs(history)[:3] != highs(history, record=False)[:3]
    assert highs(changed)[3] != highs(history)[3]


def test_a_refit_learns_that_a_countrys_polls_miss_widely():
    history = [past_election(number, error=6) for number in range(12)]
    shipped, refitted = (run(history, horizons=[1], record=False, refit=refit) for refit in (False, True))
    assert refitted.held_out == "election"
    assert 4 < refitted.settings.poll_error < 7
    assert shipped.horizons[0].trend.coverage < 0.65 < 0.75 < refitted.horizons[0].trend.coverage


def test_one_election_moves_the_settings_only_a_little():
    result = run([past_election(0, error=0)], refit=True)
    assert list(result.fitted_without.values()) == [TrendSettings()]
    assert 0.75 < result.settings.drift / TrendSettings().drift < 1


def test_a_later_correction_does_not_reach_back():
    past = past_election(0)
    first = {"pollster": "Z", "end_date": "1950-05-01", "sample_size": 900, "percent": {"A": 45, "B": 20}}
    later = first | {"published": "1950-05-25", "percent": {"A": 45, "B": 30}}
    both, alone = (run([past | {"polls": [first, *more]}], horizons=[30]) for more in ([later], []))
    assert both == alone


def test_any_model_is_scored_beside_the_baseline():
    history = [past_election(number, error=4) for number in range(4)]
    [trend], [sampling] = (run(history, horizons=[1], model=name).horizons for name in ("trend", "dirichlet"))
    assert trend.baseline.mae == pytest.approx(sampling.baseline.mae, abs=0.02)
    assert sampling.model.coverage < trend.model.coverage
    assert (trend.trend, trend.seats, trend.brier) == (trend.model, None, None)


@pytest.mark.slow
def test_a_spatial_geography_is_scored_on_seats_and_districts_and_loses_to_the_previous_map():
    history, options = [past_by_district(0)], {"model": "dirichlet", "horizons": [1], "draws": 100}
    [swing], [spatial] = (
        run(history, geography=geography, **options).horizons
        for geography in ("swing", {"type": "polarization", "gamma": 0.8})
    )
    assert swing.model == spatial.model
    assert 0 < swing.brier < spatial.brier
    assert 0 < swing.district_mae < spatial.district_mae


def test_a_noiseless_swing_given_an_unchanged_vote_is_scored_as_perfect():
    past = past_by_district(0, stray=0)
    geography = {"type": "swing", "form": "uniform", "noise": 0}
    result = run([past], true_vote=True, geography=geography, draws=100)
    [row] = result.horizons
    assert (row.horizon, row.model, row.seat_error, row.brier) == (0, None, 0, 0)
    assert row.district_mae < 0.01
    assert sum(party.actual for party in result.forecasts[0].seats.parties) == 40

    votes = past["votes"]["D0"]
    upset = run(
        [past | {"winners": {"d0": min(votes, key=votes.get)}}],
        true_vote=True,
        geography=geography,
        draws=100,
    )
    assert (upset.horizons[0].seat_error, upset.horizons[0].brier) == (2, pytest.approx(2 / 40))


def test_a_refit_measures_the_swing_without_the_country_that_it_scores():
    def refitted(stray_in_x, refit="general"):
        history = [
            past_by_district(at, stray_in_x if name == "X" else 0.02, name) for at, name in enumerate("XYZ")
        ]
        return run(history, true_vote=True, refit=refit, draws=100)

    calm, wild, gentle = refitted(0.02), refitted(0.1), refitted(0.02, True)
    assert calm.geography_settings.district == pytest.approx(0.02, rel=0.25)
    assert calm.geography_fitted_without["X"] == wild.geography_fitted_without["X"]
    assert wild.geography_fitted_without["Y"].district > 1.5 * calm.geography_fitted_without["Y"].district
    assert calm.geography_settings.district < gentle.geography_settings.district < 0.05
    assert (calm.settings, calm.fitted_without) == (None, {})


def test_counts_and_calls_in_constituencies_are_hidden():
    def with_constituency(**fields):
        past = past_election(0) | {"seats": {"A": 40}}
        district = {"id": "All", "seats": 99, "constituencies": [{"id": "C", **fields}]}
        election = past["election"] | {"rules": "new-zealand", "districts": [district]}
        return take_snapshot(validate(BacktestRequest, {"elections": [past | {"election": election}]}), None)

    before = {"A": 60, "B": 40}
    counted = with_constituency(votes={"A": 1, "B": 9}, previous_votes=before, counted_percent=50, called="B")
    assert counted == with_constituency(votes=before)


def test_survey_responses_after_the_horizon_are_hidden():
    [past] = take_snapshot(validate(BacktestRequest, {"elections": [past_election(0)]}), None).history
    survey = pd.DataFrame(
        {"date": ["1950-05-02", "1950-05-03", None, None, None], "weeks_left": [None, None, 5, 4, None]}
    )
    past = replace(past, tables={"survey": survey})
    assert past.inputs(30).tables["survey"].index.tolist() == [0, 2]
    assert len(past.inputs(1).tables["survey"]) == 5


@pytest.mark.slow
@needs_data
def test_real_elections_are_forecast_with_each_country_held_out():
    from benchmarks.poll_accuracy import SET_ASIDE, read_elections

    studied = [past for past in read_elections() if past.country not in SET_ASIDE]
    result = Snapshot(history=tuple(studied), refit="general").run()
    assert all(0.87 <= row.trend.coverage <= 0.94 for row in result.horizons)
    assert result.crps_gain >= 0.24
    assert result.mae_gain >= 0.06
    assert vars(result.settings) == pytest.approx(vars(TrendSettings()), abs=0.02)
