"""The two regressions: who votes, and for whom."""

from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import area_shortfalls, sample_overlap, shortfalls, swing_spread
from seatcast.engine.opinion.survey.frame import PERIOD, SOURCE
from seatcast.engine.opinion.survey.labels import MISSING, Coded
from seatcast.engine.opinion.survey.multilevel import design as terms
from seatcast.engine.opinion.survey.multilevel.design import SWING, Design
from seatcast.engine.opinion.survey.multilevel.fitting import Outcome
from seatcast.engine.opinion.survey.multilevel.model import POINTS, Multilevel
from seatcast.engine.opinion.survey.multilevel.regression import Scale, indicators
from seatcast.engine.opinion.survey.previous import with_new_choices
from seatcast.engine.opinion.survey.samples import Respondents

NO_SHARE = 1e-7
ENTRY_SHARE = 0.001
PRIOR_ANSWERS = 20
FEWEST_AREAS_OF_HISTORY = 5
USUAL_EFFECTS = 1200
"""Pairs of traits are added only up to this many effects in all."""


def turnout_regression(options: Multilevel, data: SurveyData, sample: Respondents) -> tuple[Design, Outcome]:
    answers = np.nan_to_num(np.column_stack([sample.turnout, 1 - sample.turnout]))
    overall, areas = _overall(answers, sample.weight), len(data.frame.areas)
    spread, error = swing_spread(overall), options.local_error_points / POINTS
    anchored, settings = np.zeros(areas, bool), options.settings
    area_error = error / sample_overlap(data.frame, sample)
    parts = [
        terms.intercept(anchored),
        *terms.area_terms(settings, data.predictors, np.full((areas, 2), np.nan), spread, area_error),
        *terms.shortfall_terms(shortfalls(data.frame, sample), error * spread),
        *terms.trait_terms(
            {name: data.frame.traits[name] for name in sample.traits}, None, USUAL_EFFECTS // 8
        ),
    ]
    outcome = Outcome(
        sample=sample,
        answers=answers,
        fieldwork={},
        expected=np.tile(overall, (areas, 1)),
        swing=Scale(SWING, options.area_swing_points / POINTS, settings.swing_log_sd),
        swing_ratio=np.ones((areas, 2)),
        area_bias=area_error,
    )
    return Design(data.frame, parts, data.frame.count, anchored), outcome


def with_stayed_home(data: SurveyData) -> SurveyData:
    """Make staying home one of the past votes: whom a non-voter would have chosen is only a guess."""
    turnout, vote = data.past_traits.turnout, data.past_traits.vote
    if vote is None or turnout is None or turnout not in data.survey.traits:
        return data
    traits, answers = dict(data.frame.traits), dict(data.survey.traits)
    levels = traits[vote].levels
    traits[vote] = Coded(
        (*levels, "stayed home"), np.where(traits.pop(turnout).codes == 0, len(levels), traits[vote].codes)
    )
    answers[vote] = np.where(answers.pop(turnout) == 0, len(levels), answers[vote])
    return replace(
        data, frame=replace(data.frame, traits=traits), survey=replace(data.survey, traits=answers)
    )


