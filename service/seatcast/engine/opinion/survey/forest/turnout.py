"""Each cell's turnout, where the turnout forest is absent or not to be taken at its word."""

import numpy as np
from scipy.special import expit, logit

from seatcast.engine.opinion.survey.anchor import expected_turnout
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.prediction import Prediction
from seatcast.engine.opinion.survey.labels import MISSING

# Everyone keeps some chance of voting, so that no area is left without voters and no respondent without weight.
LEAST_TURNOUT = 1e-3
NEWTON_STEPS = 15


def known_turnout(data: SurveyData) -> Prediction:
    """Where nobody was asked about turnout: the area's previous one, or the same for all."""
    rates = data.previous.turnout
    rates = np.nan_to_num(rates, nan=1 if np.isnan(rates).all() else np.nanmean(rates)).astype(np.float32)
    return Prediction(rates[data.frame.area.codes], np.zeros(len(data.frame.count), np.float32))


def anchor_cells(data: SurveyData, claimed: np.ndarray) -> np.ndarray:
    """Shift the cells' log odds until each area has the turnout that is to be expected."""
    frame = data.frame

    def by_area(values: np.ndarray) -> np.ndarray:
        return np.bincount(frame.area.codes, frame.count * values) / frame.adults

    wanted = expected_turnout(data, by_area(claimed))
    odds = logit(claimed.astype(float).clip(LEAST_TURNOUT, 1 - LEAST_TURNOUT)) + _habit(data)
    for _ in range(NEWTON_STEPS):
        rates = expit(odds)
        odds += ((wanted - by_area(rates)) / by_area(rates * (1 - rates))).clip(-1, 1)[frame.area.codes]
    return expit(odds).astype(np.float32)


def _habit(data: SurveyData) -> np.ndarray | float:
    """By cell: what having voted last time adds to the log odds of voting, as the survey tells it.

    A study of that very election cannot know this, and would have past non-voters turn out like everyone else.
    """
    survey, study, trait = data.survey, data.turnout_sample, data.past_traits.turnout
    if study is None or trait is None or trait in study.traits or trait not in survey.traits:
        return 0
    rows = (survey.traits[trait] != MISSING) & ~np.isnan(survey.turnout)
    voted, intends = survey.traits[trait][rows], survey.turnout[rows]
    # Ten made-up respondents of each kind, who answer like the rest, keep a handful from deciding it.
    usual = (intends.sum() + 1) / (len(intends) + 2)
    odds = logit((np.bincount(voted, intends, 2) + 10 * usual) / (np.bincount(voted, minlength=2) + 10))
    return max(odds[1] - odds[0], 0) * data.frame.traits[trait].codes
