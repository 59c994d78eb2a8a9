"""Conditioning the errors on readings of shares, such as the results of a count.

A draw is made as if nothing were known, and then moved by what it gets wrong (Matheron's rule, as in an ensemble
Kalman filter). With r the roots of the shares, y their readings and H the factors' loadings:

    miss = y − (r + noise of the reading)
    Δz   = P (Hᵀ W miss + D ξ)        P = (V⁻¹ + Hᵀ W H)⁻¹
    r'   = r + H Δz + g (miss − H Δz)

W is the precision of a reading given the factors, V their prior variance, and g the part of a unit's remaining miss
that is its own error. D ξ draws the part of V that the first draw left out. So the draws keep their own form, and with
no readings they stay as they are. Shares show only ratios, so W ignores a change of all in one contest together.

The sizes of the errors are learned too, by a few rounds of empirical Bayes.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy import linalg, sparse

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Bool, Float, PRNGKeyArray
from seatcast.engine.factors.model import LEVEL, Factors, Family, small_share_scale

ROUNDS = 3
LEAST_ERROR = 0.002
# Readings beyond this many SDs are upsets, and teach less about other contests.
UPSET = 2.0
# The prior size of the own errors counts as this many readings, of all parties and of one; that of a family as so
# many of its factors.
PRIOR_READINGS, PRIOR_PARTY_READINGS, PRIOR_FACTORS = 30, 20, 6
# The factors take up the rest of the residuals' degrees of freedom.
FREEDOM_LEFT = 0.9
# The degrees of freedom of a factor's tails.
TAILS = 4
# A count of less than about this share comes from a few polling places, which differ more.
FEW_PLACES = 0.03


@dataclass(frozen=True, eq=False)
class Readings:
    contests: Contests
    seen: Bool[np.ndarray, "unit"]
    root: Float[np.ndarray, "unit"]
    covariates: dict[str, Float[np.ndarray, "unit"]]
    """Those through which factors act on the readings."""
    noise: Float[np.ndarray, "unit"]
    """The SD of a reading around the truth."""
    rest_noise: Float[np.ndarray, "unit"]
    """What is forecast takes this much of the same noise, as the rest of a count is unlike its start."""
    weight: Float[np.ndarray, "unit"]
    """From 0 to 1: how far the reading speaks of the size of the errors."""


class Balance(NamedTuple):
    """Sums of errors that the first draw holds near zero, as when they must leave a total as it is."""

    weights: sparse.csr_matrix
    """By sum and unit, such that each sum has an SD of 1."""
    exempt: Collection[str]
    """The families that move the totals themselves."""


@pytree
class Update:
    contests: Contests
    factors: Factors
    """Their covariates are those of the readings."""
    forecast: dict[str, Float[np.ndarray, "unit"]]
    """The covariates of what is forecast, less `gain` times the readings'."""
    covariance: Float[np.ndarray, "factor factor"]
    undrawn: Float[np.ndarray, "factor"]
    root: Float[np.ndarray, "unit"]
    noise: Float[np.ndarray, "unit"]
    rest_noise: Float[np.ndarray, "unit"]
    precision: Float[np.ndarray, "unit"]
    """Zero where there is no reading."""
    direction: Float[np.ndarray, "unit"]
    """The change that leaves a contest's ratios as they are, times the precision, of length 1 in each contest."""
    gain: Float[np.ndarray, "unit"]

    def apply(self, key: PRNGKeyArray, root: Float[Array, "unit draw"]) -> Float[Array, "unit draw"]:
        noise_key, factor_key = jax.random.split(key)
        barrier, draws, factors = jax.lax.optimization_barrier, root.shape[-1], self.factors
        root, noise = barrier((root, sampling.laplace(noise_key, (len(root), draws))))
        seen = (self.precision > 0)[:, None]
        # Some who were expected may be absent, so the readings are scaled to the draw's total for those present.
        read = self.root[:, None] * jnp.sqrt(self.contests.totals(root**2 * seen))
        miss = barrier(seen * (read - root - self.noise[:, None] * noise))
        along = self.direction[:, None] * self.contests.totals(self.direction[:, None] * miss)
        pulls = factors.pulls(barrier(self.precision[:, None] * miss - along))
        undrawn = self.undrawn[:, None] * sampling.normal(factor_key, (len(self.undrawn), draws))
        moves = jnp.matmul(self.covariance, barrier(jnp.concatenate(pulls) + undrawn), precision="highest")
        effects = barrier(factors.effects(jnp.split(moves, np.cumsum([len(pull) for pull in pulls])[:-1])))
        own = self.gain[:, None] * miss + self.rest_noise[:, None] * noise
        return root + own + replace(factors, covariates=self.forecast).shared(effects)


