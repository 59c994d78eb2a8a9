"""The pulls and error sizes from past elections: pulls by robust regression, and sizes by maximum likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp, softmax

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.outlook import ERRORS, PULLS, Outlook
from seatcast.engine.opinion.trend.polls import read_polling
from seatcast.engine.opinion.trend.projection import project
from seatcast.engine.opinion.trend.record import read_record
from seatcast.engine.opinion.trend.settings import PULL_RANGE, SIZE_RANGE, TrendSettings, to_angle
from seatcast.engine.resolved.history import START_ELECTIONS, PastElection, Refit

HORIZONS = (1, 7, 14, 30, 60, 90, 180)
LEAST_GENERAL_FOLDS = 3
THIN_DAYS = 21
# A general refit starts from round numbers, as the defaults already hold what some elections taught.
NEUTRAL: dict[str, Any] = dict.fromkeys(PULLS, 0) | dict.fromkeys(ERRORS, 2) | {"mover_drift": 1}
NEUTRAL |= {"daily_move": 0.35, "campaign_speed": 2.5, "house_effect": 1, "poll_noise": 0.7}
POOLINGS = {
    "steady": NEUTRAL | {"campaign_speed": 1},
    "faster in the campaign": NEUTRAL,
    "always fast": NEUTRAL | {"daily_move": 0.7, "campaign_speed": 1},
    "no house effects": NEUTRAL | {"house_effect": 0.05},
}
PULL_COUNTS = (0, 3, 5, 8, 10)
# Pulls are shrunk towards where they started by this part of the evidence for them.
SHRINKAGE = 0.05
# Misses of more than about this many usual errors count by their size, and not by its square.
ROBUST_BEYOND = 0.5
# The sampler's uncertain error size, as a Gauss-Hermite rule.
NODES, CHANCES = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True)
class Way:
    """One way of modelling, and how it did."""

    pooling: str
    pulls: tuple[str, ...]
    mae: float
    """In points, over all parties and training horizons, with each fold's pulls fitted without it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingSet(Outlook):
    """The outlooks of many elections and horizons end to end, a row for each name that has a result."""

    result: Float[np.ndarray, "name"]
    party: Bool[np.ndarray, "name"]
    """False for the others."""
    thinned: Bool[np.ndarray, "name"]
    """Whether it is of a copy with few polls. Those teach the errors only."""
    fold: Int[np.ndarray, "name"]
    election: Int[np.ndarray, "name"]

    def __getitem__(self, rows: Bool[np.ndarray, "name"]) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})


def refit_trend(
    history: Sequence[PastElection],
    start: TrendSettings,
    weights: Mapping[str, float],
    election_today: bool,
    general: bool,
    progress: Progress,
) -> Refit | None:
    starts = {name: replace(start, **values) for name, values in POOLINGS.items()} if general else {"": start}
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in starts}
    for number, whole in enumerate(history):
        cases = [(past, days) for past in (whole, thin(whole))[: 1 + general] for days in HORIZONS]
        for past, horizon in (case for case in cases if case[0].polled_by(case[1])):
            polling = read_polling(inputs := past.inputs(horizon), weights)
            result = np.array([past.figure(past.percent, name) / 100 for name in polling.names[:-1]])
            result, record = (
                np.append(result, np.maximum(1 - result.sum(), 0)),
                read_record(inputs, polling.names),
            )
            known = {"result": result, "party": np.arange(len(result))[::-1] > 0}
            labels = {"fold": past.fold, "election": number, "thinned": past is not whole}
            known |= {label: np.full(len(result), value) for label, value in labels.items()}
            for name, settings in starts.items() if (result >= 0).any() else ():
                rows[name].append(
                    vars(project(inputs, polling, record, settings, election_today).outlook) | known
                )
        progress((number + 1) / len(history))
    if not any(rows.values()):
        return None
    samples = {name: _stack(found) for name, found in rows.items()}
    if not general:
        return partial(_move_towards, samples[""], start)
    if len(set(samples["steady"].fold)) < LEAST_GENERAL_FOLDS:
        raise InvalidInput("refit", "Too few elections have a result and a poll before their day. Add some.")
    return partial(_choose_and_fit, samples, starts, {})


def thin(past: PastElection, seed: int = 0) -> PastElection:
    """The same election in a country with one to three pollsters, each of whom polls every three weeks at most."""
    random, kept = np.random.default_rng([seed, past.as_of(0).toordinal()]), []
    polls = sorted(
        (poll for poll in past.polls if poll.round == 1), key=lambda poll: poll.sort_key, reverse=True
    )
    pollsters = [*dict.fromkeys(polls[at].pollster for at in random.permutation(len(polls)))]
    last = dict.fromkeys(pollsters[: random.integers(1, 4)], date.max)
    for poll in polls:
        if poll.end_date and (last.get(poll.pollster, date.min) - poll.end_date).days >= THIN_DAYS:
            last[poll.pollster] = poll.end_date
            kept.append(poll)
    return replace(past, polls=tuple(kept), record=())


