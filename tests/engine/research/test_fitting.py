import numpy as np
import pytest

from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial.parameters import Priors, PriorTransform
from seatcast.engine.research.fits.fit import check_fit, compare_models, each_model, fit_model
from seatcast.engine.research.fits.inference import METHODS, ReferenceTable
from seatcast.engine.research.fits.observed import observe
from seatcast.engine.research.fits.options import FitOptions, Fitting, Model
from seatcast.platform.validation import validate
from seatcast.wording import for_operator
from tests.engine.geography.spatial.elections import (
    as_election,
    as_observed,
    inputs,
    real_election,
    simulator,
    tables,
)
from tests.shared_data import needs_data

FOUR = (0.4, 0.3, 0.2, 0.1)


def made_by(kind, *parameters):
    return as_observed(tables(simulator(kind, [100_000] * 100, FOUR), parameters, seed=9)[0])


def quick_fit(observed, **options):
    return fit_model(observed, FitOptions(simulations=512, **options)).report


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_each_method_finds_gamma(method):
    fit = quick_fit(made_by("polarization", 0.87), method=method)
    gamma = fit.parameters["gamma"]
    assert (gamma.mean, gamma.map, gamma.opt) == pytest.approx((0.87,) * 3, abs=0.025)
    assert 0.005 < gamma.high - gamma.low < 0.08
    assert gamma.identified
    assert fit.simulated.winner_percent == pytest.approx(fit.observed.winner_percent, abs=2)


@pytest.mark.slow
def test_the_sequential_weights_undo_the_proposals():
    """With noise of a known size on the parameter itself, the posterior is known."""
    rng = np.random.default_rng(0)

    def simulate(points):
        statistics = np.ones((len(points), 7))
        statistics[:, 0] = points[:, 0] + 0.05 * rng.standard_normal(len(points))
        return statistics

    found = METHODS["sequential"](
        ReferenceTable(
            simulate,
            np.array([0.4, *np.ones(6)]),
            1,
            PriorTransform(("alpha", "beta"), Priors()),
            8000,
            seed=0,
        ),
        FitOptions(),
    )
    low, high = found.posterior.quantiles(0.05, 0.95)
    assert (low[0], high[0]) == pytest.approx((0.4 - 0.0822, 0.4 + 0.0822), abs=0.008)
    assert (low[1], high[1]) == pytest.approx((0.05, 0.95), abs=0.02)


@pytest.mark.slow
def test_a_parameter_that_the_result_leaves_open_is_named():
    elections = tables(simulator("community", [100_000] * 100, FOUR), (10, 0.3), seed=9)[:5]
    fits = [quick_fit(as_observed(votes), geography=Model(type="community")) for votes in elections]
    alphas = [fit.parameters["alpha"] for fit in fits]
    assert np.median([alpha.median for alpha in alphas]) == pytest.approx(10, rel=0.25)
    assert all(alpha.identified for alpha in alphas)
    assert not any(fit.parameters["beta"].identified for fit in fits)
    assert "does not identify beta" in for_operator(fits[0].warnings)[0]


@pytest.mark.slow
def test_a_result_beyond_the_prior_is_flagged():
    fit = quick_fit(made_by("polarization", 0.95), priors=Priors(gamma=(0.5, 0.8)))
    assert 0.78 < fit.parameters["gamma"].mean <= 0.8
    assert fit.p_as_unusual == 0
    assert "Widen `priors`" in for_operator(fit.warnings)[0]


@pytest.mark.slow
def test_a_result_outside_the_model_is_fitted_as_nearly_as_by_distance_alone():
    observed = made_by("concentration", 0.5, 0.5, 0.99, 0.5)
    default, by_distance = quick_fit(observed), quick_fit(observed, method="explore-exploit")
    assert default.simulations > 1.5 * by_distance.simulations
    assert default.simulated.distance < 1.1 * by_distance.simulated.distance


@pytest.mark.slow
@needs_data
@pytest.mark.slow
def test_delhi_2020_is_not_extrapolated():
    observed = observe(inputs(real_election("delhi-2020")[0]).election)
    fit = fit_model(observed, FitOptions(geography=Model(type="concentration"))).report
    assert list(fit.simulated.seats.values()) == pytest.approx([62, 8, 0], abs=5)


