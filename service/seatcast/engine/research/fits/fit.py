"""Fits one model to an election's result, or all three to compare them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

import numpy as np

from seatcast.engine.arrays.crew import ALONE, Crew, Progress, in_steps, no_progress, part_of
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.arrays.estimates import Estimate, estimate_rows
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.geography.spatial.parameters import SAMPLE_SIZE, PriorTransform, parameter_names, stem
from seatcast.engine.geography.spatial.placement import warn_of_shares
from seatcast.engine.geography.spatial.process import BLOCK, SpatialType, prepare_process
from seatcast.engine.geography.spatial.statistics import Statistics, describe, distance
from seatcast.engine.notices import Notice, notice
from seatcast.engine.research.fits.inference import (
    FINALISTS,
    METHODS,
    RERUNS,
    ROUNDS,
    USUAL_KEEP,
    Inference,
    ReferenceTable,
    by_distance,
    find_posterior,
)
from seatcast.engine.research.fits.observed import Observed, Simulator
from seatcast.engine.research.fits.options import FitOptions, Fitting, Method, Model

CHECKS = (4 * BLOCK, BLOCK, BLOCK)
"""Fresh simulations from the fit's sample, its MAP and its OPT."""
# A parameter is identified if its 90% interval is less than this part of the prior's.
IDENTIFIED_WIDTH = 0.5
NEAR_EDGE = 0.02
UNUSUAL, DOUBTFUL = 0.01, 0.1
# The methods whose posterior is adjusted by regression. Those of one regression report it as it is.
ADJUSTED = ("sequential", "hybrid")
FEW_DRAWS = 20


@dataclass(frozen=True)
class Parameter(Estimate):
    map: float
    """The mode of the kept draws; for `bisection` and `network`, the regression's estimate."""
    opt: float
    """The value whose simulations come nearest to the result."""
    identified: bool
    """False where the result leaves more than half of the prior's range open."""
    prior: tuple[float, float]


@dataclass(frozen=True)
class SimulatedStatistics(Statistics):
    distance: float
    """The mean distance of these simulations from the result."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    geography: SpatialType
    batch: int
    method: Method
    seed: int
    parties: tuple[str, ...]
    """The parties and groups that the model places."""
    parameters: dict[str, Parameter | dict[str, Parameter]]
    """`gamma`; or `alpha` and `beta`; or `eta`, by party."""
    observed: Statistics
    simulated: SimulatedStatistics
    """With parameters drawn from the fit, as a forecast draws them."""
    simulated_map: SimulatedStatistics
    simulated_opt: SimulatedStatistics
    p_as_unusual: float
    """The share of the fitted model's elections that lie as far from its average one as the result does."""
    simulations: int
    effective_draws: int
    """How many independent draws the intervals rest on."""
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class Contender:
    geography: SpatialType
    probability: float
    """Its share of the nearest simulations from the three priors: the chance that it made the result, if one did."""
    distance: float
    """That of `fit.simulated`."""
    fit: Fit


@dataclass(frozen=True, kw_only=True)
class ModelComparison:
    best: SpatialType
    """The model whose fitted simulations come nearest."""
    observed: Statistics
    models: list[Contender]
    """The nearest first."""


@dataclass(frozen=True, eq=False)
class FitAndSample:
    report: Fit
    sample: dict[str, Any]
    """The columns of the table that a forecast draws its parameters from."""
    prior_distances: Float[np.ndarray, "point"]


def fit_model(
    observed: Observed, options: FitOptions, progress: Progress = no_progress, crew: Crew = ALONE
) -> FitAndSample:
    kind, batch = options.geography.type, options.geography.batch
    prior = PriorTransform(parameter_names(kind, observed.names), options.priors)
    budget = options.budget(len(prior.names), observed.votes.size)
    process = prepare_process(kind, observed.sizes, observed.stratum, batch, observed.stands)
    simulator = Simulator(process, observed.sizes, observed.totals)
    seeds = np.random.default_rng([options.seed, 1])
    # With room for a second search, which most fits do not need.
    done, in_all = 0, budget + budget // ROUNDS + 2 * (FINALISTS * RERUNS + sum(CHECKS))

    def simulate(points: np.ndarray) -> np.ndarray:
        nonlocal done
        part = part_of(progress, done / in_all, (done := done + len(points)) / in_all)
        return simulator.statistics(prior.values(points), int(seeds.integers(2**32)), part, crew)

    table = ReferenceTable(simulate, observed.statistics, len(observed.names), prior, budget, options.seed)
    with one_blas_thread():
        found = METHODS[options.method](table, options)
        # Whatever the method, what the result can tell is judged by the sharpest posterior at hand.
        low, high = find_posterior(table).quantiles(0.05, 0.95)
    check = _check(table, found)
    if options.method in ADJUSTED and check.p_as_unusual < DOUBTFUL:
        # The regression holds only for results that the model could have made.
        with one_blas_thread():
            nearest = by_distance(table)
        if (second := _check(table, nearest)).distance < check.distance:
            found, check, (low, high) = nearest, second, nearest.posterior.quantiles(0.05, 0.95)
    progress(1)
    identified, (sample, runs, p_as_unusual, _) = high - low < 0.9 * IDENTIFIED_WIDTH, check
    average, at_map, at_opt = (
        SimulatedStatistics(
            **vars(describe(each.mean(0), observed.names)), distance=float(table.distance(each).mean())
        )
        for each in runs
    )
    report = Fit(
        geography=kind,
        batch=batch,
        method=options.method,
        seed=options.seed,
        parties=observed.names,
        parameters=_parameters(prior, sample, found, identified),
        observed=describe(observed.statistics, observed.names),
        simulated=average,
        simulated_map=at_map,
        simulated_opt=at_opt,
        p_as_unusual=p_as_unusual,
        simulations=done,
        effective_draws=round(found.posterior.effective),
        warnings=_warn(kind, prior, found, identified, p_as_unusual) + warn_of_shares(observed.district_size),
    )
    columns = dict(zip(prior.names, prior.values(sample).T, strict=True))
    columns |= {"geography": kind, "batch": batch, "district_size": observed.district_size}
    return FitAndSample(report, columns, table.distances[: table.explored])