def _stack(rows: list[dict[str, Any]]) -> TrainingSet:
    sample = TrainingSet(**{name: np.concatenate([row[name] for row in rows]) for name in rows[0]})
    return sample[~np.isnan(sample.result) & (sample.shares > 0)]


def _move_towards(
    sample: TrainingSet, start: TrendSettings, without: int | None
) -> tuple[TrendSettings, list[Way]]:
    """Go further towards the fitted settings the more elections there are. They take the record's place."""
    sample = replace(sample, scale=np.ones(len(sample.scale)))[sample.fold != without]
    names = (*PULLS, *ERRORS, "caution", "record_weight")
    fitted = replace(_fit_errors(sample, _fit_pulls(sample, start)), caution=1, record_weight=0)
    # Errors are averaged as variances.
    power = 1 + np.isin(names, ERRORS)
    ends = np.array([[getattr(end, name) for name in names] for end in (start, fitted)]) ** power
    between = np.average(ends, 0, [START_ELECTIONS, len(set(sample.election))])
    return _with(start, names, between ** (1 / power)), []


def _choose_and_fit(
    samples: dict[str, TrainingSet],
    starts: dict[str, TrendSettings],
    fitted: dict[Any, TrendSettings],
    without: int | None,
) -> tuple[TrendSettings, list[Way]]:
    """Choose the way of modelling by cross-validation among the other folds. `fitted` spares repeated fits."""

    def pulled(pooling: str, pulls: tuple[str, ...], tested: int | None) -> TrendSettings:
        if (key := (pooling, pulls, frozenset((without, tested)) - {None})) not in fitted:
            sample = samples[pooling]
            fitted[key] = _fit_pulls(
                sample[(sample.fold != without) & (sample.fold != tested)], starts[pooling], pulls
            )
        return fitted[key]

    ways = []
    for pooling, sample in samples.items():
        scored = sample[sample.party & ~sample.thinned]
        tests = {fold: scored[scored.fold == fold] for fold in set(scored.fold) - {without}}
        for pulls in (PULLS[:count] for count in PULL_COUNTS):
            misses = [test.result - test.expected(pulled(pooling, pulls, at)) for at, test in tests.items()]
            ways.append(Way(pooling, pulls, 100 * float(np.abs(np.concatenate(misses)).mean())))
    ways.sort(key=lambda way: way.mae)
    sample = samples[ways[0].pooling]
    return _fit_errors(sample[sample.fold != without], pulled(ways[0].pooling, ways[0].pulls, None)), ways


def _fit_pulls(sample: TrainingSet, start: TrendSettings, names: Sequence[str] = PULLS) -> TrendSettings:
    """Robust regression of the parties' misses, each in units of its usual size, on these pulls."""
    parties = sample[sample.party & ~sample.thinned]
    usual = _share_per_angle(parties.shares) * np.sqrt(parties.variance + parties.added_variance(start))
    design = parties.pulls[:, [PULLS.index(name) for name in names]] / usual[:, None]
    missed = (parties.result - parties.expected(start)) / usual
    change = np.zeros(len(names))
    for _ in range(10):
        weighted = design.T / np.hypot(missed - design @ change, ROBUST_BEYOND)
        curvature = weighted @ design
        change = np.linalg.solve(curvature + np.diag(SHRINKAGE * curvature.diagonal() + 1), weighted @ missed)
    return _with(start, names, np.clip([getattr(start, name) for name in names] + change, *PULL_RANGE))


def _fit_errors(sample: TrainingSet, start: TrendSettings) -> TrendSettings:
    """The likeliest error sizes. A tiny party counts for little, as rounding decides its miss."""
    from scipy.optimize import minimize

    expected = sample.expected(start)
    squared = (to_angle(sample.result) - to_angle(expected)) ** 2 / sample.scale
    sizes = np.exp(2 * np.outer(NODES, sample.tails) - 2 * sample.tails**2)
    first, weight = np.log([getattr(start, name) for name in ERRORS]), np.minimum(expected / 0.03, 1)

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        squares = np.exp(2 * logs)
        variance = sample.variance + sample.errors @ squares
        standard = squared / (variance * sizes)
        parts = np.log(CHANCES)[:, None] - (standard + np.log(variance * sizes)) / 2
        gradient = weight * (1 - (softmax(parts, 0) * standard).sum(0)) / variance
        # The slight tie to the start holds the sizes that this history says nothing about.
        tie = logs - first
        return tie @ tie / 2 - weight @ logsumexp(parts, 0), gradient @ sample.errors * squares + tie

    bounds = [tuple(np.log(SIZE_RANGE))] * len(ERRORS)
    best = minimize(loss, first, jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 100})
    return _with(start, ERRORS, np.exp(best.x))


def _with(settings: TrendSettings, names: Sequence[str], values: np.ndarray) -> TrendSettings:
    changes: dict[str, Any] = dict(zip(names, np.round(values, 2).tolist(), strict=True))
    return replace(settings, **changes)


def _share_per_angle(shares: np.ndarray) -> np.ndarray:
    return 2 * np.sqrt(np.maximum(shares * (1 - shares), 0.002))