def vote_regression(
    options: Multilevel, data: SurveyData, voters: Float[np.ndarray, "cell"], adjust: bool
) -> tuple[Design, Outcome]:
    """`voters` is by cell. Unless told to `adjust` for the past vote, the regression leaves it out."""
    survey, frame, past_vote = data.survey, data.frame, data.past_traits.vote
    overlap, settings = sample_overlap(frame, survey), options.settings
    traits = {name: frame.traits[name] for name in survey.traits if adjust or name != past_vote}
    sample = replace(
        survey,
        traits={name: survey.traits[name] for name in traits},
        weight=survey.weight * _will_vote(survey.turnout, survey.vote != MISSING),
    )
    answers = (survey.vote[:, None] == np.arange(len(data.choices))).astype(float)
    anchored = data.previous.known
    expected = _expected(data, answers, _overall(answers, sample.weight))
    # A regional party swings like one of the size that it has where its voters live.
    votes = np.bincount(frame.area.codes, voters)[:, None] * expected
    spread = swing_spread((votes * expected).sum(axis=0) / votes.sum(axis=0))

    error = options.local_error_points / POINTS
    pattern = np.where(anchored[:, None], np.sqrt(expected), np.nan)
    fieldwork = terms.fieldwork_terms(survey, settings.weekly_drift, spread)
    parts = [
        terms.intercept(anchored),
        *terms.area_terms(settings, data.predictors, pattern, spread, error / overlap),
        *terms.shortfall_terms(shortfalls(frame, sample), error * spread),
        *fieldwork,
    ]
    room = USUAL_EFFECTS // len(spread) - sum(term.basis.shape[1] for term in parts)
    parts += terms.trait_terms(traits, past_vote, room)

    period = np.where(survey.period.codes == MISSING, len(survey.period.levels) // 2, survey.period.codes)
    codes = {SOURCE: survey.source.codes, PERIOD: period}
    size = np.log(frame.adults)[:, None]
    outcome = Outcome(
        sample=sample,
        answers=answers,
        fieldwork={term.by[0]: codes[term.by[0]] for term in fieldwork},
        expected=expected,
        swing=Scale(SWING, _expected_swing(data, options.area_swing_points / POINTS), settings.swing_log_sd),
        swing_ratio=np.where(np.isnan(data.previous.shares), settings.unanchored_swing, 1)
        * np.exp(settings.size_power * (size - size.mean())),
        area_bias=error / overlap * np.sqrt(area_shortfalls(frame, survey))[:, None],
    )
    return Design(frame, parts, voters, anchored), outcome


def _overall(answers: np.ndarray, weight: np.ndarray) -> np.ndarray:
    counts = weight @ answers + 0.5
    return counts / counts.sum()


def _will_vote(turnout: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """A blank is as likely to vote as the others who named a party."""
    stated = turnout[answered & ~np.isnan(turnout)]
    return np.where(np.isnan(turnout), stated.mean(), turnout) if stated.any() else np.ones(len(turnout))


def _expected(data: SurveyData, answers: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """The previous result, with room made for the choices that it says nothing of."""
    expected = with_new_choices(data.previous.shares, np.tile(overall, (len(data.frame.areas), 1)))
    expected = np.where(expected > 0, expected, _entry_shares(data, answers, expected, overall))
    expected = np.where(data.contested, expected, 0).clip(NO_SHARE)
    return expected / expected.sum(axis=1, keepdims=True)


def _entry_shares(
    data: SurveyData, answers: np.ndarray, expected: np.ndarray, overall: np.ndarray
) -> np.ndarray:
    """Where a party had no votes, it stays out unless people in such areas now name it."""
    placed, absent = data.survey.area != MISSING, expected == 0
    named = indicators(data.survey.area[placed, None], len(expected)).T @ answers[placed]
    asked = named.sum(axis=1, keepdims=True)
    pooled = ((named * absent).sum(axis=0) + PRIOR_ANSWERS * ENTRY_SHARE) / (
        (asked * absent).sum(axis=0) + PRIOR_ANSWERS
    )
    # The party's national rise will be added to this share, so it must not be in it already.
    before = np.average(expected, axis=0, weights=data.frame.adults)
    return (named + PRIOR_ANSWERS * pooled) / (asked + PRIOR_ANSWERS) * np.minimum(before / overall, 1)


def _expected_swing(data: SurveyData, usual: float) -> float:
    """Halfway between the usual swing of areas and their swing at the previous election.

    One calm election says little of the next, so it never lowers the figure.
    """
    change = 2 * (np.sqrt(data.previous.shares) - np.sqrt(data.previous.earlier))
    change = change[:, ~np.isnan(change).all(axis=0)]
    change = change[~np.isnan(change).any(axis=1)]
    if len(change) < FEWEST_AREAS_OF_HISTORY or change.shape[1] < 2:
        return usual
    measured = (change.var(axis=0, ddof=1).sum() / (change.shape[1] - 1)) ** 0.5
    return float((usual * max(measured, usual)) ** 0.5)
