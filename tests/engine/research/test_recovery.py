"""Fits to simulated elections, whose parameters are known."""

import numpy as np
import pytest

from seatcast.engine.geography.spatial.parameters import Priors, PriorTransform, parameter_names
from seatcast.engine.geography.spatial.statistics import summarise
from seatcast.engine.research.fits.fit import fit_model
from seatcast.engine.research.fits.inference import METHODS, ReferenceTable
from seatcast.engine.research.fits.options import FitOptions
from tests.engine.geography.spatial.elections import as_observed, simulator, tables

pytestmark = pytest.mark.slow
MILLION = [10_000] * 100
# Mean absolute errors of gamma, of the worst party's eta, and of the logarithm of alpha. Beta has no limit.
LIMITS = {"polarization": 0.02, "concentration": 0.05, "community": 0.25}


def true_elections(kind, count):
    """Points in the prior's unit cube, and an election for each."""
    space, election = PriorTransform(parameter_names(kind, "ABC"), Priors()), simulator(kind, MILLION)
    points = np.random.default_rng(1).random((256, len(space.names)))
    runs = [
        tables(election, block, seed=100 + at) for at, block in enumerate(np.split(space.values(points), 4))
    ]
    return space, election, points[:count], np.concatenate(runs)[:count]


def test_the_default_fit_s_intervals_cover_the_true_gamma():
    space, _, points, elections = true_elections("polarization", 200)
    fits = [
        fit_model(as_observed(votes), FitOptions(seed=seed)).report.parameters["gamma"]
        for seed, votes in enumerate(elections)
    ]
    covered = np.mean(
        [fit.low <= true <= fit.high for fit, [true] in zip(fits, space.values(points), strict=True)]
    )
    width = np.mean([fit.high - fit.low for fit in fits])
    print(f"coverage {covered:.1%}, width {width:.3f}")
    assert 0.85 <= covered <= 0.95
    assert width < 0.06


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", LIMITS)
def test_each_method_recovers_the_parameters(kind, method):
    count = 100 if method in ("rejection", "bisection", "network") else 40
    space, election, points, elections = true_elections(kind, count)
    known = {}

    def simulate(points):
        """Every search begins with the same points from the prior, which need simulating only once."""
        if (key := points.tobytes()) not in known:
            known[key] = election.statistics(space.values(points), len(known))
        return known[key]

    found = [
        METHODS[method](ReferenceTable(simulate, statistics, 3, space, 1000, seed=0), FitOptions())
        for statistics in summarise(elections)
    ]
    low, high = np.array([one.posterior.quantiles(0.05, 0.95) for one in found]).swapaxes(0, 1)
    errors = {
        name: np.abs([getattr(one, name) for one in found] - points).mean(0) * np.ptp(space.bounds, axis=0)
        for name in ("map", "opt")
    }
    print(
        {name: error.round(3) for name, error in errors.items()},
        "covered",
        ((low < points) & (points < high)).mean(0),
    )
    limit = 0.08 if (kind, method) == ("concentration", "rejection") else LIMITS[kind]
    for error in errors.values():
        assert (error[0] if kind == "community" else error.max()) < limit
