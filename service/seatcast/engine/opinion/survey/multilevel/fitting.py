"""Fitting one outcome, the vote or turnout, and predicting it for the frame's cells."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, example_rows, sum_by
from seatcast.engine.arrays.crew import Progress, part_of
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.opinion.survey.error import swing_spread
from seatcast.engine.opinion.survey.frame import AREA
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.multilevel.design import Design, Outcome
from seatcast.engine.opinion.survey.multilevel.model import Diagnostics, Multilevel
from seatcast.engine.opinion.survey.multilevel.regression import (
    EffectDraws,
    LaplaceFit,
    Regression,
    approximate,
)
from seatcast.engine.opinion.survey.poststratify import TINY

COPIES = 5
MOST_COPIED_ROWS = 100_000
PRIOR_ROWS = 10
BLOCK_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class FittedOutcome:
    design: Design
    effects: Float[np.ndarray, "level choice draw"]
    """With all that belongs to an area in its level."""
    scales: dict[str, float]
    diagnostics: Diagnostics | None

    def shares(self, cells: slice) -> Float[np.ndarray, "cell choice draw"]:
        logits = self.design.logits(self.effects, cells)
        logits -= logits.max(axis=1, keepdims=True)
        shares = np.exp(logits, out=logits)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def area_shares(self) -> Float[np.ndarray, "area choice"]:
        """At the mean effects."""
        return self.design.area_shares(self.effects.mean(axis=-1))[0]

    def matched_to(self, shares: Float[np.ndarray, "area choice"]) -> "FittedOutcome":
        """The same fit, with each area's cells shifted together until they add up to these shares."""
        effects = self.effects.copy()
        effects[: len(shares)] += self.design.matching_shift(effects.mean(axis=-1), shares)[..., None]
        return replace(self, effects=effects)

    def at_mean(self) -> "FittedOutcome":
        return replace(self, effects=self.effects.mean(axis=-1, keepdims=True))


def fit_outcome(
    rng: np.random.Generator,
    options: Multilevel,
    design: Design,
    outcome: Outcome,
    draws: int,
    progress: Progress,
) -> FittedOutcome:
    levels, counts = _distinct_respondents(design, outcome, rng)
    people = np.bincount(design.frame.area.codes, design.weight)

    def with_nation(shares: np.ndarray) -> np.ndarray:
        return np.vstack([shares, people @ (shares * outcome.standing) / people.sum() + TINY])

    local = swing_spread(with_nation(outcome.swung))
    area_spread = local * np.vstack([outcome.swing_ratio, outcome.swing_ratio.mean(axis=0)])
    bias, logits = outcome.area_bias * local, np.log(with_nation(outcome.expected))
    # That nobody names a party says little of its support where it may well not stand.
    doubt = np.pad(np.log(outcome.standing + TINY + 0 * outcome.expected), ((0, 1), (0, 0)))
    spread, scale_of, scales = design.priors(outcome.swing, counts.shape[1])
    regression = Regression(
        levels,
        counts,
        design.lookup,
        spread,
        scale_of,
        scales + outcome.choice_swings,
        logits + doubt,
        area_spread,
        bias,
    )
    first = approximate(regression, progress=part_of(progress, 0, 0.1))

    # Only now is it known how far the traits set people apart, and so which logits give the previous result.
    offset, damping = _offset(design, outcome, logits, first)
    swings = np.where(regression.scale_of == 0, damping, 1)[:, None]
    regression = replace(
        regression,
        offset=offset + doubt,
        spread=regression.spread / swings,
        area_spread=area_spread / damping,
        area_bias=bias / damping,
    )
    normal = approximate(regression, first, part_of(progress, 0.1, 0.2))
    normal.move_to_mean(rng)
    if options.method == "nuts":
        from seatcast.engine.opinion.survey.multilevel.nuts import sample

        posterior, diagnostics = sample(rng, options, normal, draws, part_of(progress, 0.2, 1))
    else:
        posterior, diagnostics = normal.draw(draws, rng), None

    effects = np.tensordot(design.lookup, posterior.coefficients * design.real[:, None, None], 1)
    effects[: len(offset)] += offset[..., None] + _without_survey_error(regression, posterior, rng)
    medians = np.median(posterior.scales, axis=-1).tolist()
    fitted = {scale.name: median for scale, median in zip(regression.scales, medians, strict=True)}
    return FittedOutcome(design, effects.astype(np.float32), fitted, diagnostics)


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
    for codes in sample.variables.values():
        level = codes[rows] + 1
        weight = weight / (np.bincount(level, weight) / np.maximum(np.bincount(level), 1))[level]
    effective = weight * weight.sum() / (weight**2).sum()
    distinct = distinct_rows(levels.T)
    answers = outcome.answers[rows][origin] * (effective[origin] * part)[:, None]
    return levels[example_rows(distinct)], sum_by(answers, (distinct, distinct.max() + 1))


