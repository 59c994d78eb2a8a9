"""Fit the pulls and error sizes to past elections."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from seatcast.engine.opinion.trend.outlook import ERRORS, PULLS, Outlook
from seatcast.engine.opinion.trend.settings import PULL_RANGE, SIZE_RANGE, Settings
from seatcast.engine.research.backtest.history import Case

# Pulls are shrunk towards where they started by this part of the evidence for them.
SHRINKAGE = 0.1
# Misses of more than about this many usual errors count by their size, and not by its square.
ROBUST_BEYOND = 0.5
# The sampler's uncertain error size, as a three-point Gauss-Hermite rule.
NODES = np.sqrt(3) * np.array([-1, 0, 1])
CHANCES = np.array([1, 4, 1]) / 6


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample(Outlook):
    """The outlooks of many cases end to end, a row for each name that has a result."""

    result: np.ndarray
    party: np.ndarray
    """False for the others."""
    fold: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Sample":
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})


def stack(cases: Sequence[Case], outlooks: Sequence[Outlook]) -> Sample:
    sample = Sample(
        **{f.name: np.concatenate([getattr(one, f.name) for one in outlooks]) for f in fields(Outlook)},
        result=np.concatenate([case.result for case in cases]),
        party=np.concatenate([np.arange(len(case.result))[::-1] > 0 for case in cases]),
        fold=np.concatenate([np.full(len(case.result), case.fold) for case in cases]),
    )
    return sample[~np.isnan(sample.result) & (sample.shares > 0)]


def fit_pulls(sample: Sample, start: Settings, names: Sequence[str] = PULLS) -> Settings:
    """Robust regression of the parties' misses, each in units of its usual size, on these pulls."""
    parties = sample[sample.party]
    usual = _share_per_angle(parties.shares) * np.sqrt(parties.variance + parties.added_variance(start))
    design = parties.pulls[:, [PULLS.index(name) for name in names]] / usual[:, None]
    missed = (parties.result - parties.expected(start)) / usual
    change = np.zeros(len(names))
    for _ in range(10):
        weighted = design.T / np.hypot(missed - design @ change, ROBUST_BEYOND)
        curvature = weighted @ design
        change = np.linalg.solve(curvature + np.diag(SHRINKAGE * curvature.diagonal() + 1), weighted @ missed)
    return _with(start, names, np.clip([getattr(start, name) for name in names] + change, *PULL_RANGE))


def fit_errors(sample: Sample, start: Settings) -> Settings:
    """The error sizes with the least CRPS."""
    from scipy.optimize import minimize

    expected = sample.expected(start)
    missed, slope = sample.result - expected, _share_per_angle(expected)
    sizes = np.exp(np.outer(sample.tails, NODES) - sample.tails[:, None] ** 2)
    first = np.log([getattr(start, name) for name in ERRORS])

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        squares = np.exp(2 * logs)
        sd = np.sqrt(sample.variance + sample.errors @ squares)
        crps, gradient = _mixture_crps(missed, slope * sd, sizes)
        # The slight tie to the start holds the sizes that this history says nothing about.
        tie = logs - first
        return 100 * crps.sum() + tie @ tie / 2, 100 * (gradient * slope / sd) @ sample.errors * squares + tie

    bounds = [tuple(np.log(SIZE_RANGE))] * len(ERRORS)
    best = minimize(loss, first, jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 100})
    return _with(start, ERRORS, np.exp(best.x))


def blend(start: Settings, fitted: Settings, trust: float) -> Settings:
    """Go this part of the way to the fitted settings, and give up as much of the caution."""
    names = (*PULLS, *ERRORS, "caution")
    ends = np.array([[getattr(end, name) for name in names] for end in (start, replace(fitted, caution=1))])
    return _with(start, names, np.array([1 - trust, trust]) @ ends)


def _with(settings: Settings, names: Sequence[str], values: np.ndarray) -> Settings:
    changes: dict[str, Any] = dict(zip(names, np.round(values, 2).tolist(), strict=True))
    return replace(settings, **changes)


def _share_per_angle(shares: np.ndarray) -> np.ndarray:
    return 2 * np.sqrt(np.maximum(shares * (1 - shares), 0.002))


def _mixture_crps(missed: np.ndarray, sd: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The CRPS of normal errors of uncertain size, and its slope in their SD."""
    spread = sd[:, None] * sizes
    standard = missed[:, None] / spread
    density = np.sqrt(2 / np.pi) * np.exp(-(standard**2) / 2)
    distance = missed[:, None] * (2 * ndtr(standard) - 1) + spread * density
    between = CHANCES @ np.hypot(sizes[:, None], sizes[..., None]) @ CHANCES / np.sqrt(2 * np.pi)
    return distance @ CHANCES - between * sd, (density * sizes) @ CHANCES - between