class Conditioned(NamedTuple):
    update: Update
    own_scale: Float[np.ndarray, "unit"]
    """What the readings say of the size of the own errors."""
    drawn: dict[str, Float[np.ndarray, "_"]]
    """By family and factor: how much of its SD the first draw is to have."""

    def first_draw(self, factors: Factors) -> Factors:
        def resized(family: Family) -> Family:
            drawn = np.append(self.drawn[family.name], 1)
            return replace(
                family, sd=(family.sd * drawn[family.factor.clip(max=len(drawn) - 1)]).astype(np.float32)
            )

        own = (factors.own * self.own_scale).astype(np.float32)
        return replace(factors, families=tuple(map(resized, factors.families)), own=own)


def condition(
    factors: Factors,
    expected: Float[np.ndarray, "unit"],
    readings: Readings,
    balance: Balance | None,
    *,
    undrawn: Collection[str] = (),
    latent: Collection[str] = (),
    pooled: Collection[str] = (),
    noise: float = 1,
) -> Conditioned:
    """`expected` are the roots before any reading.

    The first draw holds all families but the `undrawn`, which the update draws, and the `latent`, which it draws as
    far as they are learned. The factors of a `pooled` family teach each other their size. `noise` multiplies what
    the update draws, but for correlated families, which the caller draws by other means.
    """
    seen, contest = readings.seen, readings.contests.contest
    design = loadings(factors, readings.covariates)
    balance = balance or Balance(sparse.csr_matrix((0, len(seen))), ())
    sums = balance.weights @ design.multiply(~_among(factors.families, balance.exempt))
    held = (sums.T @ sums).toarray()
    usual = np.hypot(factors.own, LEAST_ERROR)
    own, scale, fitted, prior = usual**2, np.ones(len(usual)), expected, np.ones(design.shape[1])
    mean, covariance = np.zeros(len(prior)), np.diag(prior)
    for done in range(ROUNDS):
        if done:
            scale, own = _own_errors(readings, usual, factors.covariates[LEVEL], expected, fitted)
            prior = _factor_variances(prior, mean, covariance.diagonal(), _among(factors.families, pooled))
        precision = seen / (own + readings.noise**2)
        mean, covariance, shown, direction = _posterior(
            design, held + np.diag(1 / prior), readings, precision, expected, fitted
        )
        fitted = expected + design @ mean

    learned = 1 - 1 / (1 + prior * shown.diagonal())
    # The first draw is not linear in its factors, so the more one is learned, the more of it is left to the update.
    drawn = (1 - learned) * ~_among(factors.families, undrawn)
    correlated = np.zeros(len(prior), bool)
    for family in factors.families:
        if family.mix is not None:
            correlated |= (own_factors := _among(factors.families, [family.name]))
            drawn[own_factors] = np.average(drawn[own_factors], weights=(family.mix**2).sum(axis=0) + 1e-30)
    left_out = np.where(_among(factors.families, latent), prior * learned, prior - drawn)
    gain = precision * (own + readings.noise * readings.rest_noise)
    total = np.sqrt(np.bincount(contest, seen * readings.root**2)).clip(1e-30)[contest]
    update = Update(
        contests=readings.contests,
        factors=replace(factors, covariates=readings.covariates),
        forecast={
            name: x - gain * readings.covariates.get(name, 0) for name, x in factors.covariates.items()
        },
        covariance=covariance,
        undrawn=np.where(correlated, 1, noise) * np.sqrt(left_out) / prior,
        root=readings.root / total,
        noise=readings.noise,
        rest_noise=readings.rest_noise,
        precision=precision,
        direction=direction,
        gain=gain,
    )
    update = jax.tree.map(lambda x: x.astype(np.float32) if x.dtype == float else x, update)
    parts = np.split(np.sqrt(drawn), np.cumsum([family.count for family in factors.families]))
    return Conditioned(
        update, scale, {one.name: part for one, part in zip(factors.families, parts, strict=False)}
    )


