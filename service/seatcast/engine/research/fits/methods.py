"""The ways to fit: a weighted sequential method, and Mitra's five."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seatcast.engine.research.fits.options import Method, Regression
from seatcast.engine.research.fits.posterior import Posterior, find_posterior, standardise
from seatcast.engine.research.fits.regression import bisect, regress_by_network
from seatcast.engine.research.fits.search import FINALISTS, Search

ROUNDS = 4
# A proposal is wider than the posterior, so that the tails get points and no weight grows large.
INFLATION = 3
USUAL_KEEP, LEAST_KEPT = 0.02, 20
SEEDS = 5
EXPLOIT_SD = 0.05


@dataclass(frozen=True)
class Plan:
    """As `FitOptions`, settled for one election."""

    simulations: int
    keep: float | None = None
    tolerance: float | None = None
    regression: Regression | None = None
    covariance: np.ndarray | None = None
    """Of the Gaussians around the seeds, in the unit cube."""


@dataclass(frozen=True, eq=False)
class Found:
    posterior: Posterior
    map: np.ndarray
    opt: np.ndarray


def sequential(search: Search, plan: Plan) -> Found:
    """Adaptive importance sampling: each round aims at the posterior so far, and all rounds are pooled."""
    search.explore(plan.simulations // ROUNDS)
    for _ in range(ROUNDS - 1):
        so_far = find_posterior(search)
        covariance = INFLATION * so_far.covariance + 1e-6 * np.eye(len(so_far.mean))
        search.exploit(so_far.mean[None], covariance, plan.simulations // ROUNDS)
    posterior = find_posterior(search)
    return Found(posterior, posterior.mode(), search.best_of(search.points[search.closest(FINALISTS)]))


def rejection(search: Search, plan: Plan) -> Found:
    search.explore(plan.simulations)
    return _accept(search, plan)


def explore_exploit(search: Search, plan: Plan) -> Found:
    search.explore(plan.simulations // 2)
    search.exploit(search.points[search.closest(SEEDS)], _covariance(search, plan), plan.simulations // 2)
    return _accept(search, plan)


def hybrid(search: Search, plan: Plan) -> Found:
    """The regression's estimate is the one seed. Its simulations refine it, and set the MAP and OPT."""
    search.explore(plan.simulations * 3 // 4)
    estimate = _regress(search, plan.regression or "network")
    search.exploit(estimate[None], _covariance(search, plan), plan.simulations // 4)
    start = search.explored if len(search.points) >= search.explored + LEAST_KEPT else 0
    found = _accept(search, plan, start)
    return Found(find_posterior(search), found.map, found.opt)


def _by_regression(regression: Regression) -> Callable[[Search, Plan], Found]:
    def method(search: Search, plan: Plan) -> Found:
        """A regression gives one point, the MAP. The spread around it is that of the training set's posterior."""
        search.explore(plan.simulations)
        estimate = _regress(search, regression)
        around = estimate + EXPLOIT_SD / 2 * search.rng.standard_normal((FINALISTS - 1, len(estimate)))
        best = search.best_of(np.vstack([estimate, around.clip(0, 1)]))
        return Found(find_posterior(search).centred_on(estimate), estimate, best)

    return method


def _regress(search: Search, regression: Regression) -> np.ndarray:
    features, target = standardise(search.features, search.target)
    if regression == "bisection":
        return bisect(features, search.points, target)
    return regress_by_network(features, search.points, target, int(search.rng.integers(2**32)))


def _covariance(search: Search, plan: Plan) -> np.ndarray:
    return EXPLOIT_SD**2 * np.eye(search.points.shape[1]) if plan.covariance is None else plan.covariance


def _accept(search: Search, plan: Plan, start: int = 0) -> Found:
    """Keep the nearest points. The MAP counts them alike, as the paper does; the intervals weigh them."""
    distances = search.distances[start:]
    near = (
        (plan.keep or USUAL_KEEP) * len(distances)
        if plan.tolerance is None
        else (distances <= plan.tolerance).sum()
    )
    rows = search.closest(max(round(near), LEAST_KEPT), start)
    points = search.points[rows]
    mode = Posterior(points, np.ones(len(rows))).mode()
    return Found(Posterior(points, search.weights(rows)), mode, search.best_of(points))


METHODS: dict[Method, Callable[[Search, Plan], Found]] = {
    "sequential": sequential,
    "rejection": rejection,
    "explore-exploit": explore_exploit,
    "bisection": _by_regression("bisection"),
    "network": _by_regression("network"),
    "hybrid": hybrid,
}
