"""Fitting one outcome, the vote or turnout, and predicting it for the frame's cells."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.crew import Progress, part_of
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.multilevel.design import Design
from seatcast.engine.opinion.survey.multilevel.gaps import impute
from seatcast.engine.opinion.survey.multilevel.laplace import Normal, approximate
from seatcast.engine.opinion.survey.multilevel.regression import Diagnostics, Posterior, Regression, Scale
from seatcast.engine.opinion.survey.multilevel.terms import AREA
from seatcast.engine.opinion.survey.samples import Sample

SMALLEST_SHARE = 0.02

Sampler = Callable[[Regression, Normal, Progress], tuple[Posterior, Diagnostics | None]]


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """What respondents said, and what is expected before hearing them."""

    sample: Sample
    answers: np.ndarray
    """By respondent and choice: 1 for the answer given, or nothing at all."""
    fieldwork: dict[str, np.ndarray]
    """By respondent: the codes of source and period, where they have effects."""
    expected: np.ndarray
    """Shares by area and choice: the previous result, or else the sample's overall shares."""
    swing: Scale
    doubt: np.ndarray
    """By area and choice: how many times the usual swing is to be expected."""
    area_bias: float | np.ndarray
    """The survey's error in one area beyond its national error, on the scale of a swing."""


@dataclass(frozen=True, eq=False)
class Fit:
    design: Design
    effects: np.ndarray
    """By level, choice and draw, with all that belongs to an area in its level."""
    scales: dict[str, float]
    diagnostics: Diagnostics | None

    def shares(self, cells: slice) -> np.ndarray:
        """By cell, choice and draw."""
        logits = self.design.logits(self.effects, cells)
        logits -= logits.max(axis=1, keepdims=True)
        shares = np.exp(logits, out=logits)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def area_shares(self) -> np.ndarray:
        """By area and choice, at the mean effects."""
        return self.design.area_shares(self.effects.mean(axis=-1))[0]

    def matched_to(self, shares: np.ndarray) -> "Fit":
        """The same fit, with each area's cells shifted together until they add up to these shares."""
        effects = self.effects.copy()
        effects[: len(shares)] += self.design.matching_shift(effects.mean(axis=-1), shares)[..., None]
        return replace(self, effects=effects)

    def at_mean(self) -> "Fit":
        return replace(self, effects=self.effects.mean(axis=-1, keepdims=True))


def swing_spread(shares: np.ndarray) -> np.ndarray:
    """What turns a swing's scale into standard deviations of the logits of choices of these sizes."""
    return np.maximum(shares, SMALLEST_SHARE) ** -0.5


def fit_outcome(
    design: Design, outcome: Outcome, sampler: Sampler, rng: np.random.Generator, progress: Progress
) -> Fit:
    levels, counts = _distinct_respondents(design, outcome, rng)
    spread, scale_of, scales = design.priors(outcome.swing, counts.shape[1])
    people = np.bincount(design.frame.area.codes, design.weight)
    nation = people @ outcome.expected / people.sum()
    expected = np.vstack([outcome.expected, nation])
    local = swing_spread(expected)
    area_spread = local * np.vstack([outcome.doubt, outcome.doubt.mean(axis=0)])
    regression = Regression(
        levels,
        counts,
        design.lookup,
        spread,
        scale_of,
        scales,
        np.log(expected),
        area_spread,
        outcome.area_bias * local,
    )
    first = approximate(regression, progress=part_of(progress, 0, 0.1))

    # Only now is it known how far the traits set people apart, and so which logits give the previous result.
    offset, damping = _offset(design, outcome, regression, first)
    swings = np.where(scale_of == 0, damping, 1)[:, None]
    regression = replace(
        regression,
        offset=offset,
        spread=spread / swings,
        area_spread=area_spread / damping,
        area_bias=regression.area_bias / damping,
    )
    normal = approximate(regression, first, part_of(progress, 0.1, 0.2))
    normal.move_to_mean(rng)
    posterior, diagnostics = sampler(regression, normal, part_of(progress, 0.2, 1))

    effects = np.tensordot(design.lookup, posterior.coefficients * design.real[:, None, None], 1)
    effects[: len(offset)] += offset[..., None] + _without_survey_error(regression, posterior, rng)
    medians = np.median(posterior.scales, axis=-1).tolist()
    return Fit(
        design,
        effects.astype(np.float32),
        {s.name: m for s, m in zip(scales, medians, strict=True)},
        diagnostics,
    )


def _distinct_respondents(
    design: Design, outcome: Outcome, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of levels, and their weighted answers, which add up to the effective sample size."""
    rows = np.flatnonzero(outcome.sample.weight * outcome.answers.sum(axis=1))
    sample, frame = outcome.sample, design.frame
    area = np.where(sample.area == MISSING, len(frame.areas), sample.area)[rows]
    traits = np.array([codes[rows] for codes in sample.traits.values()], int).reshape(-1, len(rows)).T
    sizes = [len(frame.traits[name].levels) for name in sample.traits]
    traits, origin, part = impute(traits, sizes, area, outcome.answers[rows].argmax(axis=1), rng)
    fieldwork = {name: codes[rows][origin] for name, codes in outcome.fieldwork.items()}
    levels = design.levels(
        {AREA: area[origin], **dict(zip(sample.traits, traits.T, strict=True)), **fieldwork}
    )

    weight = sample.weight[rows]
    # The regression adjusts for area and traits itself, so what weights say of those would only add noise.
    for codes in (sample.area, *sample.traits.values()):
        level = codes[rows] + 1
        weight = weight / (np.bincount(level, weight) / np.maximum(np.bincount(level), 1))[level]
    effective = weight * weight.sum() / (weight**2).sum()
    distinct = distinct_rows(levels.T)
    answers = outcome.answers[rows][origin] * (effective[origin] * part)[:, None]
    counts = np.column_stack([np.bincount(distinct, column) for column in answers.T])
    return levels[example_rows(distinct)], counts


def _offset(
    design: Design, outcome: Outcome, regression: Regression, normal: Normal
) -> tuple[np.ndarray, float]:
    """The logits at which, without any swing, each area's cells add up to its previous result."""
    standing = design.lookup @ (normal.effects[0] * design.standing[:, None])
    offset = regression.offset.copy()
    standing[: len(offset)] += offset
    shift = design.matching_shift(standing, np.where(design.anchored[:, None], outcome.expected, np.nan))
    offset[:-1] += shift
    if design.anchored.any():
        offset[~np.append(design.anchored, False)] += shift[design.anchored].mean(axis=0)
    standing[: len(shift)] += shift
    return offset, design.area_shares(standing)[1]


def _without_survey_error(
    regression: Regression, posterior: Posterior, rng: np.random.Generator
) -> np.ndarray:
    """The data show only the sum of an area's swing and the survey's error there; their priors split it."""
    swing = (regression.area_spread[..., None] * posterior.scales[0]) ** 2
    bias = regression.area_bias[..., None] ** 2
    trust = swing / (swing + bias)
    return trust * posterior.areas + np.sqrt(trust * bias) * rng.standard_normal(posterior.areas.shape)
