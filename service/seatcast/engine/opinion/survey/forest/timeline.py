"""The national vote period by period, and its projection towards the election."""

import math

import numpy as np

from seatcast.engine.arrays.estimates import estimate_rows
from seatcast.engine.opinion.survey.forest.report import PeriodShares, ProjectedShares
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.poststratify import TINY
from seatcast.engine.opinion.survey.report import ChoiceShare
from seatcast.engine.opinion.survey.samples import Survey

MOST_STEPS = 520
# The raw shares of fewer people would give their votes away.
FEWEST_SHOWN = 5


def count_steps(survey: Survey, asked: int | None) -> int:
    """The projection ends in the last week before the election."""
    return min(max(math.ceil(survey.periods.ahead or 0) - 1, 0), MOST_STEPS) if asked is None else asked


def follow(by_period: np.ndarray, final: np.ndarray) -> np.ndarray:
    """The last period's final draws, by choice and draw, moved back along the forests' trend."""
    mean = by_period.mean(axis=-1, keepdims=True) + TINY
    moved = final * (mean / mean[-1])
    return moved / moved.sum(axis=1, keepdims=True)


def describe_periods(survey: Survey, shares: np.ndarray) -> list[PeriodShares]:
    """From national shares by period, choice and draw."""
    intent = np.nan_to_num(survey.turnout, nan=1)
    answered = (survey.period != MISSING) & (survey.vote != MISSING) & (intent > 0)
    raw = np.zeros(shares.shape[:2])
    np.add.at(raw, (survey.period[answered], survey.vote[answered]), intent[answered])
    raw = 100 * raw / np.maximum(raw.sum(axis=1, keepdims=True), TINY)
    shown = np.bincount(survey.period[answered], minlength=len(shares)) >= FEWEST_SHOWN
    percents = [
        dict(zip(survey.choices, said, strict=True)) if enough else None
        for said, enough in zip(raw.tolist(), shown, strict=True)
    ]
    respondents = np.bincount(survey.period[survey.period != MISSING], minlength=len(shares)).tolist()
    return [
        PeriodShares(label, count, _parties(survey, draws), said)
        for label, count, draws, said in zip(
            survey.periods.labels, respondents, shares, percents, strict=True
        )
    ]


def step_size(shares: np.ndarray) -> np.ndarray:
    """The standard deviation over the periods, which are the first axis."""
    return shares.std(axis=0, ddof=min(len(shares) - 1, 1))


def project(
    rng: np.random.Generator, survey: Survey, shares: np.ndarray, steps: int
) -> list[ProjectedShares]:
    """A random walk from the last period. One period alone says nothing of its steps, and has no projection."""
    size, walk, projection = step_size(shares), shares[-1], []
    for step in range(1, steps + 1 if len(shares) > 1 else 0):
        walk = walk + size * rng.standard_normal(size.shape)
        clipped = np.maximum(walk, TINY)
        projection.append(ProjectedShares(step, _parties(survey, clipped / clipped.sum(axis=0))))
    return projection


def _parties(survey: Survey, shares: np.ndarray) -> list[ChoiceShare]:
    return list(map(ChoiceShare, survey.choices, estimate_rows(100 * shares)))