@pytest.mark.slow
def test_the_prior_of_another_model_is_said_to_change_nothing_except_in_a_comparison():
    priors = Priors(eta=(0, 1))
    fit = quick_fit(made_by("polarization", 0.87), priors=priors)
    assert "`polarization` has no eta" in for_operator(fit.warnings)[0]
    assert [model.priors for model in each_model(Fitting(priors=priors))] == [Priors(), Priors(), priors]


@pytest.mark.slow
def test_the_comparison_picks_the_model_that_made_the_result():
    comparison = compare_models(made_by("concentration", 0.5, 0.5, 0.99, 0.5), Fitting(simulations=512))
    assert comparison.best == "concentration"
    assert comparison.models[0].fit.parameters["eta"]["C"].mean > 0.9
    assert sum(model.probability for model in comparison.models) == pytest.approx(1)


class Pair:
    size = 2

    def run(self, parts, progress):
        self.parts = len(parts)
        return [part(progress=progress) for part in parts]


@pytest.mark.slow
def test_shards_give_the_simulations_of_one_worker(monkeypatch):
    monkeypatch.setattr("seatcast.engine.research.fits.observed.SHARD_WORK", 1000)
    election, parameters, crew = (
        simulator("polarization", [100_000] * 100, FOUR),
        np.full((150, 1), 0.9),
        Pair(),
    )
    assert (election.statistics(parameters, 1, crew=crew) == election.statistics(parameters, 1)).all()
    assert crew.parts == 2


@pytest.mark.slow
def test_the_result_is_that_of_the_declared_parties_with_groups_as_one():
    election = as_election(
        np.arange(1000, 1016).reshape(4, 4), parties=["A", "B", "C"], groups={"G": ["A", "C"]}
    )
    election["districts"].append({"id": "new", "seats": 1})
    observed = observe(inputs(election).election)
    assert observed.names == ("G", "B")
    assert observed.votes.tolist() == [[2002 + 8 * at, 1001 + 4 * at] for at in range(4)]


@pytest.mark.slow
def test_a_result_in_percent_with_electors_is_the_result_in_votes():
    votes = np.array([[6000, 4000], [9000, 11_000], [3000, 27_000]])
    election = as_election(100 * votes / votes.sum(1, keepdims=True))
    for district, size in zip(election["districts"], votes.sum(1).tolist(), strict=True):
        district["electors"] = size
    assert observe(inputs(election).election).votes.tolist() == votes.tolist()


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"priors": {"gamma": [0.9, 0.5]}}, "priors.gamma"),
        ({"geography": {"type": "community", "batch": 2}}, "geography.batch"),
        ({"keep": 0.1}, "keep"),
        ({"method": "rejection", "keep": 0.1, "tolerance": 1}, "tolerance"),
        ({"method": "hybrid", "covariance": [[1, 0], [0, 1]]}, "covariance"),
        ({"method": "hybrid", "geography": "community", "covariance": [[1, 2], [2, 1]]}, "covariance"),
    ],
)
@pytest.mark.slow
def test_bad_options_are_refused(options, field):
    with pytest.raises(InvalidInput) as refusal:
        check_fit(as_observed(np.ones((5, 3), int)), validate(FitOptions, options))
    assert refusal.value.field == field


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize("method", ["explore-exploit", "sequential"])
@pytest.mark.parametrize("kind", ["polarization", "concentration", "community"])
@pytest.mark.parametrize(
    ("year", "seats", "gammas"), [(2013, [32, 28, 10], (0.86, 0.91)), (2015, [67, 3, 0], (0.82, 0.87))]
)
@pytest.mark.slow
def test_delhi_s_three_largest_parties(year, seats, gammas, kind, method):
    observed = observe(inputs(real_election(f"delhi-{year}")[0]).election)
    fit = fit_model(observed, FitOptions(geography=Model(type=kind), method=method)).report
    best = fit.simulated_opt
    print(
        np.round(list(best.seats.values()), 1), f"{best.winner_percent:.1f}", fit.parameters.get("gamma", "")
    )
    assert list(fit.observed.seats.values()) == seats
    assert best.seats == pytest.approx(fit.observed.seats, abs=7)
    assert best.winner_percent == pytest.approx(fit.observed.winner_percent, abs=2.5)
    if kind == "polarization":
        assert gammas[0] <= fit.parameters["gamma"].opt <= gammas[1]
