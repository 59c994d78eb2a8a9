"""Approximate Bayesian computation: a weighted sequential method, and Mitra's five with their two regressions.

Parameters θ are points in the unit cube, on which the prior is uniform. Each row of the table holds a θ_i, drawn from
the prior or from a Gaussian proposal, and the statistics s_i of one election simulated with it. The result has s.

The paper's distance lets noisy seat counts drown the statistics that tell most. So nearness is measured between
linear estimates m(s) of the parameters (Fearnhead and Prangle 2012), and what is left of the gap is regressed away on
the probit scale (Beaumont, Zhang and Balding 2002):

    d_i = m(s_i) − m(s),   w_i = (1 − |d_i|² / h²) · prior(θ_i) / proposals(θ_i),   θ*_i = Φ(Φ⁻¹(θ_i) − d_i · B)

The nearest fifth of the rows are kept, h is their largest gap, and B is fitted to them by weighted least squares.

For a result that the model could not have made, m(s) is an extrapolation, and may point anywhere, whereas the nearest
simulations still give the parameters that come closest (Frazier, Robert and Rousseau 2020). `by_distance` finds those.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import ndtr, ndtri

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.devices import compiled
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.geography.spatial.parameters import PriorTransform
from seatcast.engine.geography.spatial.statistics import distance, features
from seatcast.engine.research.fits.options import EXPLOIT_SD, FitOptions, Method, Regression

# The share of the simulations that each pass keeps: the regression is fitted again, nearer to the result.
NEIGHBOURHOODS = (0.5, 0.2)
RIDGE = 1e-3
EDGE = 1e-4
BINS = 10
# Points drawn for each one wanted, of which those outside the cube are dropped.
MOST_TRIES = 256
# Whole vectors of statistics grow with the districts, so no more than this many are held.
MOST_AT_ONCE = 4096
# One simulation's distance is partly luck, so this many of the best are each run this many times more.
FINALISTS, RERUNS = 16, 16
Points = Float[np.ndarray, "point parameter"]
Covariance = Float[np.ndarray, "parameter parameter"]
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


@dataclass(frozen=True)
class Proposal:
    centre: Float[np.ndarray, "parameter"]
    covariance: Covariance
    drawn: int
    """Those that fell outside the cube included."""


class ReferenceTable:
    def __init__(
        self,
        simulate: Callable[[Points], Float[np.ndarray, "point statistic"]],
        observed: Float[np.ndarray, "statistic"],
        parties: int,
        prior: PriorTransform,
        budget: int,
        seed: int,
    ) -> None:
        self.simulate, self.observed, self.parties = simulate, observed, parties
        self.prior, self.budget = prior, budget
        self.rng = np.random.default_rng(seed)
        self.points = np.empty((0, len(prior.names)))
        self.distances = np.empty(0)
        self.target = features(observed[None], parties)[0]
        self.features = np.empty((0, len(self.target)))
        self.explored = 0
        """The first this many points come from the prior."""
        self.proposals: list[Proposal] = []

    def explore(self, count: int) -> None:
        """Try points from the prior. Every method begins with this."""
        self.explored += count
        self._try(self.rng.random((count, self.points.shape[1])))

    def exploit(
        self,
        centres: Float[np.ndarray, "centre parameter"],
        covariance: Covariance,
        count: int,
    ) -> None:
        """Try points from Gaussians around `centres`, drawn again where they fall outside the cube."""
        wanted, found = max(count // len(centres), 1), []
        for centre in centres:
            inside, drawn = self.points[:0], 0
            while len(inside) < wanted and drawn < MOST_TRIES * wanted:
                points = self.rng.multivariate_normal(centre, covariance, wanted, method="cholesky")
                fits = np.flatnonzero(((points > 0) & (points < 1)).all(1))[: wanted - len(inside)]
                inside = np.concatenate([inside, points[fits]])
                drawn += fits[-1] + 1 if len(inside) == wanted else wanted
            self.proposals.append(Proposal(centre, covariance, int(drawn)))
            found.append(inside)
        self._try(np.concatenate(found))

    def weights(self, rows: Int[np.ndarray, "point"]) -> Float[np.ndarray, "point"]:
        """The prior's density over that of all proposals together. The prior is among them, which bounds it."""
        from scipy.stats import multivariate_normal

        points = self.points[rows]
        density = (
            one.drawn * multivariate_normal.pdf(points, one.centre, one.covariance) for one in self.proposals
        )
        return 1 / sum(density, np.full(len(rows), float(self.explored)))

    def closest(self, count: int, start: int = 0) -> Int[np.ndarray, "point"]:
        """The rows, from `start` on, of the points that came nearest to the result."""
        return start + np.argsort(self.distances[start:], kind="stable")[:count]

    def best_of(self, points: Points) -> Float[np.ndarray, "parameter"]:
        """The one among the first few points whose simulations come nearest on average."""
        finalists = points[:FINALISTS]
        reruns = self.distance(self.simulate(finalists.repeat(RERUNS, axis=0)))
        return finalists[reruns.reshape(-1, RERUNS).mean(1).argmin()]

    def distance(self, statistics: Float[np.ndarray, "*point statistic"]) -> Float[np.ndarray, "*point"]:
        return distance(statistics, self.observed, self.parties)

    def _try(self, points: np.ndarray) -> None:
        self.points = np.concatenate([self.points, points])
        for start in range(0, len(points), MOST_AT_ONCE):
            statistics = self.simulate(points[start : start + MOST_AT_ONCE])
            self.distances = np.concatenate([self.distances, self.distance(statistics)])
            self.features = np.concatenate([self.features, features(statistics, self.parties)])


