"""Composite estimates: the forests' shares, corrected by their residuals and by the previous result.

    area   = (1 − g) [(1 − w) forest + w swung previous result] + g (forest + the area's mean residual)
    nation = survey + λ (previous result − survey)

Shallow trees smooth the differences between areas, and the previous result misses the changes since. Each
area's own respondents show how large those changes are, which sets w, g and the error that is left. λ is the part
of the national swing's variance that comes from sampling and from people whom the sample does not cover.
An error of size `s` is a standard deviation of `s` × √(p (1 − p)) for a share p: 0.1 is 5 points at 50%.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.survey.anchor import NATIONAL_SWING
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import sample_overlap
from seatcast.engine.opinion.survey.forest.tallying import effective_size
from seatcast.engine.opinion.survey.forest.training import TrainingSet
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes

SIZE_STEPS = np.linspace(-4, 4, 41)
SIZE_LOG_SD = 0.4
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
# Beyond sampling, polls miss a national share near 50% by about 2 points.
NATIONAL_ERROR = 0.04
SKEW_ERROR = 1 / 3
"""The error of a sample that mirrors nobody. It falls with the square of the part that is not mirrored."""
MISSED_EFFECT = 0.14
"""The usual size of what the forests miss in one area, or in one level of a trait."""
SWING_LOG_SD = 0.7
"""The prior's standard deviation of the log of the size of the national swing."""
ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Residuals:
    mean: Float[np.ndarray, "area choice"]
    """What respondents said, less what the forests predict for them."""
    respondents: Float[np.ndarray, "area"]
    """Kish's effective number."""


@dataclass(frozen=True, eq=False)
class AreaComposite:
    shares: Float[np.ndarray, "area choice"]
    error: Float[np.ndarray, "area choice"]
    """The size of the error."""
    previous_weight: float | None
    changes: float
    """The size of the areas' own changes since the previous result, or 0 if it is unknown."""


def estimate_areas(
    data: SurveyData,
    areas: GroupVotes,
    residuals: Residuals,
    missed: Float[np.ndarray, "choice"],
    anchor: bool,
) -> AreaComposite:
    """`missed` is what the forests' national shares lack.

    Without `anchor` the shares stay the forests' own, and only their error is estimated.
    """
    forest, voters = areas.shares.mean(axis=-1, dtype=float), areas.voters.mean(axis=-1, dtype=float)
    previous, direct = data.previous.shares, forest + residuals.mean
    noise = SURVEY_BIAS**2 + 1 / np.maximum(residuals.respondents, TINY)
    # Those who answer although few of their kind do say less about their area.
    bias = (1 - sample_overlap(data.frame, data.survey)) ** 2
    nation = voters @ forest / voters.sum()
    spread = _size_of_changes(direct - nation, bernoulli_sd(nation), noise, USUAL_SPREAD)
    corrected = moved(forest, voters, np.maximum(nation + missed, nation / 2))
    shares, error, weight = forest.copy(), np.full(forest.shape, max(spread, bias / 2)), None

    changes, stood = 0.0, ~np.isnan(previous).all(axis=0)
    if (known := ~np.isnan(previous).all(axis=1)).sum() > 1:
        swung = _swung(previous[known], corrected[known], voters[known])
        unit = bernoulli_sd((forest[known] + swung) / 2)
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
    return AreaComposite(shares, error, weight and float(weight), changes)


def _size_of_changes(changes: np.ndarray, unit: np.ndarray, noise: np.ndarray, expected: float) -> float:
    """The posterior mean, from changes by area and choice that are seen with a variance of `noise`."""
    sizes = expected * np.exp(SIZE_LOG_SD * SIZE_STEPS)
    variance = sizes[:, None] ** 2 + noise
    misfit = (np.square(changes / unit).mean(axis=1) / variance + np.log(variance)).sum(axis=1)
    return float(softmax(-(max(changes.shape[1] - 1, 1) * misfit + SIZE_STEPS**2) / 2) @ sizes)


def bernoulli_sd(shares: Float[np.ndarray, "*batch"]) -> Float[np.ndarray, "*batch"]:
    shares = shares.clip(SMALLEST_SHARE, 1 - SMALLEST_SHARE)
    return np.sqrt(shares * (1 - shares))


