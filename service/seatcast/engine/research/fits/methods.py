"""The ways to fit: a weighted sequential method, and Mitra's five with their two regressions."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.devices import compiled
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.research.fits.options import EXPLOIT_SD, FitOptions, Method, Regression
from seatcast.engine.research.fits.posterior import (
    FINALISTS,
    Particles,
    ReferenceTable,
    find_posterior,
    standardise,
)

ROUNDS = 4
# A proposal is wider than the posterior, so that the tails get points and no weight grows large.
INFLATION = 3
USUAL_KEEP, LEAST_KEPT = 0.02, 20
SEEDS = 5
HALVINGS = 9
HIDDEN = (33, 38)
DROPOUT = 0.2
STEPS, BATCH, LEARNING_RATE = 3000, 64, 5e-3
Layers = list[tuple[Any, Any]]


@dataclass(frozen=True, eq=False)
class Inference:
    posterior: Particles
    map: Float[np.ndarray, "parameter"]
    opt: Float[np.ndarray, "parameter"]


def sequential(table: ReferenceTable, options: FitOptions) -> Inference:
    """Adaptive importance sampling: each round aims at the posterior so far, and all rounds are pooled."""
    table.explore(table.budget // ROUNDS)
    for _ in range(ROUNDS - 1):
        so_far = find_posterior(table)
        covariance = INFLATION * so_far.covariance + 1e-6 * np.eye(len(so_far.mean))
        table.exploit(so_far.mean[None], covariance, table.budget // ROUNDS)
    posterior = find_posterior(table)
    return Inference(posterior, posterior.mode(), table.best_of(table.points[table.closest(FINALISTS)]))


def rejection(table: ReferenceTable, options: FitOptions) -> Inference:
    table.explore(table.budget)
    return _accept(table, options)


def explore_exploit(table: ReferenceTable, options: FitOptions) -> Inference:
    table.explore(table.budget // 2)
    table.exploit(table.points[table.closest(SEEDS)], options.unit_covariance(table.prior), table.budget // 2)
    return _accept(table, options)


def hybrid(table: ReferenceTable, options: FitOptions) -> Inference:
    """The regression's estimate is the one seed. Its simulations refine it, and set the MAP and OPT."""
    table.explore(table.budget * 3 // 4)
    estimate = _regress(table, options.regression or "network")
    table.exploit(estimate[None], options.unit_covariance(table.prior), table.budget // 4)
    start = table.explored if len(table.points) >= table.explored + LEAST_KEPT else 0
    found = _accept(table, options, start)
    return Inference(find_posterior(table), found.map, found.opt)


def _by_regression(regression: Regression) -> Callable[[ReferenceTable, FitOptions], Inference]:
    def method(table: ReferenceTable, options: FitOptions) -> Inference:
        """A regression gives one point, the MAP. The spread around it is that of the training set's posterior."""
        table.explore(table.budget)
        estimate = _regress(table, regression)
        around = estimate + EXPLOIT_SD / 2 * table.rng.standard_normal((FINALISTS - 1, len(estimate)))
        best = table.best_of(np.vstack([estimate, around.clip(0, 1)]))
        return Inference(find_posterior(table).centred_on(estimate), estimate, best)

    return method


def _regress(table: ReferenceTable, regression: Regression) -> np.ndarray:
    features, target = standardise(table.features, table.target)
    if regression == "bisection":
        return _bisect(features, table.points, target)
    return _regress_by_network(features, table.points, target, int(table.rng.integers(2**32)))


def _accept(table: ReferenceTable, options: FitOptions, start: int = 0) -> Inference:
    """Keep the nearest points. The MAP counts them alike, as the paper does; the intervals weigh them."""
    distances = table.distances[start:]
    near = (
        (options.keep or USUAL_KEEP) * len(distances)
        if options.tolerance is None
        else (distances <= options.tolerance).sum()
    )
    rows = table.closest(max(round(near), LEAST_KEPT), start)
    points = table.points[rows]
    mode = Particles(points, np.ones(len(rows))).mode()
    return Inference(Particles(points, table.weights(rows)), mode, table.best_of(points))


def _bisect(features: np.ndarray, points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Halve each parameter's interval, keeping the side on which a logistic regression puts the target."""
    from sklearn.linear_model import LogisticRegression

    estimates = []
    for values in points.T:
        low, high = 0.0, 1.0
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            above = values > middle
            if above.all() or not above.any():
                is_above = above[0]
            else:
                classifier = LogisticRegression(solver="newton-cholesky").fit(features, above)
                is_above = classifier.predict(target[None])[0]
            low, high = (middle, high) if is_above else (low, middle)
        estimates.append((low + high) / 2)
    return np.array(estimates)


def _regress_by_network(
    features: np.ndarray, points: np.ndarray, target: np.ndarray, seed: int
) -> np.ndarray:
    """Two dense SELU layers with dropout, trained by Adam on squared error."""
    rng = np.random.default_rng(seed)
    widths = (features.shape[1], *HIDDEN, points.shape[1])
    layers = [(rng.normal(0, ins**-0.5, (ins, outs)), np.zeros(outs)) for ins, outs in pairwise(widths)]
    mean, scale = points.mean(0), points.std(0)
    data = jax.tree.map(np.float32, (layers, features, (points - mean) / scale, target))
    return (mean + scale * np.asarray(compiled(_train_and_predict)(*data, np.uint32(seed)))).clip(0, 1)


def _forward(layers: Layers, values: Any, key: Any = None) -> Any:
    """With a key, units drop out."""
    for depth, (weights, bias) in enumerate(layers[:-1]):
        values = jax.nn.selu(values @ weights + bias)
        if key is not None:
            values *= (sampling.uniform(key[depth], values.shape) > DROPOUT) / (1 - DROPOUT)
    return values @ layers[-1][0] + layers[-1][1]


def _train_and_predict(layers: Layers, features: Any, points: Any, target: Any, seed: Any) -> Any:
    from numpyro.optim import Adam

    adam = Adam(lambda step: LEARNING_RATE * (1 - step / STEPS))

    def loss(layers: Layers, keys: Any) -> Any:
        rows = (sampling.uniform(keys[-1], (BATCH,)) * len(points)).astype(np.int32)
        return jnp.square(_forward(layers, features[rows], keys) - points[rows]).mean()

    def learn(state: Any, keys: Any) -> tuple[Any, None]:
        return adam.update(jax.grad(loss)(adam.get_params(state), keys), state), None

    keys = jax.random.split(jax.random.key(seed), (STEPS, len(layers)))
    return _forward(adam.get_params(jax.lax.scan(learn, adam.init(layers), keys)[0]), target)


METHODS: dict[Method, Callable[[ReferenceTable, FitOptions], Inference]] = {
    "sequential": sequential,
    "rejection": rejection,
    "explore-exploit": explore_exploit,
    "bisection": _by_regression("bisection"),
    "network": _by_regression("network"),
    "hybrid": hybrid,
}