@dataclass(frozen=True, eq=False)
class Particles:
    points: Points
    weights: Float[np.ndarray, "point"]

    @property
    def effective(self) -> float:
        """How many equal points the weighted ones are worth."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    @property
    def mean(self) -> Float[np.ndarray, "parameter"]:
        return np.average(self.points, axis=0, weights=self.weights)

    @property
    def covariance(self) -> Covariance:
        return np.atleast_2d(np.cov(self.points.T, aweights=self.weights, ddof=0))

    def quantiles(self, *levels: float) -> Float[np.ndarray, "level parameter"]:
        return np.quantile(self.points, levels, axis=0, weights=self.weights, method="inverted_cdf")

    def mode(self) -> Float[np.ndarray, "parameter"]:
        """For each parameter, the middle of the fullest bin of a histogram of the central points."""
        modes = []
        for column, low, high in zip(self.points.T, *self.quantiles(0.005, 0.995), strict=True):
            counts, edges = np.histogram(column, BINS, (low, high + 1e-9), weights=self.weights)
            # Neighbouring bins count for half, so that one full bin among empty ones does not decide.
            fullest = np.convolve(counts, [0.5, 1, 0.5], "same").argmax()
            modes.append(edges[fullest : fullest + 2].mean())
        return np.clip(modes, 0, 1)

    def centred_on(self, median: Float[np.ndarray, "parameter"]) -> "Particles":
        shift = _stretch(median) - _stretch(self.quantiles(0.5)[0])
        return Particles(ndtr(_stretch(self.points) + shift), self.weights)

    def sample(self, rng: np.random.Generator, count: int) -> Points:
        """Equally weighted points, by systematic resampling, in random order."""
        marks = (rng.random() + np.arange(count)) / count
        rows = np.searchsorted(self.weights.cumsum() / self.weights.sum(), marks).clip(
            0, len(self.points) - 1
        )
        return rng.permutation(self.points[rows])


def find_posterior(table: ReferenceTable) -> Particles:
    rows = np.arange(len(table.points))
    for share in NEIGHBOURHOODS:
        gaps = _gaps(table.features[rows], table.points[rows], table.target)
        nearest = np.argsort((gaps**2).sum(1), kind="stable")[: round(share * len(table.points))]
        rows, gaps = rows[nearest], gaps[nearest]
    squares = (gaps**2).sum(1)
    weights = (1 - squares / (1.001 * squares.max() + 1e-30)) * table.weights(rows)
    # A result beyond every simulation would carry the regression off with it.
    gaps -= np.clip(0, gaps.min(0), gaps.max(0))
    stretched, root = _stretch(table.points[rows]), np.sqrt(weights / weights.sum())[:, None]
    design = np.column_stack([np.ones(len(rows)), gaps]) * root
    slopes = np.linalg.solve(
        design.T @ design + RIDGE * np.diag(np.arange(design.shape[1]) > 0), design.T @ (stretched * root)
    )
    return Particles(ndtr(stretched - gaps @ slopes[1:]), weights)


def standardise(
    features: Float[np.ndarray, "point feature"], target: Float[np.ndarray, "feature"]
) -> tuple[Float[np.ndarray, "point feature"], Float[np.ndarray, "feature"]]:
    """Both in units of the simulations' SD, with the target held within their range."""
    mean, scale = features.mean(0), features.std(0) + 1e-6
    return (features - mean) / scale, (target.clip(features.min(0), features.max(0)) - mean) / scale


