"""What the forests miss of the national shares, and how far those can be trusted.

Shallow trees leave out the weaker effects. That cancels over the sample, but not over a population with another
mix of areas and traits. Sizes of errors are those of `area_error`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from seatcast.engine.opinion.survey.anchor import NATIONAL_SWING
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.area_error import SIZE_STEPS, Blend, filled, moved, unit_of
from seatcast.engine.opinion.survey.forest.groups import effective_size
from seatcast.engine.opinion.survey.forest.lessons import Lesson
from seatcast.engine.opinion.survey.poststratify import TINY, Tally
from seatcast.engine.opinion.survey.skew import overlap

# Beyond sampling, polls miss a national share near 50% by about 2 points.
NATIONAL_ERROR = 0.04
SKEW_ERROR = 1 / 3
"""The error of a sample that mirrors nobody. It falls with the square of the part that is not mirrored."""
MISSED_EFFECT = 0.14
"""The usual size of what the forests miss in one area, or in one level of a trait."""
SWING_DOUBT = 0.7
"""The prior's standard deviation of the log of the size of the national swing."""
ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Miss:
    mean: np.ndarray
    """By choice: what is to be added to the forests' national shares."""
    variance: float
    """Of the national shares, through sampling."""
    unheard: float
    """The part of the voters in areas or levels with next to no respondents, beyond what chance explains."""


@dataclass(frozen=True, eq=False)
class Nation:
    shares: np.ndarray
    """By area and choice."""
    variance: np.ndarray
    """By choice: the squared size of the error."""


def poststratify_residuals(
    data: SurveyData, vote: Lesson, residuals: np.ndarray, turnout: np.ndarray
) -> Miss:
    """Fit an effect for each area and level to the residuals, by choice and row, and add them up over the voters."""
    voters = data.frame.count * turnout * data.placement.voting[data.frame.area.codes]
    # The last two columns are the source and the period, which the frame lacks.
    rows, cells = vote.as_features(vote.codes).T[:-2], vote.cells(data).T[:-2]
    weights, left = vote.weights, residuals.copy()
    size = weights.sum() ** 2 / np.square(weights).sum()
    margins, variance, unheard = [], 1 / size, 0.0
    for level, cell_level in zip(rows, cells, strict=True):
        levels = int(max(level.max(), cell_level.max())) + 1
        people = np.bincount(cell_level, voters, levels) / max(voters.sum(), TINY)
        respondents = effective_size(level, weights, levels)
        doubt = 1 / (respondents + MISSED_EFFECT**-2)
        variance = max(variance, people**2 @ doubt)
        heard, due = respondents * doubt, size * people / (size * people + MISSED_EFFECT**-2)
        unheard = max(unheard, 1 - people @ heard / max(people @ due, TINY))
        scale = heard / np.maximum(np.bincount(level, weights, levels), TINY)
        margins.append((level, people, scale, np.zeros((len(left), levels))))
    for _ in range(ROUNDS):
        for level, _people, scale, effects in margins:
            left += effects[:, level]
            effects[:] = scale * [np.bincount(level, weights * row, len(scale)) for row in left]
            left -= effects[:, level]
    mean = np.sum([effects @ people for _, people, _, effects in margins], axis=0)
    return Miss(mean, float(variance), float(unheard))


def estimate_nation(data: SurveyData, areas: Tally, blend: Blend, miss: Miss, anchor: bool) -> Nation:
    """Weigh the survey's national swing against the previous result, by how much of the nation it heard.

    Without `anchor` the shares stay as they are, and only their error is estimated.
    """
    voters = areas.voters.mean(axis=-1, dtype=float)
    voters /= voters.sum()
    surveyed = voters @ blend.shares
    unmirrored = max(1 - overlap(data.frame, data.survey), miss.unheard)
    variance = np.full(len(surveyed), NATIONAL_ERROR**2 + miss.variance + (SKEW_ERROR * unmirrored**2) ** 2)
    if not anchor:
        return Nation(blend.shares, variance + np.square(miss.mean / unit_of(surveyed)))
    known = voters @ ~np.isnan(data.previous.shares)
    if not known.any():
        return Nation(blend.shares, variance)

    # People who are scarce in the sample are weighted up. Only for those who are absent is there nothing to go on.
    doubt = miss.variance + (SKEW_ERROR * miss.unheard**2) ** 2
    previous = voters @ filled(data.previous.shares, blend.shares)
    swing = (surveyed - previous) / unit_of((surveyed + previous) / 2)
    # The swing's size is itself in doubt, so that a sound sample's landslide comes through almost whole.
    # Where areas swing further than usual, so does the nation.
    sizes = max(NATIONAL_SWING, blend.changes) * np.exp(SWING_DOUBT * SIZE_STEPS)
    seen = sizes**2 + NATIONAL_ERROR**2 + doubt
    misfit = np.square(swing[known > 0]).mean() / seen + np.log(seen)
    chance = softmax(-(max(np.count_nonzero(known) - 1, 1) * misfit + SIZE_STEPS**2) / 2)
    lean = chance @ (doubt / seen)
    variance += chance @ (doubt / seen - lean) ** 2 * swing**2 - lean * doubt * known
    return Nation(moved(blend.shares, voters, surveyed + lean * (previous - surveyed)), variance)