class Sizes(NamedTuple):
    """What complete readings say of the log of each SD: a score, and its Fisher information."""

    score: Float[np.ndarray, "factor_or_unit"]
    information: Float[np.ndarray, "factor_or_unit"]


def measure_sizes(factors: Factors, expected: Float[np.ndarray, "unit"], readings: Readings) -> Sizes:
    """For every factor, and then for every unit's own error. Each counts as far as its units' `weight` says."""
    design, contest = loadings(factors, readings.covariates), readings.contests.contest
    own, size, missed = np.hypot(factors.own, LEAST_ERROR), 1.0, np.zeros(len(expected))
    share = expected**2 / np.bincount(contest, expected**2 * readings.seen).clip(1e-30)[contest]
    weight = readings.seen * readings.weight
    # An election's overall size is set aside first, so that a wild one does not drown the rest.
    for _ in range(ROUNDS):
        precision = readings.seen / np.maximum((size * own) ** 2, missed / UPSET**2)
        mean, covariance, _, along = _posterior(
            size * design, np.eye(design.shape[1]), readings, precision, expected, expected
        )
        residual, variance = (
            _scaled(readings, expected) - expected - size * design @ mean,
            covariance.diagonal(),
        )
        missed = (
            residual - along / precision.clip(1e-30) * np.bincount(contest, along * residual)[contest]
        ) ** 2
        squares = np.minimum(missed / (size * own) ** 2, (2 * UPSET) ** 2)
        freedom = (1 - share).clip(0) * (
            1 - (1 - variance).sum() / (readings.seen @ (1 - share).clip(0) + 1e-9)
        )
        used, size = size, size * np.sqrt((weight @ squares + 1) / (weight @ freedom + 1))
    loading = design.power(2).T
    weights = np.append(loading @ weight / (loading @ (1.0 * readings.seen) + 1e-30), weight)
    learned = np.append(1 - variance, freedom)
    information = 2 * weights * learned**2
    score = weights * (np.append(np.minimum(mean**2, (2 * UPSET) ** 2), squares) - learned)
    return Sizes(score + information * np.log(used), information)


