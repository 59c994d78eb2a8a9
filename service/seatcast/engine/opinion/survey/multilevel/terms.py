"""The effects that the regression is made of, and their priors.

Swings are measured so that a scale of 0.1 moves a party with half the vote by 5 points, and a smaller party by
less, in proportion to the square root of its share.
"""

import itertools
import re
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.opinion.survey.areas import Predictors
from seatcast.engine.opinion.survey.labels import MISSING, Coded
from seatcast.engine.opinion.survey.multilevel.regression import Scale
from seatcast.engine.opinion.survey.periods import Periods

# No trait can have these names.
AREA, SOURCE, PERIOD = "area", "source", "period"
SWING = AREA
"""The name of the scale that all swings of areas share."""
MOST_COMPONENTS = 8
MOST_PAIR_LEVELS = 40
MOST_PAIRS = 6
MOST_TIME_STEPS = 26
WEEKLY_DRIFT = 0.015
# How far zones, the previous result and other predictors move areas, beside an area's own swing of 1.
ZONE_SWING = 0.7
SLOPE_SWING = 0.5
PREDICTED_SWING = 0.3
# A level is short of respondents once it is this many times commoner in the frame.
SHORTFALL = 2


@dataclass(frozen=True, eq=False)
class Term:
    by: tuple[str, ...]
    """The one or two variables whose levels it tells apart."""
    basis: np.ndarray
    """By level and coefficient."""
    scale: Scale | str | None
    """Its own, the name of the one that it shares, or none."""
    spread: np.ndarray | float = 1
    """One, or by coefficient and choice."""
    standing: bool = False
    """Whether it tells people apart as the previous election did, rather than being a change since then."""
    real: bool = True
    """False for an error of the survey, which is fitted and then left out of the estimates."""


def trait_terms(traits: dict[str, Coded], past_vote: str | None, room: int) -> list[Term]:
    """An effect for each trait, then for as many pairs as `room` coefficients allow, the smallest first."""
    terms = []
    for name, trait in traits.items():
        scale = Scale(name, 1 if name == past_vote else 0.25, 0.8)
        terms.append(Term((name,), _trait_basis(trait.levels), scale, standing=True))
        room -= terms[-1].basis.shape[1]
    sizes = {
        pair: len(traits[pair[0]].levels) * len(traits[pair[1]].levels)
        for pair in itertools.combinations(traits, 2)
    }
    for pair in sorted(sizes, key=sizes.__getitem__)[:MOST_PAIRS]:
        if sizes[pair] <= min(room, MOST_PAIR_LEVELS):
            terms.append(Term(pair, np.eye(sizes[pair]), Scale(" × ".join(pair), 0.06, 0.8), standing=True))
            room -= sizes[pair]
    return terms


def _trait_basis(levels: tuple[str, ...]) -> np.ndarray:
    """Levels that all carry a number, as age bands do, also take steps of a random walk."""
    own = np.eye(len(levels))
    if len(levels) < 3 or not all(
        re.search(r"\d", level) and not re.match(r"(?i)under|less|<", level) for level in levels
    ):
        return own
    walk = np.tri(len(levels), k=-1) * (6 / len(levels)) ** 0.5
    values, vectors = np.linalg.eigh(
        0.3 * own + 0.7 * (walk - walk.mean(axis=0)) @ (walk - walk.mean(axis=0)).T
    )
    return vectors * np.sqrt(values)


def area_terms(predictors: Predictors, pattern: np.ndarray, spread: np.ndarray, error: float) -> list[Term]:
    """Swings that areas share, each beside an error of the survey with the same pattern.

    `pattern` is the previous result by area and choice, or NaN.
    """
    terms = [
        Term((AREA,), _membership(grouping), SWING, ZONE_SWING * spread / len(predictors.groupings) ** 0.5)
        for grouping in predictors.groupings.values()
    ]
    if not np.isnan(pattern).all():
        terms.append(Term((AREA,), _standardised(pattern), SWING, SLOPE_SWING * np.diag(spread)))
    if predictors.numbers:
        columns = _standardised(np.column_stack(list(predictors.numbers.values())))
        vectors, values, _ = np.linalg.svd(columns / columns.shape[1] ** 0.5, full_matrices=False)
        terms.append(Term((AREA,), (vectors * values)[:, :MOST_COMPONENTS], SWING, PREDICTED_SWING * spread))
    return terms + [replace(term, scale=None, spread=error * term.spread, real=False) for term in terms]


def shortfall_terms(shortfalls: dict[str, np.ndarray], error: np.ndarray) -> list[Term]:
    """The survey's errors in the levels that it is short of. `error` is by choice."""
    return [
        Term((name,), np.diag(ratio - 1)[:, ratio > SHORTFALL], None, error, real=False)
        for name, ratio in shortfalls.items()
        if ratio.max() > SHORTFALL
    ]


def intercept(anchored: np.ndarray) -> Term:
    """Where only some areas have a previous result, the rest have a level of their own."""
    columns = (
        [np.ones(len(anchored)), ~anchored]
        if 0 < anchored.sum() < len(anchored)
        else [np.ones(len(anchored))]
    )
    return Term((AREA,), np.column_stack(columns), None, np.array([[3.0], [0.5]])[: len(columns)])


def fieldwork_terms(source: Coded, periods: Periods, spread: np.ndarray) -> list[Term]:
    """The population is estimated at a typical source and in the last period, where these effects are zero."""
    terms = []
    if len(source.levels) > 1:
        own = np.eye(len(source.levels))
        terms.append(Term((SOURCE,), own - own.mean(axis=0), Scale(SOURCE, 0.04, 0.7), spread))
    if len(periods.time) > 1:
        knots = (
            np.linspace(0, len(periods.time) - 1, min(len(periods.time), MOST_TIME_STEPS + 1))
            .round()
            .astype(int)
        )
        time = periods.time / np.median(np.diff(periods.time))
        lengths = np.diff(time[knots])
        still_ahead = (time[knots[1:]] - time[:, None]).clip(0, lengths)
        terms.append(
            Term((PERIOD,), still_ahead / np.sqrt(lengths), Scale(PERIOD, WEEKLY_DRIFT, 0.5), spread)
        )
    return terms


def _membership(grouping: Coded) -> np.ndarray:
    return np.eye(len(grouping.levels))[grouping.codes] * (grouping.codes != MISSING)[:, None]


def _standardised(columns: np.ndarray) -> np.ndarray:
    """Blanks take the mean. One odd area must not stand for a whole predictor, so values are clipped."""
    centred = np.nan_to_num(columns - np.nanmean(columns, axis=0))
    return (centred / np.maximum(centred.std(axis=0), 1e-9)).clip(-3, 3)
