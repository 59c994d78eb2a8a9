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
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import SMALLEST_SHARE, fieldwork_error, sample_overlap
from seatcast.engine.opinion.survey.forest.model import ForestSettings, Hyperparameters
from seatcast.engine.opinion.survey.forest.prediction import OutOfBagForest
from seatcast.engine.opinion.survey.forest.tallying import effective_size
from seatcast.engine.opinion.survey.forest.training import TrainingSet
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes
from seatcast.engine.opinion.survey.previous import with_new_choices
from seatcast.engine.opinion.survey.standing import Standing

SIZE_STEPS = np.linspace(-4, 4, 41)
SWING_ROUNDS = 20
BACKFITTING_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Residuals:
    """What respondents said, less what the forests predict for them."""

    by_area: Float[np.ndarray, "area choice"]
    respondents: Float[np.ndarray, "area"]
    """Kish's effective number."""
    national: Float[np.ndarray, "choice"]
    """What is to be added to the forests' national shares."""
    variance: float
    """Of the national shares, through sampling."""
    uncovered: float
    """The part of the voters in areas or levels with next to no respondents, beyond what chance explains."""


@dataclass(frozen=True, eq=False)
class Composite:
    """Without `anchor` the shares stay the forests' own, and only their error is estimated."""

    shares: Float[np.ndarray, "area choice"]
    area_error: Float[np.ndarray, "area choice"]
    national_error: Float[np.ndarray, "choice"]
    previous_weight: float | None


def poststratify_residuals(
    data: SurveyData,
    vote: TrainingSet,
    forests: list[OutOfBagForest],
    turnout: Float[np.ndarray, "cell"],
    sd: float,
) -> Residuals:
    """Fit an effect with a prior of this `sd` for each area and level, and add them up over the voters.

    Shallow trees leave out the weaker effects. That cancels over the sample, but not over a population with another
    mix of areas and traits.
    """
    codes, weights = vote.as_features(vote.codes), vote.weights
    predicted = np.stack([forest.predict(codes).mean for forest in forests]) + TINY
    left = (vote.outcome == np.arange(len(forests))[:, None]) - predicted / predicted.sum(axis=0)

    def means(level: np.ndarray, levels: int) -> np.ndarray:
        sums = [np.bincount(level, weights * row, levels) for row in left]
        return sums / np.maximum(np.bincount(level, weights, levels), TINY)

    # The last area, which holds the respondents who gave none, is left out.
    area, areas = codes[:, 0], len(data.frame.areas) + 1
    by_area = means(area, areas).T[:-1], effective_size(area, weights, areas)[:-1]

    voters = data.frame.count * turnout * data.placement.voting[data.frame.area.codes]
    size = weights.sum() ** 2 / np.square(weights).sum()
    margins, variance, uncovered = [], 1 / size, 0.0
    # The last two columns are the source and the period, which the frame lacks.
    for level, cell_level in zip(codes.T[:-2], vote.cells(data).T[:-2], strict=True):
        levels = int(max(level.max(), cell_level.max())) + 1
        people = np.bincount(cell_level, voters, levels) / max(voters.sum(), TINY)
        respondents = effective_size(level, weights, levels)
        variance = max(variance, people**2 @ (1 / (respondents + sd**-2)))
        reliability, due = (count / (count + sd**-2) for count in (respondents, size * people))
        uncovered = max(uncovered, 1 - people @ reliability / max(people @ due, TINY))
        margins.append((level, people, reliability, np.zeros((len(left), levels))))
    for _ in range(BACKFITTING_ROUNDS):
        for level, people, reliability, effects in margins:
            left += effects[:, level]
            effects[:] = reliability * means(level, len(people))
            left -= effects[:, level]
    national = np.sum([effects @ people for _, people, _, effects in margins], axis=0)
    return Residuals(*by_area, national, float(variance), float(uncovered))


