"""Conditions the swing's factors on the results, which gives what to expect of the uncounted votes."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from seatcast.engine.geography.swing.layout import Layout
from seatcast.engine.geography.swing.night.count import Count
from seatcast.engine.geography.swing.night.factors import LATE_TERM, ORDER_TERM, Factors
from seatcast.engine.geography.swing.night.readings import take_readings

BANK = 1024
ROUNDS = 3
LEAST_ERROR = 0.002
TOTAL_SLACK = 0.004
# The expected size of the regional errors counts as this many regions' results.
PRIOR_REGIONS = 6
# The degrees of freedom of a factor's tails.
TAILS = 4


@dataclass(frozen=True, eq=False)
class Posterior:
    """The root of a candidacy's share of the uncounted votes is `root`, plus loadings on a bank's rows."""

    root: np.ndarray
    loading: np.ndarray
    """By term and candidacy."""
    bank: np.ndarray
    """By draw and row, with means of zero."""
    own: np.ndarray


def condition(layout: Layout, count: Count, factors: Factors, seed: int) -> Posterior:
    readings = take_readings(count)
    told, seen, centre = readings.told, readings.seen, np.sqrt(count.share)
    true = factors.loading.copy()
    true[[LATE_TERM, ORDER_TERM]] = 0
    shown = true.copy()
    shown[ORDER_TERM] = (1 - told) * factors.loading[ORDER_TERM]

    # The rows are `shift + mix @ z`, where `z` starts as standard normal.
    free = factors.rows - 1 - len(factors.shift)
    shift = np.concatenate([[0], factors.shift, np.zeros(free)])
    mix = sparse.block_diag([np.zeros((1, 0)), factors.opinion, sparse.identity(free)], format="csr")
    regional = mix[factors.regional].getnnz(axis=0) > 0
    by_row = _design(factors, shown)
    design, expected = by_row @ mix, centre + by_row @ shift
    totals = _fixed_totals(layout, count, factors) @ mix
    bound = (totals.T @ totals).toarray()

    expected_sd = np.hypot(factors.own, LEAST_ERROR)
    own, fitted, prior = expected_sd**2, expected, np.ones(mix.shape[1])
    for _ in range(ROUNDS):
        z, root = _solve(
            bound + np.diag(1 / prior),
            design[seen],
            (readings.scaled_to(fitted) - expected)[seen],
            (own + readings.blur)[seen],
            fitted[seen].clip(0),
            readings.district[seen],
        )
        fitted = expected + design @ z
        observed = readings.scaled_to(fitted)
        own = readings.own_variance(expected_sd, fitted, observed - fitted)
        prior = _factor_variance(prior, z, (root**2).sum(axis=1), regional)

    # What is left of a partly counted district has the same own error, and the opposite of the count's bias.
    counted, variance = count.counted[readings.district], own + readings.blur
    gain = seen * (own - counted * (1 - told) * readings.order) / variance
    left = true - gain * shown
    left[ORDER_TERM] -= counted * factors.loading[ORDER_TERM]
    left[LATE_TERM] = (1 - told) * factors.loading[LATE_TERM]
    normals = np.random.default_rng(seed).standard_normal((len(z), BANK), np.float32)
    normals -= normals.mean(axis=1, keepdims=True)
    return Posterior(
        root=centre + gain * (observed - centre) + (left * (shift + mix @ z)[factors.row]).sum(axis=0),
        loading=left,
        bank=((mix @ root).astype(np.float32) @ normals).T,
        own=np.sqrt(np.maximum(own + counted**2 * readings.order - gain**2 * variance, 0)),
    )


def _design(factors: Factors, loading: np.ndarray) -> sparse.csr_matrix:
    terms, candidacies = loading.shape
    starts = np.arange(candidacies + 1) * terms
    return sparse.csr_matrix((loading.T.ravel(), factors.row.T.ravel(), starts), (candidacies, factors.rows))


def _fixed_totals(layout: Layout, count: Count, factors: Factors) -> sparse.csr_matrix:
    """Readings of zero, in SDs: local errors leave the total of each polled bloc where opinion puts it."""
    entry = count.entry.clip(0)
    bound = (count.entry >= 0) & ~layout.held[entry] & (layout.zone[entry] < len(layout.zones.size))
    bloc, weight = layout.bloc[entry], bound * np.sqrt(count.share) * layout.weight[entry]
    weight = weight / np.bincount(bloc, weight * count.reach)[bloc].clip(1e-30)
    slack = np.sqrt(np.bincount(bloc, (weight * factors.own) ** 2) + TOTAL_SLACK**2)
    local = np.zeros_like(factors.loading)
    local[factors.local] = factors.loading[factors.local]
    return sparse.csr_matrix((weight / slack[bloc], (bloc, np.arange(len(bloc))))) @ _design(factors, local)


def _solve(
    precision: np.ndarray,
    design: sparse.csr_matrix,
    surprise: np.ndarray,
    variance: np.ndarray,
    direction: np.ndarray,
    district: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior's mean, and a root of its covariance.

    Shares show only the ratios within a district, so a change along `direction` is projected out of each. It must
    be the model's roots: with the results' in it, shrinking all roots would seem to improve the fit.
    """
    pull = np.zeros(len(precision))
    if len(surprise):
        sd = np.sqrt(variance)
        design, surprise, direction = sparse.diags(1 / sd) @ design, surprise / sd, direction / sd
        direction /= np.sqrt(np.bincount(district, direction**2)).clip(1e-30)[district]
        along = sparse.csr_matrix((direction, (district, np.arange(len(district)))))
        hidden = along @ design
        precision = precision + (design.T @ design - hidden.T @ hidden).toarray()
        pull = design.T @ surprise - hidden.T @ (along @ surprise)
    root, _ = linalg.lapack.dtrtri(linalg.cholesky(precision, check_finite=False))
    return root @ (root.T @ pull), root


def _factor_variance(
    prior: np.ndarray, mean: np.ndarray, variance: np.ndarray, regional: np.ndarray
) -> np.ndarray:
    """Wider priors where results call for them: for all regions together, and for one factor by itself."""
    learned = (1 - variance / prior)[regional].sum()
    regions = (PRIOR_REGIONS + (mean[regional] ** 2).sum()) / (PRIOR_REGIONS + learned)
    # Early regions may be calm by chance, so they never make the rest look calmer.
    usual = np.where(regional, max(regions, 1), 1)
    return np.maximum(usual, (TAILS * usual + mean**2 + variance) / (TAILS + 1))