def _posterior(
    design: sparse.csr_matrix,
    prior_precision: Float[np.ndarray, "factor factor"],
    readings: Readings,
    precision: Float[np.ndarray, "unit"],
    expected: Float[np.ndarray, "unit"],
    fitted: Float[np.ndarray, "unit"],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The factors' mean and covariance, the precision that the readings add, and `Update.direction`."""
    contest, direction = readings.contests.contest, precision * fitted.clip(0)
    direction /= np.sqrt(np.bincount(contest, direction * fitted)).clip(1e-30)[contest]
    # It must be the model's roots that are projected out: with the readings', shrinking all would seem to fit.
    along = sparse.csr_matrix((direction, (contest, np.arange(len(contest)))))
    weighted, hidden = sparse.diags(precision) @ design, along @ design
    shown = (design.T @ weighted - hidden.T @ hidden).toarray()
    root, _ = linalg.lapack.dtrtri(linalg.cholesky(prior_precision + shown, check_finite=False))
    miss, covariance = _scaled(readings, fitted) - expected, root @ root.T
    return covariance @ (weighted.T @ miss - hidden.T @ (along @ miss)), covariance, shown, direction


def order_error(
    usual: Float[np.ndarray, "unit"], counted: Float[np.ndarray, "unit"], sampling: Float[np.ndarray, "unit"]
) -> Float[np.ndarray, "unit"]:
    """The SD by which the votes counted first differ from the rest. `sampling` is the variance of so few."""
    return np.sqrt(usual**2 * (1 + FEW_PLACES / counted.clip(1e-3)) + sampling)


def _among(families: Sequence[Family], names: Collection[str]) -> Bool[np.ndarray, "factor"]:
    return np.repeat([family.name in names for family in families], [family.count for family in families])


def loadings(factors: Factors, covariates: dict[str, Float[np.ndarray, "unit"]]) -> sparse.csr_matrix:
    """By unit and factor."""
    units, blocks = len(factors.cell), []
    for family in factors.families:
        loading = covariates.get(family.covariate, np.zeros(units)) * family.sd[factors.cell].astype(float)
        rows = family.count if family.mix is None else len(family.mix)
        block = sparse.csr_matrix((loading, family.factor[factors.cell], np.arange(units + 1)), (units, rows))
        blocks.append(block if family.mix is None else block @ sparse.csr_matrix(family.mix))
    design = sparse.hstack(blocks, "csr")
    design.eliminate_zeros()
    return design


def _scaled(readings: Readings, fitted: Float[np.ndarray, "unit"]) -> Float[np.ndarray, "unit"]:
    """The readings, scaled in each contest as the model's roots are, whose squares need not add up to 1."""
    contest = readings.contests.contest
    model, read = (np.bincount(contest, readings.seen * root**2) for root in (fitted.clip(0), readings.root))
    return readings.root * np.sqrt(model / read.clip(1e-30))[contest]


def _own_errors(
    readings: Readings,
    usual: Float[np.ndarray, "unit"],
    exposure: Float[np.ndarray, "unit"],
    expected: Float[np.ndarray, "unit"],
    fitted: Float[np.ndarray, "unit"],
) -> tuple[Float[np.ndarray, "unit"], Float[np.ndarray, "unit"]]:
    """How many times the usual size they are, overall and for each party; and their variance, upsets included."""
    contest, party, seen = readings.contests.contest, readings.contests.party, readings.seen
    residual, blur = seen * (_scaled(readings, fitted) - fitted), readings.noise**2
    # A party that turns out far larger than expected also strays further.
    grown = (small_share_scale(fitted.clip(0) ** 2) / exposure.clip(1e-6)).clip(1, 4)
    weight = seen * readings.weight * exposure**2
    squares = weight * np.minimum(residual**2 / ((usual * grown) ** 2 + blur), (2 * UPSET) ** 2)
    # Shares add up to 1, which takes one degree of freedom from each contest.
    share = expected**2 / np.bincount(contest, expected**2 * seen).clip(1e-30)[contest]
    freedom = FREEDOM_LEFT * weight * (1 - share).clip(0)
    overall = (PRIOR_READINGS + squares.sum()) / (PRIOR_READINGS + freedom.sum())
    by_party = PRIOR_PARTY_READINGS * overall + np.bincount(party, squares)
    scale = grown * np.sqrt(by_party / (PRIOR_PARTY_READINGS + np.bincount(party, freedom)))[party]
    return scale, np.maximum((usual * scale) ** 2, residual**2 / UPSET**2 - blur)


def _factor_variances(
    prior: Float[np.ndarray, "factor"],
    mean: Float[np.ndarray, "factor"],
    variance: Float[np.ndarray, "factor"],
    pooled: Bool[np.ndarray, "factor"],
) -> Float[np.ndarray, "factor"]:
    """Wider priors where the readings call for them: for the pooled factors together, and for one by itself."""
    learned = (1 - variance / prior)[pooled].sum()
    together = (PRIOR_FACTORS + (mean[pooled] ** 2).sum()) / (PRIOR_FACTORS + learned)
    # Early readings may be calm by chance, so they never make the rest look calmer.
    usual = np.where(pooled, max(together, 1), 1)
    return np.maximum(usual, (TAILS * usual + mean**2 + variance) / (TAILS + 1))