def _gaps(features: np.ndarray, points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """How far each simulation's estimate lies from the result's, in units of the estimates' error."""
    features, target = standardise(features, target)
    centred = points - points.mean(0)
    solver = np.linalg.solve(features.T @ features + RIDGE * len(points) * np.eye(len(target)), features.T)
    slopes, leverage = solver @ centred, (features * solver.T).sum(1) + 1 / len(points)
    # Each simulation is left out of its own estimate, as the real result is.
    errors = (centred - features @ slopes) / (1 - leverage).clip(0.01)[:, None]
    return (centred - errors - target @ slopes) / (errors.std(0) + 1e-12)


def _stretch(points: np.ndarray) -> np.ndarray:
    """From the unit cube to a scale without bounds."""
    return ndtri(points.clip(EDGE, 1 - EDGE))


@dataclass(frozen=True, eq=False)
class Inference:
    posterior: Particles
    map: Float[np.ndarray, "parameter"]
    opt: Float[np.ndarray, "parameter"]


def sequential(table: ReferenceTable, options: FitOptions) -> Inference:
    """Adaptive importance sampling: each round aims at the posterior so far, and all rounds are pooled."""
    table.explore(table.budget // ROUNDS)
    for _ in range(ROUNDS - 1):
        _aim_at(table, find_posterior(table))
    posterior = find_posterior(table)
    return Inference(posterior, posterior.mode(), table.best_of(table.points[table.closest(FINALISTS)]))


def by_distance(table: ReferenceTable) -> Inference:
    """One more round, around the simulations nearest to the result. The nearest of all are kept as they are."""
    rows = table.closest(max(round(USUAL_KEEP * len(table.points)), LEAST_KEPT))
    _aim_at(table, Particles(table.points[rows], table.weights(rows)))
    return _accept(table, FitOptions())


def _aim_at(table: ReferenceTable, posterior: Particles) -> None:
    covariance = INFLATION * posterior.covariance + 1e-6 * np.eye(len(posterior.mean))
    table.exploit(posterior.mean[None], covariance, table.budget // ROUNDS)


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

    keys = jax.random.split(sampling.seeded(seed), (STEPS, len(layers)))
    return _forward(adam.get_params(jax.lax.scan(learn, adam.init(layers), keys)[0]), target)


METHODS: dict[Method, Callable[[ReferenceTable, FitOptions], Inference]] = {
    "sequential": sequential,
    "rejection": rejection,
    "explore-exploit": explore_exploit,
    "bisection": _by_regression("bisection"),
    "network": _by_regression("network"),
    "hybrid": hybrid,
}