class _Check(NamedTuple):
    sample: Float[np.ndarray, "point parameter"]
    runs: list[Float[np.ndarray, "_ statistic"]]
    """As in `CHECKS`."""
    p_as_unusual: float
    distance: float


def _check(table: ReferenceTable, found: Inference) -> _Check:
    sample = found.posterior.sample(table.rng, SAMPLE_SIZE)
    points = [
        np.resize(each, (count, sample.shape[1]))
        for each, count in zip((sample, found.map, found.opt), CHECKS, strict=True)
    ]
    runs = np.split(table.simulate(np.concatenate(points)), np.cumsum(CHECKS)[:-1])
    as_far = distance(runs[0], runs[0].mean(0), table.parties) >= table.distance(runs[0].mean(0))
    return _Check(sample, runs, float(as_far.mean()), float(table.distance(runs[0]).mean()))


def check_fit(observed: Observed, options: FitOptions) -> None:
    """Refuse at once what `fit_model` would."""
    prior = PriorTransform(parameter_names(options.geography.type, observed.names), options.priors)
    options.budget(len(prior.names), observed.votes.size)
    options.unit_covariance(prior)


def each_model(options: Fitting) -> list[FitOptions]:
    shared = FitOptions(**vars(options))
    return [
        replace(shared, geography=Model(type=kind), priors=options.priors.of(kind))
        for kind in get_args(SpatialType)
    ]


def compare_models(
    observed: Observed, options: Fitting, progress: Progress = no_progress, crew: Crew = ALONE
) -> ModelComparison:
    models = each_model(options)
    steps = in_steps(progress, len(models))
    fits = [fit_model(observed, model, step, crew) for model, step in zip(models, steps, strict=True)]
    tolerance = np.quantile(np.concatenate([fit.prior_distances for fit in fits]), USUAL_KEEP)
    rates = np.array([(fit.prior_distances <= tolerance).mean() for fit in fits])
    contenders = [
        Contender(fit.report.geography, float(rate), fit.report.simulated.distance, fit.report)
        for fit, rate in zip(fits, rates / rates.sum(), strict=True)
    ]
    contenders.sort(key=lambda contender: contender.distance)
    return ModelComparison(best=contenders[0].geography, observed=fits[0].report.observed, models=contenders)


def _parameters(
    prior: PriorTransform, sample: np.ndarray, found: Inference, identified: np.ndarray
) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    modes, best = prior.values(found.map).tolist(), prior.values(found.opt).tolist()
    for at, estimate in enumerate(estimate_rows(prior.values(sample).T)):
        name = prior.names[at]
        bounds = getattr(prior.priors, stem(name))
        parameter = Parameter(
            **vars(estimate), map=modes[at], opt=best[at], identified=bool(identified[at]), prior=bounds
        )
        if name == stem(name):
            parameters[name] = parameter
        else:
            parameters.setdefault(stem(name), {})[name.partition(".")[2]] = parameter
    return parameters


def _warn(
    kind: SpatialType, prior: PriorTransform, found: Inference, identified: np.ndarray, p_as_unusual: float
) -> tuple[Notice, ...]:
    warnings, names = [], np.array(prior.names)
    own = vars(prior.priors.of(kind))
    if unread := [name for name, bounds in vars(prior.priors).items() if bounds != own[name]]:
        warnings.append(notice("priors_not_read", parameters=unread, geography=kind))
    if not identified.all():
        warnings.append(notice("parameters_unidentified", parameters=names[~identified]))
    low, high = found.posterior.quantiles(0.05, 0.95)
    can_rise = (prior.bounds[1] < 1) | (names == "alpha")
    can_fall = (prior.bounds[0] > 0) | (names == "alpha")
    if (pressed := identified & (((low < NEAR_EDGE) & can_fall) | ((high > 1 - NEAR_EDGE) & can_rise))).any():
        warnings.append(notice("prior_too_narrow", parameters=names[pressed]))
    if p_as_unusual < UNUSUAL:
        warnings.append(notice("result_unusual_for_model"))
    if found.posterior.effective < FEW_DRAWS:
        warnings.append(notice("few_effective_draws"))
    return tuple(warnings)