def combine(
    data: SurveyData, standing: Standing, areas: GroupVotes, residuals: Residuals, options: Hyperparameters
) -> Composite:
    forest, voters = areas.shares.mean(axis=-1, dtype=float), areas.voters.mean(axis=-1, dtype=float)
    voters /= voters.sum()
    settings, direct = options.settings, forest + residuals.by_area
    noise = settings.area_error**2 + 1 / np.maximum(residuals.respondents, TINY)

    def size_of(changes: np.ndarray, noise: np.ndarray, expected: float) -> float:
        """The posterior mean, from changes by area and choice that are seen with a variance of `noise`."""
        sizes = expected * np.exp(settings.change_log_sd * SIZE_STEPS)
        return float(_size_chances(changes, sizes[:, None] ** 2 + noise) @ sizes)

    # Those who answer although few of their kind do say less about their area.
    bias = (1 - sample_overlap(data.frame, data.survey)) ** 2
    nation = voters @ forest
    spread = size_of((direct - nation) / bernoulli_sd(nation), noise, settings.area_spread)
    corrected = _moved(forest, voters, np.maximum(nation + residuals.national, nation / 2))
    shares, error, weight = forest.copy(), np.full(forest.shape, max(spread, bias / 2)), None

    changes, stood, chance = 0.0, ~np.isnan(data.previous.shares).all(axis=0), standing.chance
    left = np.zeros(forest.shape)
    if (known := data.previous.known).sum() > 1:
        likely = _swung((standing.previous * chance)[known], corrected[known], voters[known])
        unit = bernoulli_sd((forest[known] + likely) / 2)
        apart, seen = (forest[known] - likely) / unit, (direct[known] - likely) / bernoulli_sd(likely)
        # Where a party has next to no votes, answers cannot scatter, and would pass for calm.
        seen[(likely < SMALLEST_SHARE) | (chance[known] < 0.5)] = np.nan
        # Before the respondents speak, the two estimates are taken to be equally far off.
        expected = max(np.sqrt(np.square(apart[:, stood]).mean() / 2), settings.least_change)
        changes = size_of(seen[:, stood], noise[known], expected)
        usual = changes * np.where(stood, 1, settings.new_choice_error)
        own = np.array([size_of(seen[:, [at]], noise[known], size) for at, size in enumerate(usual)])
        error[known], trust = own, np.ones(len(own))
        if options.anchor:
            trust = np.minimum(own**2 / (np.square(apart).mean(axis=0) + TINY), settings.most_forest_weight)
            weight = float(1 - trust @ nation)
            if_standing = likely / np.maximum(chance[known], TINY)
            # That a few respondents leave a tiny party unnamed is no sign that it has shrunk.
            trust = trust * np.where(forest[known] < if_standing, _visible(if_standing), 1)
            shares[known] += (1 - trust) * (if_standing - forest[known])
        # The forests may be wrong by all that they move an area from its previous result.
        left[known] = trust * apart

    unmirrored = max(bias, residuals.uncovered**2)
    variance = fieldwork_error(data, settings.national_error) ** 2 + residuals.variance
    variance += (settings.skew_error * unmirrored) ** 2
    if not options.anchor:
        return Composite(
            shares,
            np.hypot(error, left),
            np.hypot(variance**0.5, residuals.national / bernoulli_sd(nation)),
            None,
        )
    gain = chance / (1 + (noise[:, None] + bias**2) / (error**2 * _visible(shares)))
    shares = np.maximum(shares + gain * (direct - shares), shares / 4)
    shares, added = _lean_on_previous(
        data, _swung(shares * chance, corrected, voters), voters, residuals, changes, settings
    )
    return Composite(
        shares, np.hypot(error * np.sqrt(1 - gain), left * (1 - gain)), np.sqrt(variance + added), weight
    )


def _lean_on_previous(
    data: SurveyData,
    shares: np.ndarray,
    voters: np.ndarray,
    residuals: Residuals,
    changes: float,
    settings: ForestSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """The areas' shares with the national swing weighed, and what that adds to the nation's variance."""
    surveyed, known = voters @ shares, voters @ ~np.isnan(data.previous.shares)
    if not known.any():
        return shares, np.zeros(len(known))
    # People who are scarce in the sample are weighted up. Only for those who are absent is there nothing to go on.
    sampling = residuals.variance + (settings.skew_error * residuals.uncovered**2) ** 2
    previous = voters @ with_new_choices(data.previous.shares, shares)
    swing = (surveyed - previous) / bernoulli_sd((surveyed + previous) / 2)
    # The swing's size is itself uncertain, so that a sound sample's landslide comes through almost whole.
    # Where areas swing further than usual, so does the nation.
    sizes = max(settings.national_swing, changes) * np.exp(settings.swing_log_sd * SIZE_STEPS)
    seen = sizes**2 + settings.national_error**2 + settings.house_effect**2 + sampling
    chance = _size_chances(swing[None, known > 0], seen[:, None])
    lean = chance @ (sampling / seen)
    added = chance @ (sampling / seen - lean) ** 2 * swing**2 - lean * sampling * known
    return _moved(shares, voters, surveyed + lean * (previous - surveyed)), added


def _size_chances(changes: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The posterior over `SIZE_STEPS`, from changes by place and choice (or NaN) and variances by step and place."""
    seen, squares = (~np.isnan(changes)).sum(axis=1), np.nansum(np.square(changes), axis=1)
    misfit = (squares / variance + seen * np.log(variance)).sum(axis=1)
    # Shares add up to 1, so one choice in each place is no news.
    return softmax(-(max(1 - 1 / changes.shape[1], 1 / 2) * misfit + SIZE_STEPS**2) / 2)


def _visible(shares: np.ndarray) -> np.ndarray:
    """The part of an error's variance that a share below the smallest has."""
    return (shares / SMALLEST_SHARE).clip(TINY, 1)


def bernoulli_sd(shares: Float[np.ndarray, "*batch"]) -> Float[np.ndarray, "*batch"]:
    shares = shares.clip(SMALLEST_SHARE, 1 - SMALLEST_SHARE)
    return np.sqrt(shares * (1 - shares))


def _swung(start: np.ndarray, forest: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Shares in proportion to `start` that add up to the forests' total."""
    return _moved(start / start.sum(axis=1, keepdims=True), voters, voters @ forest / voters.sum())


def _moved(shares: np.ndarray, voters: np.ndarray, nation: np.ndarray) -> np.ndarray:
    return scale_shares(shares + TINY, nation, lambda areas: voters @ areas, SWING_ROUNDS)