def _swung(start: np.ndarray, forest: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Shares in proportion to `start` that add up to the forests' total."""
    return moved(filled(start, forest), voters, voters @ forest / voters.sum())


def filled(
    previous: Float[np.ndarray, "*area choice"], forest: Float[np.ndarray, "*area choice"]
) -> Float[np.ndarray, "*area choice"]:
    """The forests' shares in place of NaN, and the rest scaled to leave room for them."""
    new = np.isnan(previous)
    return np.where(new, forest, previous * (1 - (forest * new).sum(axis=1, keepdims=True)))


def moved(
    shares: Float[np.ndarray, "area choice"],
    voters: Float[np.ndarray, "area"],
    nation: Float[np.ndarray, "choice"],
) -> Float[np.ndarray, "area choice"]:
    """The areas' shares, scaled until they add up to the nation's."""
    return scale_shares(shares + TINY, nation, lambda areas: voters @ areas, SWING_ROUNDS)


@dataclass(frozen=True, eq=False)
class ResidualEffects:
    mean: Float[np.ndarray, "choice"]
    """What is to be added to the forests' national shares."""
    variance: float
    """Of the national shares, through sampling."""
    uncovered: float
    """The part of the voters in areas or levels with next to no respondents, beyond what chance explains."""


@dataclass(frozen=True, eq=False)
class NationalComposite:
    shares: Float[np.ndarray, "area choice"]
    variance: Float[np.ndarray, "choice"]
    """The squared size of the error."""


def poststratify_residuals(
    data: SurveyData,
    vote: TrainingSet,
    residuals: Float[np.ndarray, "choice row"],
    turnout: Float[np.ndarray, "cell"],
) -> ResidualEffects:
    """Fit an effect for each area and level to the residuals, and add them up over the voters.

    Shallow trees leave out the weaker effects. That cancels over the sample, but not over a population with another
    mix of areas and traits.
    """
    voters = data.frame.count * turnout * data.placement.voting[data.frame.area.codes]
    # The last two columns are the source and the period, which the frame lacks.
    rows, cells = vote.as_features(vote.codes).T[:-2], vote.cells(data).T[:-2]
    weights, left = vote.weights, residuals.copy()
    size = weights.sum() ** 2 / np.square(weights).sum()
    margins, variance, uncovered = [], 1 / size, 0.0
    for level, cell_level in zip(rows, cells, strict=True):
        levels = int(max(level.max(), cell_level.max())) + 1
        people = np.bincount(cell_level, voters, levels) / max(voters.sum(), TINY)
        respondents = effective_size(level, weights, levels)
        level_variance = 1 / (respondents + MISSED_EFFECT**-2)
        variance = max(variance, people**2 @ level_variance)
        reliability, due = respondents * level_variance, size * people / (size * people + MISSED_EFFECT**-2)
        uncovered = max(uncovered, 1 - people @ reliability / max(people @ due, TINY))
        scale = reliability / np.maximum(np.bincount(level, weights, levels), TINY)
        margins.append((level, people, scale, np.zeros((len(left), levels))))
    for _ in range(ROUNDS):
        for level, _people, scale, effects in margins:
            left += effects[:, level]
            effects[:] = scale * [np.bincount(level, weights * row, len(scale)) for row in left]
            left -= effects[:, level]
    mean = np.sum([effects @ people for _, people, _, effects in margins], axis=0)
    return ResidualEffects(mean, float(variance), float(uncovered))


def estimate_nation(
    data: SurveyData, areas: GroupVotes, composite: AreaComposite, effects: ResidualEffects, anchor: bool
) -> NationalComposite:
    """Weigh the survey's national swing against the previous result, by how much of the nation it covers.

    Without `anchor` the shares stay as they are, and only their error is estimated.
    """
    voters = areas.voters.mean(axis=-1, dtype=float)
    voters /= voters.sum()
    surveyed = voters @ composite.shares
    unmirrored = max(1 - sample_overlap(data.frame, data.survey), effects.uncovered)
    variance = np.full(
        len(surveyed), NATIONAL_ERROR**2 + effects.variance + (SKEW_ERROR * unmirrored**2) ** 2
    )
    if not anchor:
        return NationalComposite(
            composite.shares, variance + np.square(effects.mean / bernoulli_sd(surveyed))
        )
    known = voters @ ~np.isnan(data.previous.shares)
    if not known.any():
        return NationalComposite(composite.shares, variance)

    # People who are scarce in the sample are weighted up. Only for those who are absent is there nothing to go on.
    sampling = effects.variance + (SKEW_ERROR * effects.uncovered**2) ** 2
    previous = voters @ filled(data.previous.shares, composite.shares)
    swing = (surveyed - previous) / bernoulli_sd((surveyed + previous) / 2)
    # The swing's size is itself uncertain, so that a sound sample's landslide comes through almost whole.
    # Where areas swing further than usual, so does the nation.
    sizes = max(NATIONAL_SWING, composite.changes) * np.exp(SWING_LOG_SD * SIZE_STEPS)
    seen = sizes**2 + NATIONAL_ERROR**2 + sampling
    misfit = np.square(swing[known > 0]).mean() / seen + np.log(seen)
    chance = softmax(-(max(np.count_nonzero(known) - 1, 1) * misfit + SIZE_STEPS**2) / 2)
    lean = chance @ (sampling / seen)
    variance += chance @ (sampling / seen - lean) ** 2 * swing**2 - lean * sampling * known
    return NationalComposite(
        moved(composite.shares, voters, surveyed + lean * (previous - surveyed)), variance
    )
