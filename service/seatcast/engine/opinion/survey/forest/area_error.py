"""How far the forests' area estimates can be trusted, and what the previous result adds to them.

Shallow trees smooth the differences between areas, and the previous result misses the changes since. Each
area's own respondents show how large those changes are, which sets both the blend of the two and its error.
An error of size `s` is a standard deviation of `s` × √(p (1 − p)) for a share p: 0.1 is 5 points at 50%.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.poststratify import TINY, Tally
from seatcast.engine.opinion.survey.skew import overlap

SIZE_STEPS = np.linspace(-4, 4, 41)
SIZE_DOUBT = 0.4
"""The prior's standard deviation of the log of the size of the changes."""
LEAST_SIZE = 0.06
USUAL_SPREAD = 0.2
"""Of the areas around the nation, which stands in for the changes where no previous result is known."""
MOST_FOREST_WEIGHT = 0.6
SURVEY_BIAS = 0.05
"""The error of an area's respondents beyond sampling, if the sample looks like the population."""
NEW_CHOICE = 1.5
"""How many times the usual error a choice has, if the previous result says nothing of it."""
SMALLEST_SHARE = 0.02
SWING_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Residuals:
    mean: np.ndarray
    """By area and choice: what respondents said, less what the forests predict for them."""
    respondents: np.ndarray
    """By area: Kish's effective number."""


@dataclass(frozen=True, eq=False)
class Blend:
    shares: np.ndarray
    error: np.ndarray
    """By area and choice: the size of the error."""
    previous_weight: float | None
    changes: float
    """The size of the areas' own changes since the previous result, or 0 if it is unknown."""


def estimate_areas(
    data: SurveyData, areas: Tally, residuals: Residuals, missed: np.ndarray, anchor: bool
) -> Blend:
    """`missed` is what the forests' national shares lack.

    Without `anchor` the shares stay the forests' own, and only their error is estimated.
    """
    forest, voters = areas.shares.mean(axis=-1, dtype=float), areas.voters.mean(axis=-1, dtype=float)
    previous, direct = data.previous.shares, forest + residuals.mean
    noise = SURVEY_BIAS**2 + 1 / np.maximum(residuals.respondents, TINY)
    # Those who answer although few of their kind do say less about their area.
    bias = (1 - overlap(data.frame, data.survey)) ** 2
    nation = voters @ forest / voters.sum()
    spread = _size_of_changes(direct - nation, unit_of(nation), noise, USUAL_SPREAD)
    corrected = moved(forest, voters, np.maximum(nation + missed, nation / 2))
    shares, error, weight = forest.copy(), np.full(forest.shape, max(spread, bias / 2)), None

    changes, stood = 0.0, ~np.isnan(previous).all(axis=0)
    if (known := ~np.isnan(previous).all(axis=1)).sum() > 1:
        swung = _swung(previous[known], corrected[known], voters[known])
        unit = unit_of((forest[known] + swung) / 2)
        disagreement = np.square((forest[known] - swung) / unit)[:, stood].mean()
        # Before the respondents speak, the two estimates are taken to be equally far off.
        expected = max(np.sqrt(disagreement / 2), LEAST_SIZE)
        changes = _size_of_changes((direct[known] - swung)[:, stood], unit[:, stood], noise[known], expected)
        error[known] = np.where(stood, 1, NEW_CHOICE) * max(changes, np.sqrt(disagreement))
        if anchor:
            weight = 1 - min(changes**2 / (disagreement + TINY), MOST_FOREST_WEIGHT)
            shares[known] += weight * (swung - forest[known])
    if anchor:
        variance = error.min(axis=1) ** 2
        gain = variance / (variance + noise + bias**2)
        error *= np.sqrt(1 - gain)[:, None]
        shares = _swung(np.maximum(shares + gain[:, None] * (direct - shares), shares / 4), corrected, voters)
    return Blend(shares, error, weight and float(weight), changes)


def _size_of_changes(changes: np.ndarray, unit: np.ndarray, noise: np.ndarray, expected: float) -> float:
    """The posterior mean, from changes by area and choice that are seen with a variance of `noise`."""
    sizes = expected * np.exp(SIZE_DOUBT * SIZE_STEPS)
    variance = sizes[:, None] ** 2 + noise
    misfit = (np.square(changes / unit).mean(axis=1) / variance + np.log(variance)).sum(axis=1)
    return float(softmax(-(max(changes.shape[1] - 1, 1) * misfit + SIZE_STEPS**2) / 2) @ sizes)


def unit_of(shares: np.ndarray) -> np.ndarray:
    shares = shares.clip(SMALLEST_SHARE, 1 - SMALLEST_SHARE)
    return np.sqrt(shares * (1 - shares))


def _swung(start: np.ndarray, forest: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Shares in proportion to `start` that add up to the forests' total."""
    return moved(filled(start, forest), voters, voters @ forest / voters.sum())


def filled(previous: np.ndarray, forest: np.ndarray) -> np.ndarray:
    """By area and choice: the forests' shares in place of NaN, and the rest scaled to leave room for them."""
    new = np.isnan(previous)
    return np.where(new, forest, previous * (1 - (forest * new).sum(axis=1, keepdims=True)))


def moved(shares: np.ndarray, voters: np.ndarray, nation: np.ndarray) -> np.ndarray:
    """The areas' shares, scaled until they add up to the nation's."""
    return scale_shares(shares + TINY, nation, lambda areas: voters @ areas, SWING_ROUNDS)