def _offset(
    design: Design, outcome: Outcome, logits: np.ndarray, normal: LaplaceFit
) -> tuple[np.ndarray, float]:
    """The logits at which, without any swing, each area's cells add up to its previous result."""
    structural = design.lookup @ (normal.effects[0] * design.structural[:, None])
    offset = logits.copy()
    structural[: len(offset)] += offset
    shift = design.matching_shift(structural, np.where(design.anchored[:, None], outcome.expected, np.nan))
    offset[:-1] += shift
    if design.anchored.any():
        offset[~np.append(design.anchored, False)] += shift[design.anchored].mean(axis=0)
    structural[: len(shift)] += shift
    return offset, design.area_shares(structural)[1]


def _without_survey_error(
    regression: Regression, posterior: EffectDraws, rng: np.random.Generator
) -> np.ndarray:
    """The data show only the sum of an area's swing and the survey's error there; their priors split it."""
    swing = (regression.area_spread[..., None] * regression.area_scales(posterior.scales)) ** 2
    bias = regression.area_bias[..., None] ** 2
    trust = swing / (swing + bias)
    return trust * posterior.areas + np.sqrt(trust * bias) * rng.standard_normal(posterior.areas.shape)


def impute(
    traits: Int[np.ndarray, "respondent trait"],
    sizes: list[int],
    area: Int[np.ndarray, "respondent"],
    outcome: Int[np.ndarray, "respondent"],
    rng: np.random.Generator,
) -> tuple[Int[np.ndarray, "row trait"], Int[np.ndarray, "row"], Float[np.ndarray, "row"]]:
    """Complete rows of traits, the respondent behind each, and the part of that respondent that it carries.

    A blank is drawn from the answers of people with the same area and outcome. Leaving the outcome out would
    weaken the trait's effect; treating blank as a level would let it give the outcome away.
    """
    incomplete = (traits == MISSING).any(axis=1)
    copies = np.where(incomplete, np.clip(MOST_COPIED_ROWS // max(incomplete.sum(), 1), 1, COPIES), 1)
    origin = np.repeat(np.arange(len(traits)), copies)
    filled = traits[origin]
    pair = np.unique(area * (outcome.max() + 1) + outcome, return_inverse=True)[1]
    for column, size in enumerate(sizes):
        blanks = np.flatnonzero(filled[:, column] == MISSING)
        if not len(blanks):
            continue
        answer = traits[:, column]
        by_area, by_outcome, by_pair = (_counts(group, answer, size) for group in (area, outcome, pair))
        overall = _smoothed(by_outcome.sum(axis=0), np.ones(size))
        by_area, by_outcome = _smoothed(by_area, overall), _smoothed(by_outcome, overall)
        for block in np.array_split(blanks, len(blanks) * size // BLOCK_VALUES + 1):
            who = origin[block]
            chances = _smoothed(by_pair[pair[who]], by_area[area[who]] * by_outcome[outcome[who]] / overall)
            filled[block, column] = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(block), 1))).sum(axis=1)
    return filled, origin, 1 / copies[origin]


def _counts(group: np.ndarray, answer: np.ndarray, size: int) -> np.ndarray:
    known = answer != MISSING
    places = group[known] * size + answer[known]
    return np.bincount(places, minlength=(group.max() + 1) * size).reshape(-1, size)


def _smoothed(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    total = counts + PRIOR_ROWS * prior / prior.sum(axis=-1, keepdims=True)
    return total / total.sum(axis=-1, keepdims=True)
